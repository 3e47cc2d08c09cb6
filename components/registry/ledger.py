"""The images that a version was accepted with, and what the gate needs to judge by them.

A ledger holds names and pictures, so it lies apart from the version, which is handed to servers.
It is laid out as an Examples artifact that has only its test split.
"""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from pixelgate.components.artifacts.examples import DataSummary, split_dir
from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.artifacts.looks import Looks
from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.files import link_or_copy
from pixelgate.components.common.splits import SPLITS, TEST
from pixelgate.components.registry.versions import Version, served_version


@dataclass(frozen=True)
class Ledger:
    folder: Path

    @classmethod
    def of_model(cls, ledger_dir: Path | None, model_id: str) -> "Ledger | None":
        if ledger_dir is None or not (ledger_dir / model_id).is_dir():
            return None
        return cls(ledger_dir / model_id)

    @classmethod
    def of_version(cls, ledger_dir: Path | None, version: Version | None) -> "Ledger | None":
        release = version.release if version else None
        return cls.of_model(ledger_dir, release.model_id) if release else None

    @classmethod
    def of_served(cls, ledger_dir: Path | None, serving_dir: Path | None) -> "Ledger | None":
        return cls.of_version(ledger_dir, served_version(serving_dir) if serving_dir else None)

    @classmethod
    def begin(cls, folder: Path, examples_dir: Path) -> "Ledger":
        """Links to the files of the Examples, so it takes no room for as long as they are kept."""
        untested = shutil.ignore_patterns(*(split_dir("", s).name for s in SPLITS if s != TEST))
        shutil.copytree(examples_dir, folder, ignore=untested, copy_function=link_or_copy)
        return cls(folder)

    @cached_property
    def table(self) -> ImageTable:
        return self._read(ImageTable.read)

    @cached_property
    def summary(self) -> DataSummary:
        return self._read(DataSummary.read)

    @cached_property
    def looks(self) -> Looks:
        return self._read(Looks.read)

    @property
    def has_test_images(self) -> bool:
        return split_dir(self.folder, TEST).is_dir()

    def save(self, name: str, **arrays: Any) -> None:
        np.savez(self.folder / f"{name}.npz", **arrays)

    def load(self, name: str) -> dict[str, np.ndarray] | None:
        """What `save` was given. A ledger that was rebuilt has none of it."""
        path = self.folder / f"{name}.npz"
        return self._read(lambda _: dict(np.load(path))) if path.exists() else None

    def _read(self, read: Any) -> Any:
        try:
            return read(self.folder)
        except (OSError, EOFError, ValueError, KeyError, BadZipFile) as error:
            raise PixelgateError(
                f"Cannot read the ledger {self.folder}: {error}. Restore it from a backup, or "
                "delete that folder; the next run then has less to judge new labels by."
            ) from None
