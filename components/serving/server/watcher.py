"""Follows a model's base path, and always holds the highest version that works."""

import ctypes
import gc
from pathlib import Path

from grpc import StatusCode
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusResponse, ModelVersionStatus
from tensorflow_serving.apis.model_pb2 import ModelSpec

from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.progress import log
from pixelgate.components.registry.versions import Version, list_versions
from pixelgate.components.serving.request_errors import RequestError
from pixelgate.components.serving.server.sample import RequestSample
from pixelgate.components.serving.server.servable import Servable

Stamp = frozenset[tuple[Path, int, int]]


class Watcher:
    """One thread calls `refresh`; any number may read meanwhile."""

    def __init__(self, base: Path, sample: RequestSample | None = None) -> None:
        self.name, self._base, self._sample = base.name, base, sample
        self._served: Servable | None = None
        self._tried: dict[int, Stamp] = {}
        self._states: dict[int, ModelVersionStatus] = {}
        self.refresh()
        if self._served is None:
            raise PixelgateError(f"No version in {base} can be served.")

    def refresh(self) -> None:
        """A folder that failed is tried again once its files change."""
        try:
            for version in reversed(list_versions(self._base)):
                stamp = _stamp(version.path)
                if self._tried.get(version.number) != stamp:
                    self._tried[version.number] = stamp
                    self._load(version)
                    _free_retired_versions()
                if self._is_served(version.number):
                    return
        except OSError as error:  # Usually a folder that vanished while we looked.
            log.debug("Cannot read %s: %s", self._base, error)

    def find(self, spec: ModelSpec) -> Servable:
        served = self._served
        if not spec.name:
            raise RequestError("Missing model name in request.")
        if spec.HasField("version_label"):
            raise RequestError(f"Unrecognized servable version label: {spec.version_label}")
        pinned = spec.version.value if spec.HasField("version") else None
        if served and spec.name == self.name and pinned in (None, served.number):
            return served
        asked = f"Latest({spec.name})" if pinned is None else f"Specific({spec.name}, {pinned})"
        raise RequestError(f"Servable not found for request: {asked}", StatusCode.NOT_FOUND)

    def status(self, spec: ModelSpec) -> GetModelStatusResponse:
        states = dict(self._states) if spec.name == self.name else {}
        numbers, missing = sorted(states, reverse=True), "any versions"
        if spec.HasField("version"):
            numbers = [number for number in numbers if number == spec.version.value]
            missing = f"version {spec.version.value}"
        if not numbers:
            message = f"Could not find {missing} of model {spec.name}"
            raise RequestError(message, StatusCode.NOT_FOUND)
        return GetModelStatusResponse(model_version_status=[states[number] for number in numbers])

    def _is_served(self, number: int) -> bool:
        return self._served is not None and self._served.number == number

    def _load(self, version: Version) -> None:
        if version.number >= 1 << 63:  # To Serving, this is not a number.
            return
        if not self._is_served(version.number):
            self._record(version.number, "LOADING")
        try:
            servable = Servable(self.name, version, self._sample)
        except Exception as error:  # Whatever is wrong with the folder, the old model stays.
            cause = str(error).strip().partition("\n")[0]
            log.warning("Version %d is not served. %s", version.number, cause)
            if not self._is_served(version.number):
                self._record(version.number, "END", error_code="UNKNOWN", error_message=cause)
            return
        retired, self._served = self._served, servable
        self._record(version.number, "AVAILABLE")
        if retired and retired.number != version.number:
            self._record(retired.number, "END")
            del self._tried[retired.number]
        log.info("Serving version %d of %s.", version.number, self.name)

    def _record(self, number: int, state: str, **error: str) -> None:
        self._states[number] = ModelVersionStatus(version=number, state=state, status=error)


def _free_retired_versions() -> None:
    """A graph refers to itself, and an idle server gives Python's collector no cause to run."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # Or glibc would keep what was freed.


def _stamp(folder: Path) -> Stamp:
    stats = {path: path.stat() for path in folder.rglob("*") if path.is_file()}
    return frozenset((path, stat.st_size, stat.st_mtime_ns) for path, stat in stats.items())
