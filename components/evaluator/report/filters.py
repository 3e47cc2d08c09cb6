"""How the templates write numbers, names and commands."""

import re
from typing import Any

from markupsafe import Markup

from pixelgate.components.common.wording import count, points
from pixelgate.components.evaluator.evaluation import as_typed

_QUOTED_FLAG = re.compile(r"""(--set (?:'[^']*'|"'")+)""")


def percent(share: float | None, decimals: int = 1) -> str:
    return "\N{EN DASH}" if share is None else f"{share:.{decimals}%}"


def breakable(name: str) -> Markup:
    """A name is never cut short. It wraps, after a slash or an underscore if it has one."""
    return Markup("<bdi>{}</bdi>").format(
        Markup("<wbr>").join(re.split(r"(?<=[/_])(?![/_])", name))
    )


def command(text: str) -> Markup:
    """A line breaks between its words, and never at the hyphens of a flag."""
    words = re.split("(?<!--set) ", text)
    spans = (Markup("<span>{}</span>").format(word) for word in words)
    return Markup('<code class="command">{}</code>').format(Markup(" ").join(spans))


def with_flags(sentence: str) -> Markup:
    parts = _QUOTED_FLAG.split(sentence)
    return Markup().join(command(part) if index % 2 else part for index, part in enumerate(parts))


def in_common(settings: list[dict[str, Any]]) -> dict[str, Any]:
    first, *others = settings
    return dict(item for item in first.items() if all(item in each.items() for each in others))


FILTERS = {
    "breakable": breakable,
    "command": command,
    "counted": count,
    "in_common": in_common,
    "percent": percent,
    "points": points,
    "thousands": "{:,}".format,
    "typed": as_typed,
    "with_flags": with_flags,
}
