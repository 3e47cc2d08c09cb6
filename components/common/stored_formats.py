"""The format of what we store, and the migrations that read every earlier one.

A stored file is never rewritten: it is brought up to date in memory, each time that it is read.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

from pixelgate.components.common.digests import digest
from pixelgate.components.common.errors import InputError

FORMAT = 2
"""Raise it when an older pixelgate would misread, or damage, what this one writes."""

Kind = Literal["model info", "release", "checkpoint"]
Fields = dict[str, Any]


def refuse_newer(document: bytes, source: object) -> None:
    """`document` is a JSON object, of format 1 unless it says otherwise.

    Call this before parsing it, or a newer one would pass for a damaged one.
    """
    with suppress(ValueError, TypeError, KeyError):  # Damage is for the parser to report.
        if json.loads(document)["format"] > FORMAT:
            raise InputError(f"A newer pixelgate wrote {source}. Upgrade to open it.")


def upgraded(document: bytes, kind: Kind, source: object) -> bytes:
    """The document in today's format. A damaged one comes back as it is, for its parser."""
    refuse_newer(document, source)
    try:
        fields = json.loads(document)
        for old_format in range(fields.get("format", 1), FORMAT):
            if migrate := _MIGRATIONS.get((kind, old_format)):
                migrate(fields)
    except (ValueError, TypeError, LookupError, AttributeError):
        return document
    return json.dumps(fields | {"format": FORMAT}).encode()


_NO_FILES = digest([])


def _model_info_from_1(info: Fields) -> None:
    settings = info["settings"]
    if origin := info.pop("origin", None):
        info["recipe"] = _recipe_from_1(origin)
    else:  # 0.1.0 did not record which settings were the user's, so all of them count.
        info["recipe"] = {
            f"{section}.{key}": value
            for section, values in settings.items()
            for key, value in values.items()
        }
    files = info["recipe"].get("files", _NO_FILES)
    info["training_key"] = digest("0.1.0", info["data_fingerprint"], settings, files)
    info["ancestor"] = ""


def _release_from_1(release: Fields) -> None:
    origins = release.pop("origins", {})
    withdrawn = {}
    for model_id, version in release.get("withdrawn", {}).items():
        record = {"version": version, "data_fingerprint": "", "recipe": {}}
        if origin := origins.get(model_id):
            record |= {"data_fingerprint": origin["data"][0], "recipe": _recipe_from_1(origin)}
        withdrawn[model_id] = record
    release["withdrawn"] = withdrawn


def _recipe_from_1(origin: Fields) -> Fields:
    recipe = dict(origin["options"])
    recipe.pop("replicas", None)
    if recipe["files"] == _NO_FILES:
        del recipe["files"]
    return recipe


_MIGRATIONS: dict[tuple[Kind, int], Callable[[Fields], None]] = {
    ("model info", 1): _model_info_from_1,
    ("release", 1): _release_from_1,
}
"""Each changes a document of that format, in place, into one of the next."""
