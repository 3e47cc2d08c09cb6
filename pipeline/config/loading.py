"""Reads configuration as people type it, and says exactly what is wrong with it."""

import difflib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError

from pixelgate.components.common.buckets import Bucket, is_uri, refuse_url
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.options import Options
from pixelgate.components.example_gen.sources import locate
from pixelgate.components.learning.options import SERVED

_RECIPES_DIR = Path(__file__).parents[1] / "recipes"
RECIPES = {path.stem: path for path in sorted(_RECIPES_DIR.glob("*.yaml"))}

_MAX_BYTES = 1_000_000
_NETWORK_KEYS = {"model.name", "model.file", "model.function"}

Model = TypeVar("Model", bound=Options)
Settings = dict[str, Any]
"""Values by dotted key."""


class _TextLoader(yaml.BaseLoader):
    """Leaves every value but null as text, for pydantic to type: `007` and `no` stay as typed."""

    def construct_scalar(self, node: Any) -> Any:
        is_null = node.style is None and node.value.lower() in ("", "~", "null")
        return None if is_null else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"{key.value} is set twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_options(
    model: type[Model], source: str | Path | None, overrides: Iterable[str], anchor: bool = True
) -> Model:
    fields = dict(option_fields(model))
    layers = _file_layers(source, fields, anchor) if source else []
    for text in overrides:
        override = _override(text, fields)
        layers.append(("--set", _anchored(override, Path()) if anchor else override))

    settings: Settings = {}
    origins: dict[str, str] = {}
    for origin, layer in layers:
        if any(map(layer.get, _NETWORK_KEYS)):  # A later choice of network replaces an earlier.
            settings = {key: value for key, value in settings.items() if key not in _NETWORK_KEYS}
        settings |= layer
        origins |= dict.fromkeys(layer, origin)
    try:
        return model.model_validate(_nested(settings))
    except ValidationError as error:
        raise InputError(_explain(error, settings, origins)) from None


def option_fields(model: type[Options], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every dotted key, with its pydantic field."""
    for name, field in model.model_fields.items():
        if isinstance(field.default, Options):
            yield from option_fields(type(field.default), f"{prefix}{name}.")
        else:
            yield prefix + name, field


def _file_layers(
    source: str | Path, fields: dict, anchor: bool = True
) -> list[tuple[str, Settings]]:
    path = Path(source)
    if not path.is_file():
        path = _recipe(str(source), f"There is no file or recipe {source}.")
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is too large to be a configuration. Give data with --data.")
    # Text copied from a web page is indented with no-break spaces, which YAML takes for letters.
    text = path.read_bytes().replace("\N{NO-BREAK SPACE}".encode(), b" ")
    document = _parse(text, str(path)) or {}
    if not isinstance(document, dict):
        raise InputError(f"{path} must hold `key: value` lines.")
    settings = _flattened(document, fields | {"recipe": None}, str(path))
    layers = []
    if recipe := settings.pop("recipe", None):
        layers = _file_layers(_recipe(str(recipe), f"{path}: there is no recipe {recipe}."), fields)
    return [*layers, (str(path), _anchored(settings, path.parent) if anchor else settings)]


def _recipe(name: str, complaint: str) -> Path:
    if name.lower() not in RECIPES:
        raise InputError(f"{complaint} The recipes are {', '.join(RECIPES)}.")
    return RECIPES[name.lower()]


def _override(text: str, fields: dict) -> Settings:
    key, equals, value = map(str.strip, text.partition("="))
    if not equals:
        raise InputError(f"--set {text}: write KEY=VALUE, as in train.epochs=3.")
    structured = value.startswith(("[", "{")) or value.lower() in ("", "null")
    parsed = _parse(value, f"--set {key}") if structured else value
    return _flattened({key: parsed}, fields, "--set")


def _parse(text: bytes | str, origin: str) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = str(error.problem)
        advice = " Indent with spaces, not tabs." if "'\\t'" in problem else ""
        raise InputError(f"{origin}{line}: {problem}.{advice}") from None
    except yaml.YAMLError:
        raise InputError(f"{origin} is not text in UTF-8.") from None


def _flattened(document: dict, fields: dict, origin: str, prefix: str = "") -> Settings:
    settings: Settings = {}
    for typed, value in document.items():
        key = prefix + re.sub(r"[-\s]+", "_", str(typed).strip().lower())
        if key in fields:
            found = {key: value}
        elif not any(known.startswith(f"{key}.") for known in fields):
            raise InputError(
                f"{origin}: unknown key {prefix}{typed}.{_suggestion(key, value, fields)}"
            )
        elif isinstance(value, dict) or value is None:
            found = _flattened(value or {}, fields, origin, f"{key}.")
        else:
            example = next(known for known in fields if known.startswith(f"{key}."))
            raise InputError(f"{origin}: {key} is a section; set a key in it, such as {example}.")
        if repeated := found.keys() & settings.keys():
            raise InputError(f"{origin}: {min(repeated)} is set twice.")
        settings |= found
    return settings


def _suggestion(key: str, value: Any, fields: dict) -> str:
    if isinstance(value, dict):
        nearest = difflib.get_close_matches(key, {known.rpartition(".")[0] for known in fields}, 1)
    else:  # The key may be misspelt, in the wrong section, or both.
        by_name = {known.rpartition(".")[2]: known for known in reversed(fields)}
        names = difflib.get_close_matches(key.rpartition(".")[2], by_name, 1, cutoff=0.7)
        nearest = difflib.get_close_matches(key, fields, 1, cutoff=0.85)
        nearest = nearest or [by_name[name] for name in names]
        nearest = nearest or difflib.get_close_matches(key, fields, 1)
    return f" Did you mean {nearest[0]}?" if nearest else ""


def _anchored(settings: Settings, folder: Path) -> Settings:
    """Paths in a file count from the file's folder, so that it means the same from anywhere."""
    anchored = dict(settings)
    for key, value in settings.items():
        if not isinstance(value, str):
            continue
        path = folder / Path(value).expanduser() if value.startswith("~/") else folder / value
        if key == "data":
            anchored[key] = locate(value, folder)
        elif key == "publish.to" and is_uri(value):
            anchored[key] = str(Bucket.parse(value))
        elif (
            key in ("workdir", "model.file", "publish.to")
            or (key == "model.function" and ".py:" in value)
            or (key == "model.weights" and path.is_dir())
            or (key == "train.start_from" and value != SERVED)
        ):
            refuse_url(key, value)
            anchored[key] = str(path)
    return anchored


def _nested(settings: Settings) -> dict:
    document: dict = {}
    for key, value in settings.items():
        *sections, name = key.split(".")
        place = document
        for section in sections:
            place = place.setdefault(section, {})
        if value is not None:  # Null asks for the default.
            place[name] = value
    return document


def _explain(error: ValidationError, settings: Settings, origins: dict[str, str]) -> str:
    lines = {}
    for problem in error.errors():
        place = ".".join(map(str, problem["loc"]))
        key = next((key for key in settings if f"{place}.".startswith(f"{key}.")), None)
        cause = problem["msg"].removeprefix("Value error, ")
        where = f"{origins[key]}: {key} cannot be {problem['input']!r}" if key else place
        lines[key or place] = f"{where}: {cause[0].lower()}{cause[1:]}."
    return "\n".join(lines.values())
