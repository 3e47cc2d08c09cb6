"""Writes predictions for a person, a program or a spreadsheet."""

import csv
import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, TextIO

from rich.cells import cell_len

from pixelgate.pipeline.cli.terminal import printable

if TYPE_CHECKING:
    from pixelgate import Prediction

_WIDEST_ALIGNED_PATH = 100


def write_table(predictions: Iterable["Prediction"], file: TextIO) -> None:
    """Waits for the last row, to align them. If one fails, those before it are still written."""
    rows = [("Image", "Confidence  Label")]
    try:
        for path, label, confidence, error in predictions:
            answer = f"error: {error}" if error else f"{confidence:10.1%}  {label}"
            rows.append((_one_line(path), _one_line(answer)))
    finally:
        width = min(max(cell_len(path) for path, _ in rows), _WIDEST_ALIGNED_PATH)
        if len(rows) > 1:
            lines = (f"{path}{' ' * (width - cell_len(path))}  {rest}\n" for path, rest in rows)
            file.write("".join(lines))


def write_json_lines(predictions: Iterable["Prediction"], file: TextIO) -> None:
    for prediction in predictions:
        row = {key: value for key, value in prediction._asdict().items() if value is not None}
        file.write(f"{json.dumps(row)}\n")


def write_csv(predictions: Iterable["Prediction"], file: TextIO) -> None:
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(["path", "label", "confidence", "error"])
    for prediction in predictions:
        writer.writerow(_as_text(cell) if isinstance(cell, str) else cell for cell in prediction)


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def _as_text(cell: str) -> str:
    """A spreadsheet would run a file or class named `=1+1` as a formula."""
    cell = _one_line(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
