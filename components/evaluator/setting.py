"""What the Reviewer and the Evaluator are both given."""

from pathlib import Path
from typing import Any, NamedTuple

from tfx.types.component_spec import ExecutionParameter

from pixelgate.components.artifacts.step import optional_path
from pixelgate.components.evaluator.options import GateOptions

PARAMETERS = {
    "serving_dir": ExecutionParameter(str),
    "options": ExecutionParameter(str),
    "ledger_dir": ExecutionParameter(str, optional=True),
    "cache_dir": ExecutionParameter(str, optional=True),
}


def parameters(
    serving_dir: Path, options: GateOptions | None, ledger_dir: Path | None, cache_dir: Path | None
) -> dict[str, Any]:
    return {
        "serving_dir": str(serving_dir),
        "options": (options or GateOptions()).model_dump_json(),
        "ledger_dir": ledger_dir and str(ledger_dir),
        "cache_dir": cache_dir and str(cache_dir),
    }


class Setting(NamedTuple):
    name: str
    examples_dir: Path
    serving_dir: Path
    ledger_dir: Path | None
    store_dir: Path
    """Where the images' features are kept from run to run."""
    options: GateOptions

    @classmethod
    def of(cls, name: str, examples_dir: str, scratch: Path, given: dict[str, str]) -> "Setting":
        """`given` is what `parameters` returned."""
        return cls(
            name=name,
            examples_dir=Path(examples_dir),
            serving_dir=Path(given["serving_dir"]),
            ledger_dir=optional_path(given.get("ledger_dir")),
            store_dir=optional_path(given.get("cache_dir")) or scratch,
            options=GateOptions.model_validate_json(given["options"]),
        )
