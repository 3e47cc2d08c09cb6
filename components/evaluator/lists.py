"""The CSV files beside a report. A page shows the first of each kind, and these have them all."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from pixelgate.components.common.wording import spreadsheet_text
from pixelgate.components.evaluator.evaluation import DataReport, Evaluation
from pixelgate.components.evaluator.objections import Review

DISPUTED_FILE = "disputed.csv"
_NEWLY_WRONG = "newly_wrong.csv"
_SUSPECTS = "suspect_labels.csv"
_MISTAKES = "mistakes.csv"
_COPIES = "copies.csv"
_CONFUSIONS = "confusions.csv"
_SKIPPED = "skipped.csv"
LIST_FILES = (DISPUTED_FILE, _NEWLY_WRONG, _SUSPECTS, _MISTAKES, _COPIES, _CONFUSIONS, _SKIPPED)
"""Retention deletes no folder that holds a file which it does not know."""


def write_lists(folder: Path, evaluation: Evaluation) -> None:
    data, classes = evaluation.data, evaluation.classes
    for file, columns, gallery in [
        (_NEWLY_WRONG, ["answer", "confidence"], evaluation.regressions),
        (_SUSPECTS, ["suggestion", "score"], evaluation.suspect_labels),
        (_MISTAKES, ["answer", "confidence"], evaluation.confident_mistakes),
    ]:
        rows = (
            (data.path_of(each.name), each.label, each.predicted, f"{each.confidence:.3f}")
            for each in gallery.every
        )
        _write(folder / file, ["path", "label", *columns], rows)
    copies = (
        (data.path_of(image.name), image.label, number)
        for number, images in enumerate(evaluation.copies, 1)
        for image in images
    )
    _write(folder / _COPIES, ["path", "label", "picture"], copies)
    cells = (
        (classes[each.actual], classes[each.predicted], each.images)
        for each in evaluation.confusions
    )
    _write(folder / _CONFUSIONS, ["label", "answer", "images"], cells)
    _write_skipped(folder, data)


def write_stopped_lists(folder: Path, review: Review) -> None:
    disputed = (
        (review.data.path_of(image.name), image.label, image.suggestion or "", objection.name)
        for objection in review.objections
        for image in objection.images
    )
    _write(folder / DISPUTED_FILE, ["path", "label", "suggestion", "objection"], disputed)
    # A run that was stopped has no audit of its own, so its suspects are those that stopped it.
    suspects = (
        (review.data.path_of(image.name), image.label, image.suggestion, "")
        for objection in review.objections
        for image in objection.images
        if image.suggestion
    )
    _write(folder / _SUSPECTS, ["path", "label", "suggestion", "score"], suspects)
    _write_skipped(folder, review.data)


def _write_skipped(folder: Path, data: DataReport) -> None:
    rows = ((data.path_of(name), reason) for name, reason in data.skipped)
    _write(folder / _SKIPPED, ["path", "reason"], rows)


def _write(path: Path, header: list[str], rows: Iterable[Sequence[object]]) -> None:
    # Excel takes a file for UTF-8 only by its byte order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows([spreadsheet_text(str(cell)) for cell in row] for row in rows)
