"""The format version of what we store: workdirs, checkpoints and models."""

import json
from contextlib import suppress

from pixelgate.components.common.errors import InputError

FORMAT = 1
"""Raise it when an older pixelgate would misread, or damage, what this one writes."""


def refuse_newer(document: bytes, source: object) -> None:
    """`document` is a JSON object, of format 1 unless it says otherwise.

    Call this before parsing it, or a newer one would pass for a damaged one.
    """
    with suppress(ValueError, TypeError, KeyError):  # Damage is for the parser to report.
        if json.loads(document)["format"] > FORMAT:
            raise InputError(f"A newer pixelgate wrote {source}. Upgrade to open it.")
