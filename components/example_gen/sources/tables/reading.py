"""Opens a labels file of any kind as sheets."""

import re
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.sources.tables import exports, json_shapes, separated
from pixelgate.components.example_gen.sources.tables.sheet import (
    MAX_COLUMNS,
    Row,
    Sheet,
    as_cell,
    sheet_of,
)
from pixelgate.components.images.archives import expansion_guard, reading, refuse_a_stand_in
from pixelgate.components.images.formats import MAX_FILE_BYTES, TOO_MANY_BYTES

_JSON = (".json", ".jsonl", ".ndjson", ".manifest")
_LIKE_JSON = re.compile(r'[\s[]*\{\s*"')
_WORKBOOKS = (".xlsx", ".xlsm")
OPAQUE_SUFFIXES = (
    *(".xls", ".xlsb", ".ods", ".numbers", ".pkl", ".pickle", ".feather", ".sqlite", ".sqlite3"),
    *(".db", ".csv.gz", ".tsv.gz", ".json.gz", ".jsonl.gz"),
)
_UNREAD_SUFFIXES = (*OPAQUE_SUFFIXES, ".yaml", ".yml", ".arff", ".pbtxt")
"""Of files that may hold labels, but are not read."""
_TEXT = (".csv", ".tsv", ".tab", ".txt", ".lst", ".list", ".dat", ".labels", ".split", "/labels")
_SUFFIXES = (*_TEXT, ".xml", ".parquet", *_JSON, *_WORKBOOKS)


def is_table(name: str) -> bool:
    path = f"/{name.lower()}"
    return path.endswith(_SUFFIXES + _UNREAD_SUFFIXES) and not path.endswith("thumbs.db")


def read_sheets(name: str, path: Path, names_an_image: Callable[[str], object]) -> list[Sheet]:
    suffix = Path(name).suffix.lower()
    if name.lower().endswith(_UNREAD_SUFFIXES):
        raise InputError(f"{name} is not read. If it holds labels, save it as CSV or .xlsx.")
    refuse_a_stand_in(name, path)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{name} is {TOO_MANY_BYTES}. Divide it into several in one folder.")
    try:
        if suffix in _WORKBOOKS:
            return read_workbook(path)
        if suffix == ".parquet":
            return [_parquet(path)]
        if suffix == ".xml":
            return [sheet_of(enumerate(exports.from_xml(path), 1))]
        text = read_text(name, path)
        if suffix in _JSON or _LIKE_JSON.match(text):
            return [json_shapes.read(name, text)]
        return [separated.read(text, names_an_image)]
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"Cannot read {name}: a part of it lacks {error}.") from None
    except Exception as error:  # Each library fails in its own way.
        raise InputError(f"Cannot read {name}: {str(error).rstrip('.')}.") from None


def read_text(name: str, path: Path) -> str:
    with reading(name):
        data = path.read_bytes()
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}, is not UTF-8. Save the file as UTF-8.") from None


def read_workbook(path: Path) -> list[Sheet]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        expansion_guard(path)(sum(info.file_size for info in archive.infolist()))
    sheets = []
    # It warns of styles and extensions that it drops.
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for worksheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            worksheet.reset_dimensions()  # Some programs state them wrongly.
            rows = [
                Row(number, list(map(as_cell, values[: MAX_COLUMNS + 1])))
                for number, values in enumerate(worksheet.values, 1)
            ]
            if rows := [row for row in rows if any(row.cells)]:
                sheets.append(Sheet("row", None, rows, worksheet.title))
    return sheets if len(sheets) > 1 else [Sheet("row", None, sheets[0].rows if sheets else [])]


def _parquet(path: Path) -> Sheet:
    from pyarrow.parquet import ParquetFile

    with path.open("rb") as file:
        return sheet_of(enumerate(ParquetFile(file).read().to_pylist(), 1), "row")
