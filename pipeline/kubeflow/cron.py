"""Five-field cron as crontab reads it, for a Kubeflow that reads it otherwise.

Kubeflow starts with the seconds, so it would fire `0 3 * * *` every hour. It has no weekday 7.
"""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from croniter import CroniterBadDateError, croniter

from pixelgate.components.common.errors import InputError

_ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_PART = re.compile(r"(?:\*|(\w{1,3})-(\w{1,3}))(?:/([1-9]\d?))?|(\w{1,3})", re.ASCII)


class _Field(NamedTuple):
    name: str
    first: int
    last: int
    words: str = ""

    def values(self, text: str) -> set[int]:
        values: set[int] = set()
        for part in text.split(","):
            if not (match := _PART.fullmatch(part)):
                raise ValueError(f"the {self.name} cannot be {part!r}")
            start, end, step, single = match.groups()
            low = self._number(single or start or str(self.first))
            high = self._number(single or end or str(self.last))
            if end == "sun" and low:
                high = self.last
            if low > high:
                raise ValueError(f"the {self.name} range {part} runs backwards")
            values.update(range(low, high + 1, int(step or 1)))
        return values

    def _number(self, text: str) -> int:
        if text in self.words.split():
            return self.first + self.words.split().index(text)
        if text.isdecimal() and self.first <= int(text) <= self.last:
            return int(text)
        raise ValueError(f"the {self.name} goes from {self.first} to {self.last}, not {text}")


_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day", 1, 31),
    _Field("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    _Field("weekday", 0, 7, "sun mon tue wed thu fri sat"),
)
_SIZES = (60, 24, 31, 12, 7)
_DAY, _WEEKDAY = 2, 4


@dataclass(frozen=True)
class Cron:
    fields: tuple[str, ...]
    """Each is `*` or a list of numbers."""
    for_kubeflow: str
    either_day: bool
    """Whether the day or the weekday is enough: it is, unless one of them starts with `*`."""

    @classmethod
    def parse(cls, text: str) -> "Cron":
        typed = _ALIASES.get(text.strip().lower(), text).lower().split()
        try:
            if len(typed) != len(_FIELDS):
                raise ValueError("give five fields, for minute, hour, day, month and weekday")
            values = [field.values(part) for field, part in zip(_FIELDS, typed, strict=True)]
        except ValueError as error:
            raise InputError(f"--cron {text!r}: {error}.") from None
        values[_WEEKDAY] = {weekday % 7 for weekday in values[_WEEKDAY]}
        fields = [
            "*" if len(found) == size else ",".join(map(str, sorted(found)))
            for found, size in zip(values, _SIZES, strict=True)
        ]
        starred = [index for index in (_DAY, _WEEKDAY) if typed[index].startswith("*")]
        if not starred and "*" in (fields[_DAY], fields[_WEEKDAY]):
            fields[_DAY] = fields[_WEEKDAY] = "*"  # One of them matches every day.
        sent = list(fields)
        for index in starred:
            if fields[index] != "*":  # Kubeflow too needs a star to require both days.
                sent[index] = f"{typed[index].partition(',')[0]},{fields[index]}"
        cron = cls(tuple(fields), " ".join(["0", *sent]), either_day=not starred)
        try:
            cron.firings(datetime(2000, 1, 1), 1)
        except CroniterBadDateError:
            raise InputError(f"--cron {text!r}: that day never comes.") from None
        return cron

    def firings(self, after: datetime, number: int) -> list[datetime]:
        times = croniter(" ".join(self.fields), after, day_or=self.either_day)
        return [times.get_next(datetime) for _ in range(number)]
