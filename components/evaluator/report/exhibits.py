"""What a report shows beyond the figures: pictures, look-alikes, copies and changes."""

import base64
import io
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from pixelgate.components.artifacts.examples import PIXELS, read_rows
from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.common.arrays import firsts
from pixelgate.components.evaluator.changes import changes_since_served
from pixelgate.components.evaluator.evaluation import Evaluation, LabelledImage, Mistake
from pixelgate.components.evaluator.objections import Review
from pixelgate.components.evaluator.report import THUMBNAILS_FILE, sparing_the_run
from pixelgate.components.evaluator.setting import Setting
from pixelgate.components.learning.features import fixed_features
from pixelgate.components.learning.second_opinion import in_sample
from pixelgate.components.model.info import TRAINED_ON_FILE, ModelInfo

_NEAREST = 3
_THUMBNAIL_SIDE = 128


def illustrate(evaluation: Evaluation, model_dir: Path, setting: Setting, folder: Path) -> None:
    """Adds to the evaluation, and leaves its thumbnails in `folder`."""
    is_new = evaluation.verdict != "unchanged"
    table = ImageTable.read(setting.examples_dir)
    evaluation.copies = _copies(table)
    if is_new:
        with sparing_the_run("tell what has changed"):
            evaluation.changes = changes_since_served(setting, ModelInfo.read(model_dir))
    if is_new and evaluation.mistakes_shown:  # A night with nothing to do stays quick.
        with sparing_the_run("find the nearest training images"):
            _add_nearest(evaluation.mistakes_shown, model_dir, table, setting)
    _write_thumbnails(folder, setting.examples_dir, evaluation.rows_shown)


def illustrate_review(review: Review, setting: Setting, folder: Path) -> None:
    with sparing_the_run("tell what has changed"):
        review.changes = changes_since_served(setting)
    _write_thumbnails(folder, setting.examples_dir, review.rows_shown)


def _copies(table: ImageTable) -> list[list[LabelledImage]]:
    pictures, sizes = np.unique(table.pictures, return_counts=True)
    repeated = np.flatnonzero(np.isin(table.pictures, pictures[sizes > 1]))
    by_picture = defaultdict(list)
    for row in sorted(repeated, key=table.names.__getitem__):
        by_picture[table.pictures[row]].append(_image(table, row))
    sets = [_other_labels_first(images) for images in by_picture.values()]
    return sorted(sets, key=lambda images: images[0].label == images[1].label)


def _other_labels_first(images: list[LabelledImage]) -> list[LabelledImage]:
    """So that the first two disagree, if any do."""
    first, *rest = images
    return [first, *sorted(rest, key=lambda image: image.label == first.label)]


def _add_nearest(
    mistakes: list[Mistake], model_dir: Path, table: ImageTable, setting: Setting
) -> None:
    trained = np.flatnonzero(np.isin(table.ids, np.load(model_dir / TRAINED_ON_FILE)))
    trained = trained[firsts(table.pictures[trained])]
    trained = trained[in_sample(table.pictures)[trained]]
    if not len(trained):
        return
    rows = np.union1d(trained, [mistake.row for mistake in mistakes])
    features = fixed_features(setting.examples_dir, setting.store_dir, rows).values
    features = (features - features.mean(0)) / (features.std(0) + 1e-6)
    features /= np.linalg.norm(features, axis=1, keepdims=True) + 1e-6
    of_trained = features[np.searchsorted(rows, trained)]
    for mistake in mistakes:
        likeness = of_trained @ features[np.searchsorted(rows, mistake.row)]
        ranked = trained[np.argsort(-likeness, kind="stable")]
        # Its own group was held out with it, and so had no say in the answer.
        others = ranked[table.groups[ranked] != table.groups[mistake.row]]
        mistake.nearest = [_image(table, row) for row in others[:_NEAREST]]


def _image(table: ImageTable, row: int) -> LabelledImage:
    return LabelledImage(name=table.names[row], label=table.labels[row], row=row)


def _write_thumbnails(folder: Path, examples_dir: Path, rows: set[int]) -> None:
    with sparing_the_run("make the thumbnails"):
        batches = read_rows(examples_dir, [PIXELS], np.array(sorted(rows), int))
        thumbnails = (_thumbnail(pixels) for batch in batches for pixels in batch[PIXELS])
        by_row = dict(zip(sorted(rows), thumbnails, strict=True))
        (folder / THUMBNAILS_FILE).write_text(json.dumps(by_row))


def _thumbnail(pixels: np.ndarray) -> str:
    image = Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels)
    kind = "jpeg" if max(image.size) > _THUMBNAIL_SIDE // 2 else "png"
    image.thumbnail((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
    file = io.BytesIO()
    image.save(file, kind)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
