"""Parquet files that hold the images themselves, as Hugging Face's data sets do."""

import json
import posixpath
from pathlib import Path
from typing import Any

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources.doubts import AmbiguousError, as_glob, setting
from pixelgate.components.example_gen.sources.item import (
    Listing,
    Pack,
    Place,
    kept_apart,
    split_of_file,
)
from pixelgate.components.example_gen.sources.tables.columns import Columns
from pixelgate.components.example_gen.sources.tables.grid import LABEL_NAMES, Grid
from pixelgate.components.example_gen.sources.tables.sheet import Entry, sheet_of
from pixelgate.components.example_gen.sources.tables.table import Table, combine
from pixelgate.components.images.archives import expansion_guard
from pixelgate.components.images.formats import MAX_FILE_BYTES, TOO_MANY_BYTES

_ROWS_AT_ONCE = 64
_NO_LABEL = -1


def recognises(name: str) -> bool:
    return name.lower().endswith(".parquet")


def holds_images(path: Path) -> bool:
    """If not, it may be a labels file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as file:
            return bool(_image_columns(pq.read_schema(file)))
    except (OSError, pa.ArrowException):
        return False


def read(files: dict[str, Path], scratch: Path, options: ImageOptions) -> Listing:
    import pyarrow as pa

    _refuse_several_sets(files)
    tables, unlabelled = [], []
    with Pack(scratch) as pack:
        for name, path in files.items():
            try:
                table = _table(name, path, pack, options)
            except (OSError, ValueError, pa.ArrowException) as error:
                raise InputError(f"Cannot read {name}: {error}.") from None
            if table.classes - {str(_NO_LABEL)} or table.columns.label.candidates:
                tables.append(table)
            else:
                unlabelled.append(table)
    listing = combine(tables or unlabelled)
    listing.note_unused([item.name for t in unlabelled for item in t.items], "for lack of labels")
    return listing


def _refuse_several_sets(files: dict[str, Path]) -> None:
    """A data set's variants lie in folders of their own, each with all the splits."""
    folders: dict[str | None, set[str]] = {}
    for name in files:
        folders.setdefault(split_of_file(name), set()).add(posixpath.dirname(name))
    for split, rivals in folders.items():
        if split and len(rivals) > 1 and all(rivals):
            raise AmbiguousError(
                f"Several folders hold Parquet files for {split}, and may be versions of one set.",
                {setting("include", as_glob(f"{f}/")): f"To read {f}" for f in sorted(rivals)},
            )


def _table(name: str, path: Path, pack: Pack, options: ImageOptions) -> Table:
    from pyarrow.parquet import ParquetFile

    entries: list[Entry] = []
    places: dict[str, Place] = {}
    check, size = expansion_guard(path), 0
    with path.open("rb") as file:
        parquet = ParquetFile(file)
        images = _image_columns(parquet.schema_arrow)
        image = _choose(name, images, options.image_column)
        names = _class_names(parquet.schema_arrow)
        for batch in parquet.iter_batches(_ROWS_AT_ONCE):
            size += batch.nbytes
            check(size)
            for row in batch.to_pylist():
                record = f"{name}[{len(entries)}]"
                places[record] = _packed(row[image], pack)
                entry = {key: value for key, value in row.items() if key not in images}
                entry |= {key: _named(entry[key], names[key]) for key in names.keys() & entry}
                entries.append(entry | {image: record})
    grid = Grid.of(name, sheet_of(enumerate(entries), "row"))
    # The label that Hugging Face marks as one is not to be mistaken for a column of notes.
    is_marked = len(names) == 1 and not grid.called(LABEL_NAMES, range(len(grid.header)))
    label = options.label_column or (min(names) if is_marked else None)
    columns = Columns.of(
        grid, options.model_copy(update={"image_column": image, "label_column": label})
    )
    table = Table(name, name, columns, options, split_of_file(name))
    for row in grid.rows:
        table.add(row, lambda typed, _: [(typed, places[typed])])
    return table


def _image_columns(schema: Any) -> list[str]:
    return [field.name for field in schema if "binary" in str(field.type)]


def _choose(name: str, images: list[str], chosen: str | None) -> str:
    if chosen in images or len(images) == 1:
        return chosen if chosen in images else images[0]
    raise AmbiguousError(
        f"Cannot tell which column of {name} holds the images.",
        {setting("image_column", column): column for column in images},
    )


def _class_names(schema: Any) -> dict[str, dict[str, str]]:
    """By column. Hugging Face stores a label as a number, and the names with the schema."""
    about = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = about.get("info", {}).get("features", {})
    return {
        column: kept_apart({str(number): name for number, name in enumerate(feature["names"])})
        for column, feature in features.items()
        if isinstance(feature, dict) and "names" in feature
    }


def _named(number: Any, names: dict[str, str]) -> Any:
    return None if number == _NO_LABEL else names.get(str(number), number)


def _packed(cell: Any, pack: Pack) -> Place:
    data = cell.get("bytes") if isinstance(cell, dict) else cell
    if not isinstance(data, bytes):
        return Place("", problem="its row holds no image")
    return Place("", problem=TOO_MANY_BYTES) if len(data) > MAX_FILE_BYTES else pack.add(data)
