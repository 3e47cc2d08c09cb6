"""Makes the ledger of a version that has none, from the Examples that it was trained on."""

import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from pixelgate.components.artifacts.examples import ID, LABEL, NAME, PIXELS, DataSummary, read_rows
from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.artifacts.looks import Looks
from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.progress import log
from pixelgate.components.common.splits import SPLITS
from pixelgate.components.example_gen.recognition import pictures_of
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.registry.ledger import Ledger
from pixelgate.components.registry.ledger_folders import install_ledger
from pixelgate.components.registry.publish import serving_lock
from pixelgate.components.registry.versions import standing_versions


def rebuild_ledgers(serving_dir: Path, ledger_dir: Path, outputs_dir: Path, scratch: Path) -> None:
    """`outputs_dir` holds the earlier Examples that are still kept."""
    for model_id, version in standing_versions(serving_dir).items():
        if Ledger.of_model(ledger_dir, model_id):
            continue
        for examples_dir in outputs_dir.iterdir():
            # The version or the Examples may be damaged, and the gate can do without a ledger.
            with suppress(FileNotFoundError, NotADirectoryError, ValueError, PixelgateError):
                fingerprint = ModelInfo.read(version.path).data_fingerprint
                if DataSummary.read(examples_dir).fingerprint == fingerprint:
                    with tempfile.TemporaryDirectory(dir=scratch) as staging:
                        ledger = _rebuilt(Path(staging, "ledger"), examples_dir)
                        with serving_lock(serving_dir):
                            install_ledger(ledger.folder, ledger_dir, model_id)
                    log.info("Rebuilt the ledger of version %d.", version.number)
                    break


def _rebuilt(folder: Path, examples_dir: Path) -> Ledger:
    ledger = Ledger.begin(folder, examples_dir)
    if ImageTable.is_in(folder):
        return ledger
    summary = DataSummary.read(examples_dir)
    splits = np.repeat(np.array(SPLITS, object), list(map(summary.size, SPLITS)))
    columns: dict[str, list] = {ID: [], LABEL: [], NAME: []}
    parts = []
    for batch in read_rows(examples_dir, [*columns, PIXELS], np.arange(len(splits))):
        parts.append(Looks.of(batch[PIXELS]))
        for key, values in columns.items():
            values.extend(batch[key])
    ids, looks = np.array(columns[ID]), Looks.joined(parts)
    pictures = pictures_of(ids, looks, summary.shape)
    labels, names = (np.array([*map(bytes.decode, columns[key])], object) for key in (LABEL, NAME))
    ImageTable(ids, pictures, pictures, labels, splits, names).write(folder)
    looks.write(folder)
    return ledger
