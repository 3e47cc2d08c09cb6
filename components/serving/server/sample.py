"""Keeps a bounded sample of the images that the server is asked about, for `pixelgate triage`."""

import random
from collections.abc import Mapping
from pathlib import Path
from threading import Lock

import numpy as np

from pixelgate.components.common.errors import InputError
from pixelgate.components.common.files import replacing
from pixelgate.components.common.progress import log
from pixelgate.components.serving.requested import requested_files, suffix_of

_LARGEST_FILE = 20_000_000
_MEMORY = 10
"""The sample is of about the last this many times its size, so that it follows a drift."""


class RequestSample:
    """Reservoir sampling into numbered files. It touches no other file in its folder."""

    def __init__(self, folder: Path, size: int) -> None:
        self._folder, self._size = folder, size
        self._lock, self._random, self._has_warned = Lock(), random.Random(), False
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot keep requests in {folder}: {error.strerror}.") from None
        earlier = folder.glob(f"request-{'[0-9]' * 6}.???")
        self._files = {int(path.stem[-6:]): path for path in earlier}
        self._free = [slot for slot in reversed(range(size)) if slot not in self._files]
        self._seen = size

    def offer(self, inputs: Mapping[str, np.ndarray]) -> None:
        """Of a request that was answered. A failure to write never fails the request."""
        [(key, values)] = inputs.items()
        with self._lock:
            try:
                for row in range(len(values)):
                    slot = self._next_slot()
                    if slot >= self._size:
                        continue
                    for file in requested_files(key, values[row : row + 1]):
                        self._keep(slot, file)
            except OSError as error:
                if not self._has_warned:
                    log.warning("Cannot keep requests in %s: %s.", self._folder, error.strerror)
                self._has_warned = True

    def _next_slot(self) -> int:
        """One past the sample's size means that the image is not kept."""
        if self._free:
            return self._free[-1]
        self._seen = min(self._seen + 1, _MEMORY * self._size)
        return self._random.randrange(self._seen)

    def _keep(self, slot: int, file: bytes) -> None:
        if len(file) > _LARGEST_FILE:
            return
        path = self._folder / f"request-{slot:06d}{suffix_of(file)}"
        with replacing(path) as kept:
            kept.write(file)
        if slot not in self._files:
            self._free.pop()
        elif self._files[slot] != path:
            self._files[slot].unlink(missing_ok=True)
        self._files[slot] = path
