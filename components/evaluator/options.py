import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from pixelgate.components.common.options import ONE_OR_MANY, Options


def _from_percent(value: Any) -> Any:
    is_percent = isinstance(value, str) and value.endswith("%")
    return float(value[:-1]) / 100 if is_percent else value


Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_from_percent)]
ClassName = Annotated[str, AfterValidator(lambda name: unicodedata.normalize("NFC", name))]
ClassNames = Annotated[tuple[ClassName, ...], ONE_OR_MANY]


class GateOptions(Options):
    margin: Share | None = None
    """How far accuracy may fall below the served version's, and the best retained one's, as
    `0.02` or `2%`. Automatic: 1.15 points, and less where that version is over 85% right,
    with an allowance for chance that a margin of yours does not get."""
    class_margin: Share = 0.1
    """A class is lost if its recall falls by more than this, and by more than chance explains."""
    min_accuracy: Share | None = None
    """A floor for accuracy."""
    min_recall: Share | None = None
    """A floor for the recall of every class."""
    min_class_recall: dict[ClassName, Share] = {}  # noqa: RUF012
    """Floors for single classes, in place of `min_recall`: `{cat: 0.9}`."""
    removed_classes: ClassNames = ()
    """Served classes that are meant to go."""
    renamed_classes: dict[ClassName, ClassName] = {}  # noqa: RUF012
    """Served classes that have a new name: `{old: new}`."""
    override: str | None = None
    """The code that a rejection prints. It confirms that data, or publishes that one model."""
