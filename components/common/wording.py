"""How messages and reports write their numbers and names."""

import re
from collections.abc import Sequence


def count(number: int, noun: str, plural: str = "") -> str:
    """count(1200, "image") is "1,200 images"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def points(share: float) -> str:
    """points(0.0115) is "1.15 points"."""
    number = f"{round(share * 100, 2):g}"
    return f"{number} point{'' if number == '1' else 's'}"


def listed(items: Sequence[str], quote: bool = False, most: int = 5) -> str:
    shown = ", ".join(repr(item) if quote else item for item in items[:most])
    rest = len(items) - most
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def natural_order(label: str) -> tuple[list[str | int], str]:
    """Puts "2" before "10", so that numbered classes keep their numbers as positions."""
    parts = re.split("([0-9]+)", label)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], label


def spreadsheet_text(cell: str) -> str:
    """A spreadsheet would run a file or class named `=1+1` as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
