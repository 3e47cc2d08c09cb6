# `make install PYTHON=3.13` overrides the choice of Python; `make test TESTS=tests/pusher` runs a part.
VENV ?= .venv
UV := .tools/bin/uv
BIN := $(VENV)/bin
DATA ?= ../shared/data

# tfx 1.21 (Python 3.12 and 3.13) has wheels for glibc 2.39 and later; tfx 1.16 runs on any.
NEW_GLIBC = $(shell printf '%s\n' 'glibc 2.39' "$$(getconf GNU_LIBC_VERSION)" | sort -CV && echo yes)
CANDIDATES = $(if $(NEW_GLIBC),3.13 3.12) 3.11 3.10
# The first that is installed. If none is, uv downloads the first.
PYTHON ?= $(firstword $(foreach version,$(CANDIDATES),$(shell $(UV) python find --system $(version) 2>/dev/null)) $(CANDIDATES))

.PHONY: install demo test test-slow test-faults lint format docs bench constraints protos

install: $(VENV)/.installed

demo: install
	$(BIN)/pixelgate run --data digits

test: install
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow and not faults" $(TESTS)

test-slow: install
	$(BIN)/pytest -n 2 --dist loadfile -m slow $(TESTS)

test-faults: install
	$(BIN)/pytest -n 2 -m faults
	FUZZ_FACTOR=20 $(BIN)/pytest -n 2 -m fuzz

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=src $(BIN)/lint-imports

format: install
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

docs: install
	$(BIN)/python -m tests.pipeline.reference

bench: install
	$(BIN)/python -m benchmarks $(DATA) $(ONLY)

constraints: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.10 --all-extras --no-header --no-annotate pyproject.toml -o constraints.txt

# With protoc 3.21, which is Debian 12's, the code runs on protobuf 3.20 to 6. A later one's does not.
protos:
	protoc -I src --python_out=src --pyi_out=src pixelgate/components/serving/remote/predict.proto

$(UV):
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv

# Without compiled bytecode, the first import of TFX takes three times as long.
$(VENV)/.installed: pyproject.toml constraints.txt | $(UV)
	test -x $(BIN)/python || $(UV) venv --python $(PYTHON) $(VENV)
	$(UV) pip install --python $(VENV) --compile-bytecode -c constraints.txt -e '.[dev]'
	touch $@
