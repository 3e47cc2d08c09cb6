"""Stops where a zip's class names are in a code page that it does not name."""

import re
from contextlib import suppress
from pathlib import Path

from pixelgate.components.example_gen.sources.doubts import AmbiguousError, setting
from pixelgate.components.images.archives import ZIP_CODE_PAGE, names_in_a_code_page

_CODE_PAGES = {
    "gbk": "Simplified Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
    "cp950": "Traditional Chinese",
    "cp866": "Russian",
    "cp852": "Central European",
    "cp850": "Western European",
}
_WESTERN_LETTERS = set("ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜáíóúñÑß")


def refuse_garbled(path: Path, classes: set[str] | None) -> None:
    """`classes` is None where the data could not be read, for which any name may be to blame."""
    stored = names_in_a_code_page(path)
    parts = {part for name in stored for part in name.split(b"/") if not part.isascii()}
    if classes is not None:  # Half of a Japanese letter can pass for a backslash.
        parts = {p for p in parts if not classes.isdisjoint(p.decode(ZIP_CODE_PAGE).split("\\"))}
    if not parts or _is_western(b" ".join(parts).decode(ZIP_CODE_PAGE)):
        return
    sample, readings = b", ".join(sorted(parts)[:3]), {}
    for page, language in _CODE_PAGES.items():
        with suppress(UnicodeError):
            b"/".join(stored).decode(page)
            readings[setting("zip_encoding", page)] = f"{sample.decode(page)} ({language})"
    raise AmbiguousError(
        f"The names in {path} are not UTF-8, and a zip does not say which encoding they are in.",
        readings,
    )


def _is_western(text: str) -> bool:
    """Western words have an accent here and there. Other scripts, misread, have little else."""
    accented = [letter for letter in text if not letter.isascii()]
    plain = re.findall("[A-Za-z]", text)
    return _WESTERN_LETTERS.issuperset(accented) and 2 * len(accented) <= len(plain)
