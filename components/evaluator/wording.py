"""How the verdict writes its numbers and names."""

from collections.abc import Sequence

_MOST_LISTED = 5


def points(share: float) -> str:
    """points(0.0115) is "1.15 points"."""
    number = f"{round(share * 100, 2):g}"
    return f"{number} point{'' if number == '1' else 's'}"


def listing(items: Sequence[str], quote: bool = True) -> str:
    shown = ", ".join(repr(item) if quote else item for item in items[:_MOST_LISTED])
    rest = len(items) - _MOST_LISTED
    return f"{shown} and {rest:,} more" if rest > 0 else shown
