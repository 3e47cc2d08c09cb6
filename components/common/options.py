"""The base of every section of the configuration."""

from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo, field_validator

ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
"""Lets a list of one be typed without its brackets."""


class Options(BaseModel):
    """Immutable settings that refuse unknown keys. A field's docstring is its documentation."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _match_choice(cls, value: Any, info: ValidationInfo) -> Any:
        """Lets a choice be typed as text, in any letter case."""
        annotation = cls.model_fields[str(info.field_name)].annotation
        choices = {
            str(choice): choice
            for kind in (annotation, *get_args(annotation))
            if get_origin(kind) is Literal
            for choice in get_args(kind)
        }
        return choices.get(value.lower(), value) if isinstance(value, str) else value
