"""The `tune` keys: how many settings to try, and which."""

from typing import Any

from pydantic import Field, ValidationError, field_validator, model_validator

from pixelgate.components.common.options import Options
from pixelgate.components.learning.options import TrainOptions
from pixelgate.components.learning.recipe import OPERATIONAL
from pixelgate.components.networks.options import ModelOptions

_SECTIONS: dict[str, type[Options]] = {"model": ModelOptions, "train": TrainOptions}
_NAME_FILES = {"file", "function", "start_from"}


class Range(Options):
    min: int | float
    max: int | float
    log: bool = False

    @model_validator(mode="after")
    def _can_be_drawn_from(self) -> "Range":
        if self.min >= self.max or (self.log and self.min <= 0):
            raise ValueError("min must be below max and, with log, above 0")
        return self


Space = dict[str, list[Any] | Range]


class TuneOptions(Options):
    trials: int | None = Field(None, ge=1, le=1000)
    """How many settings the Tuner tries on the validation split. Automatic: no search, or up to
    20 once `tune.space` is set."""
    space: Space = Field(default={})
    """For each `model` or `train` key to search, a list of values or `{min: 0.001, max: 0.1,
    log: true}`. Automatic: the learning rate and the regularisation, or a frozen network's
    resolution and ridge."""

    @property
    def searches(self) -> bool:
        return bool(self.trials or self.space)

    @field_validator("space", mode="before")
    @classmethod
    def _typed_as_the_keys_are(cls, space: Any) -> Any:
        if not isinstance(space, dict):
            return space
        return {key: _dimension(key, values) for key, values in _by_dotted_key(space).items()}


def _by_dotted_key(space: dict) -> dict[str, Any]:
    dotted: dict[str, Any] = {}
    for key, values in space.items():
        is_section = key in _SECTIONS and isinstance(values, dict)
        found = {f"{key}.{name}": values[name] for name in values} if is_section else {key: values}
        if repeated := found.keys() & dotted.keys():
            raise ValueError(f"{min(repeated)} is there twice")
        dotted |= found
    return dict(sorted(dotted.items()))


def _dimension(key: str, values: Any) -> list[Any] | Range:
    section, _, name = key.partition(".")
    if section not in _SECTIONS or name not in _SECTIONS[section].model_fields:
        raise ValueError(f"{key} is not a `model` or `train` key")
    if name in _NAME_FILES | OPERATIONAL:
        raise ValueError(f"{key} names a file, or does not shape the weights")

    def typed(value: Any) -> Any:
        given = {} if value is None else {name: value}
        return getattr(_SECTIONS[section](**given), name)

    values = values.model_dump() if isinstance(values, Range) else values
    try:
        if isinstance(values, list | tuple) and values:
            return list(dict.fromkeys(map(typed, values)))
        if isinstance(values, dict) and {"min", "max"} <= values.keys():
            return Range(**values | {"min": typed(values["min"]), "max": typed(values["max"])})
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ").lower()
        raise ValueError(f"{key} cannot be {problem['input']!r}: {cause}") from None
    raise ValueError(f"{key} needs a list of values, or a min and a max")
