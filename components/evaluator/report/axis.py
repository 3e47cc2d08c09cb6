"""Places values along one side of a chart."""

import math
from collections.abc import Iterable

_LEAST_SPAN = 0.001


class Axis:
    """Covers `values` with round ticks, and maps them onto the pixels from `start` to `end`."""

    def __init__(self, values: Iterable[float | None], start: float, end: float) -> None:
        known = [value for value in values if value is not None]
        high = max(*known, _LEAST_SPAN)
        low = min(*known, high - _LEAST_SPAN)
        rough = (high - low) / 5
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough * 0.999)
        first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
        self.ticks = [round(index * step, 10) for index in range(first, last + 1)]
        self.start, self.end = start, end

    def __call__(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)
