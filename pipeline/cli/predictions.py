"""Writes predictions for a person, a program or a spreadsheet."""

import csv
import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, TextIO

from rich.cells import cell_len

from pixelgate.components.common.wording import spreadsheet_text
from pixelgate.pipeline.cli.terminal import printable

if TYPE_CHECKING:
    from pixelgate import Prediction

_WIDEST_ALIGNED_PATH = 100


def write_table(predictions: Iterable["Prediction"], file: TextIO, top: int | None = None) -> None:
    """Waits for the last row, to align them. If one fails, those before it are still written."""
    rows = [("Image", "Confidence  Label")]
    try:
        for prediction in predictions:
            path, label, confidence, error = prediction
            answer = f"error: {error}" if error else f"{confidence:10.1%}  {label}"
            if prediction.unfamiliar:
                answer += "  (unfamiliar image)"
            rows.append((_one_line(path), _one_line(answer)))
            for other, probability in prediction.top(top or 1)[1:]:
                rows.append(("", _one_line(f"{probability:10.1%}  {other}")))
    finally:
        width = min(max(cell_len(path) for path, _ in rows), _WIDEST_ALIGNED_PATH)
        if len(rows) > 1:
            lines = (f"{path}{' ' * (width - cell_len(path))}  {rest}\n" for path, rest in rows)
            file.write("".join(lines))


def write_json_lines(
    predictions: Iterable["Prediction"], file: TextIO, top: int | None = None
) -> None:
    for prediction in predictions:
        row = prediction._asdict() | {"unfamiliar": prediction.unfamiliar}
        if top and not prediction.error:
            row["top"] = [
                {"label": label, "confidence": probability}
                for label, probability in prediction.top(top)
            ]
        known = {key: value for key, value in row.items() if value is not None}
        file.write(f"{json.dumps(known)}\n")


def write_csv(predictions: Iterable["Prediction"], file: TextIO, top: int | None = None) -> None:
    """Four columns. With `top`, also `unfamiliar` and two for each runner-up."""
    header = ["path", "label", "confidence", "error"]
    if top:
        header.append("unfamiliar")
        for rank in range(2, top + 1):
            header += [f"label_{rank}", f"confidence_{rank}"]
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(header)
    for prediction in predictions:
        cells: list[object] = [*prediction]
        if top:
            cells.append(prediction.unfamiliar)
            for runner_up in prediction.top(top)[1:]:
                cells += runner_up
        cells += [None] * (len(header) - len(cells))
        writer.writerow(_as_text(cell) if isinstance(cell, str) else cell for cell in cells)


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def _as_text(cell: str) -> str:
    return spreadsheet_text(_one_line(cell))
