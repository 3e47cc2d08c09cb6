"""The stop for data that can be read in more than one way, with the key that settles each way."""

import json
import re
import shlex

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.options import FOLDERS, ImageOptions
from pixelgate.components.images.shape import PixelRange

_MOST_SHOWN = 6


class AmbiguousError(InputError):
    def __init__(self, problem: str, readings: dict[str, str]) -> None:
        """`readings` has what each setting would lead to, by that setting, the likeliest first."""
        self.problem, self.readings = problem, readings
        shown = list(readings.items())[:_MOST_SHOWN]
        super().__init__(problem + "".join(f"\n  {what}: {key}" for key, what in shown))


def setting(key: str, *values: str) -> str:
    """The `--set` for a key of `images`, ready to paste into a shell."""
    is_plain = len(values) == 1 and not values[0].startswith(("[", "{"))
    value = values[0] if is_plain else json.dumps(values, ensure_ascii=False)
    return "--set " + shlex.quote(f"images.{key}={value}")


def range_setting(ends: PixelRange) -> str:
    return setting("pixel_range", f"{ends.black:g},{ends.white:g}")


def excluding(name: str, options: ImageOptions) -> str:
    return setting("exclude", *options.exclude, as_glob(name))


def as_glob(name: str) -> str:
    """The pattern that matches this path and no other."""
    escaped = re.sub(r"[\[\]*?\\!#]", r"\\\g<0>", name)
    return escaped if "/" in name.rstrip("/") else f"/{escaped}"


BY_FOLDERS = setting("labels", FOLDERS)
