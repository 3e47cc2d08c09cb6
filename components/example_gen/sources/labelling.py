"""Decides what labels the images of a folder or an archive: their paths, or files that name them.

Every file that names most of the images is used, agrees with what is used, or stops the run.
"""

import re
from pathlib import Path

from pixelgate.components.common.errors import InputError
from pixelgate.components.common.splits import TRAIN, VALIDATION
from pixelgate.components.common.wording import count, listed
from pixelgate.components.example_gen.options import FOLDERS
from pixelgate.components.example_gen.sources import paths
from pixelgate.components.example_gen.sources.doubts import (
    BY_FOLDERS,
    AmbiguousError,
    setting,
)
from pixelgate.components.example_gen.sources.item import Listing
from pixelgate.components.example_gen.sources.tables import leftovers
from pixelgate.components.example_gen.sources.tables.discovery import (
    MODEL_OUTPUT,
    Found,
    find_tables,
    is_named_as_labels,
)
from pixelgate.components.example_gen.sources.tables.row_numbers import refuse_numbers_of_rows
from pixelgate.components.example_gen.sources.tables.table import Table, combine
from pixelgate.components.example_gen.sources.tree import Tree

_TRUTH = re.compile("(?i)label|truth")
_MOSTLY_LABELS = (".csv", ".tsv", ".jsonl", ".xlsx", ".parquet")


def label_images(tree: Tree) -> Listing:
    options = tree.options
    found = Found(tree) if options.labels == (FOLDERS,) else find_tables(tree)
    _require_the_chosen(found)
    failure = None
    try:
        by_paths = paths.read(tree)
    except InputError as error:
        if options.label_pattern:
            raise
        by_paths, failure = Listing(""), error
    has_classes = len(by_paths.classes) > 1
    outputs = []
    if not options.labels:
        outputs = [table for table in found.tables if _is_a_models_output(table, by_paths)]
        found.tables = [table for table in found.tables if table not in outputs]
        _drop_the_sum_of_train_and_val(found)

    if options.label_pattern:
        used = []
    elif has_classes:
        used = _over_folders(found.tables, by_paths)
    else:
        used = _without_folders(found.tables)
    if used:
        refuse_numbers_of_rows(used, lambda: found.tables)
        listing = combine(used)
        refuse_rivals(used, tree.root)
        if has_classes:
            _note_disagreement(listing, by_paths)
        way_out = {_only(used): f"To use only {listed([table.name for table in used])}"}
    else:
        if not has_classes:
            _explain_the_lack_of_classes(found, failure, outputs)
        listing = by_paths
        way_out = {BY_FOLDERS: f"If the classes are the folders {listed(sorted(listing.classes))}"}

    found.tables = [table for table in found.tables if table not in used]
    leftovers.account_for(found, listing, way_out, by_folders=not used)
    why = "since no labels file names them" if used else "for lack of a class folder or name"
    listing.note_unused(tree.contents.images.keys() - {item.name for item in listing.items}, why)
    return listing


def _require_the_chosen(found: Found) -> None:
    chosen = found.tree.options.labels
    if chosen and chosen != (FOLDERS,):
        for error in found.errors.values():
            raise error
        if not found.tables:
            raise InputError(f"No file in {found.tree.root} fits images.labels: {listed(chosen)}.")


def _is_a_models_output(table: Table, by_paths: Listing) -> bool:
    """By its name, unless it has classes of its own for the images in class folders."""
    if not MODEL_OUTPUT.search(Path(table.file).name):
        return False
    in_folders = table.images & {item.name for item in by_paths.items}
    columns = map(table.columns.grid.values, table.columns.label.candidates)
    words = [values for values in columns if all(value[:1].isalpha() for value in values)]
    is_news = any(len(c) > 1 and c.isdisjoint(by_paths.classes) for c in [table.classes, *words])
    return not (is_news and 2 * len(in_folders) > len(by_paths.items))


def _drop_the_sum_of_train_and_val(found: Found) -> None:
    parts = [table for table in found.tables if "trainval" not in table.name.lower()]
    if {TRAIN, VALIDATION} <= {table.split for table in parts}:
        found.tables = parts


def _over_folders(tables: list[Table], by_folders: Listing) -> list[Table]:
    """The tables that overrule class folders: they cover most images, and are meant as labels."""

    def is_meant(table: Table) -> bool:
        if table.options.labels:
            return table.may_have_labels
        if MODEL_OUTPUT.search(Path(table.file).name) or not table.has_labels:
            return False
        has_other_classes = table.classes.isdisjoint(by_folders.classes)
        is_labels = table.columns.label.is_named or "label" in table.name.lower()
        return is_labels and (is_named_as_labels(table.name) or has_other_classes)

    meant = list(filter(is_meant, tables))
    in_folders = {item.name for item in by_folders.items}
    covered = sum(len(table.images & in_folders) for table in meant)
    is_chosen = covered > 0 and bool(meant[0].options.labels)
    return meant if is_chosen or 2 * covered > len(in_folders) else []


def _without_folders(tables: list[Table]) -> list[Table]:
    """Where some columns are called labels, files of other names hold something else."""
    tables = [table for table in tables if table.may_have_labels]
    if any(table.columns.label.is_named for table in tables):
        tables = [
            table
            for table in tables
            if table.columns.label.is_named or (table.has_labels and is_named_as_labels(table.name))
        ]
    elif truths := [t for t in tables if t.has_labels and _TRUTH.search(Path(t.file).name)]:
        tables = [table for table in tables if table in truths or table.has_labels]
    sidecars = [table for table in tables if table.file == "*.cls"]
    return sidecars or tables


def _explain_the_lack_of_classes(
    found: Found, failure: InputError | None, outputs: list[Table]
) -> None:
    """A labels file that could not be read is the likelier cause."""
    for name in sorted(found.errors, key=is_named_as_labels, reverse=True):
        is_a_table = name.lower().endswith(_MOSTLY_LABELS)
        is_likely = is_a_table and not isinstance(failure, AmbiguousError)
        if is_likely or is_named_as_labels(name) or found.seems_to_name_most(name):
            raise found.errors[name]
    if not found.tree.contents.images:
        raise found.tree.lack_of_images()
    if failure is None:
        return
    others = [table.name for table in found.tables] + list(found.errors)
    note = f" No labels were found in {listed(others)}." if others else ""
    note += "".join(f" {error}" for error in list(found.errors.values())[:1])
    readings = {
        _only([table]): f"If {table.name} holds labels, and not a model's answers"
        for table in outputs
        if len(table.classes) > 1
    }
    if isinstance(failure, AmbiguousError):
        raise AmbiguousError(failure.problem + note, failure.readings | readings)
    if readings:
        raise AmbiguousError(f"{failure}{note}", readings)
    raise InputError(f"{failure}{note}")


def refuse_rivals(tables: list[Table], root: Path) -> None:
    """Files for different splits may share an image. Others would be two versions of the truth."""
    seen: dict[str, list[Table]] = {}
    for table in tables:
        for image in sorted(table.images) if len(tables) > 1 else ():
            for other in seen.setdefault(image, []):
                if _are_of_one_split(table, other):
                    raise AmbiguousError(
                        f"In {root}, both {other.name} and {table.name} label {image}.",
                        {_only(_beside(t, tables)): f"To use {t.name}" for t in (other, table)},
                    )
            seen[image].append(table)


def _note_disagreement(listing: Listing, by_folders: Listing) -> None:
    """Someone may have moved an image to another class folder, and believe it relabelled."""
    folder_of = {item.name: item.label for item in by_folders.items}
    moved = [i for i in listing.items if i.label and folder_of.get(i.name, i.label) != i.label]
    if moved and not listing.classes.isdisjoint(by_folders.classes):
        listing.findings.append(
            f"The labels file overrules the folder of {count(len(moved), 'image')}: "
            f"{moved[0].name} is read as {moved[0].label}. To go by the folders: {BY_FOLDERS}"
        )


def _are_of_one_split(first: Table, second: Table) -> bool:
    return first.split == second.split or None in (first.split, second.split)


def _beside(kept: Table, tables: list[Table]) -> list[Table]:
    """`kept`, and the tables that are no rivals of it."""
    return [
        table
        for table in tables
        if table is kept
        or table.images.isdisjoint(kept.images)
        or not _are_of_one_split(table, kept)
    ]


def _only(tables: list[Table]) -> str:
    return setting("labels", *dict.fromkeys(leftovers.glob_of(table) for table in tables))
