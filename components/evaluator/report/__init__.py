"""The report: one HTML file that needs no network and runs no script."""

import base64
import io
import json
from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from pixelgate.components.artifacts.examples import PIXELS, read_rows
from pixelgate.components.common.wording import count, points
from pixelgate.components.evaluator.evaluation import Evaluation
from pixelgate.components.evaluator.report.axis import Axis
from pixelgate.components.evaluator.review.outcome import Review

_THUMBNAILS_FILE = "thumbnails.json"
_THUMBNAIL_SIDE = 128
_HEAT_MAP_SIDE = 500


def write_thumbnails(folder: Path, examples_dir: Path, rows: set[int]) -> None:
    thumbnails = {}
    batches = read_rows(examples_dir, [PIXELS], np.array(sorted(rows), int))
    images = (image for batch in batches for image in batch[PIXELS])
    for row, pixels in zip(sorted(rows), images, strict=True):
        image = Image.fromarray(pixels.squeeze())
        is_large = max(image.size) > _THUMBNAIL_SIDE
        image.thumbnail((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
        thumbnails[row] = _data_uri(image, "jpeg" if is_large else "png")
    (folder / _THUMBNAILS_FILE).write_text(json.dumps(thumbnails))


def write_report(
    folder: Path, evaluation: Evaluation, thumbnails_from: Path, published_as: int | None = None
) -> None:
    """Writes the page, and the same figures as JSON."""
    evaluation.write(folder)
    values = {**dict(evaluation), "evaluation": evaluation, "published_as": published_as}
    _write_page(folder, "report.html", values, thumbnails_from)


def write_stopped_report(folder: Path, review: Review, thumbnails_from: Path) -> None:
    """The page of a run that was stopped before training, and every disputed file as CSV."""
    review.write(folder)
    _write_page(folder, "stopped.html", dict(review), thumbnails_from)


def _write_page(folder: Path, template: str, values: dict, thumbnails_from: Path) -> None:
    thumbnails = json.loads((thumbnails_from / _THUMBNAILS_FILE).read_bytes())
    written = datetime.now().astimezone()
    page = (
        _environment().get_template(template).render(values, thumbnails=thumbnails, written=written)
    )
    Evaluation.report(folder).write_bytes(page.encode())


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["mistaken"] = lambda cell: cell.actual != cell.predicted
    environment.globals.update(Axis=Axis, heat_map=_heat_map)
    environment.filters.update(
        counted=count, points=points, percent=_percent, thousands="{:,}".format
    )
    return environment


def _percent(share: float | None, decimals: int = 1) -> str:
    return "\N{EN DASH}" if share is None else f"{share:.{decimals}%}"


def _heat_map(evaluation: Evaluation) -> str:
    """A confusion matrix too large for a table: right answers in blue, and wrong ones in red."""
    classes = len(evaluation.classes)
    side = min(classes, _HEAT_MAP_SIDE)
    actual, predicted, images = np.array(evaluation.confusions).T
    shares = images / np.bincount(actual, images)[actual]
    rgba = np.zeros((side, side, 4), np.uint8)
    rgba[..., :3] = np.where(np.eye(side, dtype=bool)[..., None], (47, 111, 221), (214, 60, 60))
    cells = actual * side // classes, predicted * side // classes
    np.maximum.at(rgba[..., 3], cells, (255 * np.sqrt(shares)).astype(np.uint8))
    return _data_uri(Image.fromarray(rgba), "png")


def _data_uri(image: Image.Image, kind: str) -> str:
    file = io.BytesIO()
    image.save(file, kind)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
