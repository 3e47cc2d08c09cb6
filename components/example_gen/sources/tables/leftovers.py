"""Accounts for the files that name images but do not give their labels."""

import re
from pathlib import Path

from pixelgate.components.common.errors import InputError
from pixelgate.components.common.splits import TEST, TRAIN
from pixelgate.components.common.wording import count, listed
from pixelgate.components.example_gen.sources.doubts import (
    AmbiguousError,
    as_glob,
    excluding,
    setting,
)
from pixelgate.components.example_gen.sources.item import Item, Listing
from pixelgate.components.example_gen.sources.tables.discovery import (
    MODEL_OUTPUT,
    Found,
    is_named_as_labels,
)
from pixelgate.components.example_gen.sources.tables.grid import LABEL_NAMES
from pixelgate.components.example_gen.sources.tables.label_column import correspond, label_doubt
from pixelgate.components.example_gen.sources.tables.reading import OPAQUE_SUFFIXES
from pixelgate.components.example_gen.sources.tables.table import Table, combine, describe
from pixelgate.components.images.formats import MAX_FILE_BYTES, named_as_image, stand_in

_ABOUT_SPLITS = re.compile("(?i)split|fold|partition|setid")
_ABOUT_LABELS = re.compile("(?i)label|class|categor|target")
_OTHER_LABELS = re.compile(
    r"(?i)(labels|ground[ _-]?truth)(\.[ct]sv|\.json)?(\.(zip|7z|rar|h5|hdf5|pth?|rds|md|data))?$"
)
_HEAD_BYTES = 4096


def account_for(found: Found, listing: Listing, way_out: dict[str, str], by_folders: bool) -> None:
    """`way_out` is the setting that keeps the listing's labels, and what it means."""
    labels = {item.name: item.label for item in listing.items}
    is_settled = bool(found.tree.options.label_pattern)
    lists, dissenting, additions = [], [], []
    for table in found.tables:
        if table.images.isdisjoint(labels):
            if table.may_have_labels:
                additions.append(table)
        elif is_settled or _agrees(table, labels):
            lists.append(table)
        else:
            dissenting.append(table)
    _refuse_other_labels(dissenting, labels, way_out, listing)
    if by_folders and not is_settled:
        _refuse_a_list_for_each_class(lists, labels, way_out)
        _refuse_an_emptied_label_column(lists, way_out)
    _add_the_rest(additions, listing)
    _take_splits_and_groups(lists, listing)
    if not is_settled:
        _account_for_errors(found, listing, way_out, by_folders)


def glob_of(table: Table) -> str:
    return table.file if table.file.startswith("*.") else as_glob(table.file)


def _agrees(table: Table, labels: dict[str, str]) -> bool:
    """Whether whatever may be its label sorts the images as `labels` does."""
    rows = [pair for pair in zip(table.items, table.rows, strict=True) if pair[0].name in labels]
    readings = [
        {(labels[item.name], row.cells[column]) for item, row in rows}
        for column in table.columns.label.candidates
    ]
    marks_one_thing = table.file.startswith("*.") and len(table.classes) == 1
    if table.has_labels and not marks_one_thing:
        readings.append({(labels[item.name], item.label) for item, _ in rows if item.label})
    return all(map(correspond, readings))


def _refuse_other_labels(
    tables: list[Table], labels: dict[str, str], way_out: dict[str, str], listing: Listing
) -> None:
    named = set().union(*(table.images for table in tables)) & labels.keys()
    classes = listing.classes
    # Labelling may have only begun, in folders that were never meant as classes.
    has_begun = any(t.columns.label.is_named and t.classes.isdisjoint(classes) for t in tables)
    if 2 * len(named) <= len(labels) and not has_begun:
        listing.findings += [
            f"{table.name} is not used: it names only {count(len(table.images), 'image')}, and "
            f"its labels differ from those of {listing.layout.partition(' (')[0]}."
            for table in tables
        ]
        return
    table = tables[0]
    chosen = setting("labels", *dict.fromkeys(map(glob_of, tables)))
    if table.has_labels:
        item = next(i for i in table.items if i.label and labels.get(i.name, i.label) != i.label)
        readings = {chosen: f"If {item.name} is {item.label}, as it says"}
    else:
        doubt = label_doubt(table.columns.grid, table.columns.label.candidates)
        readings = {
            f"{chosen} {key}": f"If the label is its column {column}"
            for key, column in list(doubt.readings.items())[:5]
        }
    raise AmbiguousError(
        f"{table.columns.grid.name} names {len(named):,} of the images, and may give them other "
        f"labels than those of {listing.layout.partition(' (')[0]}.",
        readings | way_out,
    )


def _refuse_a_list_for_each_class(
    tables: list[Table], labels: dict[str, str], way_out: dict[str, str]
) -> None:
    """Such as cat.txt and dog.txt, which share out the images otherwise than their folders do."""
    lists = [t for t in tables if not t.may_have_labels and not _has_splits_or_groups(t)]
    pairs = [(table.name, image) for table in lists for image in table.images & labels.keys()]
    are_apart = len({image for _, image in pairs}) == len(pairs)
    if len(lists) < 2 or not are_apart or 2 * len(pairs) <= len(labels):
        return
    if len({(name, labels[image]) for name, image in pairs}) > len(lists):
        raise AmbiguousError(
            f"{listed([table.name for table in lists])} share out the images, and are not used. If "
            "they are splits, call them train and test. If they are classes, join them in one CSV.",
            way_out,
        )


def _refuse_an_emptied_label_column(tables: list[Table], way_out: dict[str, str]) -> None:
    for table in tables:
        grid = table.columns.grid
        called = grid.called(LABEL_NAMES, range(len(grid.header)))
        if called and not table.split and not any(any(grid.values(c)) for c in called):
            problem = f"The column {grid.header[called[0]]} of {grid.name} is empty."
            raise AmbiguousError(problem, way_out)


def _add_the_rest(tables: list[Table], listing: Listing) -> None:
    """Class folders may hold the training images, and a file label the others."""
    classes = listing.classes
    fitting = [table for table in tables if table.has_labels and table.classes <= classes]
    if {TRAIN, TEST} <= {item.split for item in listing.items}:  # The rest is something else.
        fitting = [table for table in fitting if any(item.split for item in table.items)]
    if fitting:
        rest = combine(fitting)
        listing.items += rest.items
        listing.tables |= rest.tables
        listing.layout += f" and {rest.layout}"
    listing.findings += [
        f"{table.name} is not used, since its labels or its split do not fit the other images."
        for table in tables
        if table not in fitting
    ]


def _has_splits_or_groups(table: Table) -> bool:
    return any(item.split or item.group for item in table.items)


def _take_splits_and_groups(tables: list[Table], listing: Listing) -> None:
    useful = [table for table in tables if _has_splits_or_groups(table)]
    items = {item.name: item for item in listing.items}
    said: dict[str, Table] = {}
    for table in useful:
        if table.fault:
            raise table.fault
        for row in table.items:
            if item := items.get(row.name):
                if row.split:
                    _refuse_another_split(item, row, table, said.get(row.name), listing)
                    said[row.name] = table
                items[row.name] = item._replace(
                    split=row.split or item.split, group=row.group or item.group
                )
    if useful:
        listing.items = [
            items[i.name]._replace(label=i.label, place=i.place) for i in listing.items
        ]
        listing.layout += f", with {describe(useful)}"
    for table in useful:
        missing = {item.name for item in table.items} - table.images
        listing.note_unused(missing, f"since {table.name} names them but they are not there")
    if tables and not any(item.group for item in listing.items):
        listing.findings += tables[0].columns.findings(tables[0].name)
    unused = [table.name for table in tables if table not in useful and not table.has_labels]
    if unused:
        listing.findings.append(f"Not used, for lack of a label, split or group: {listed(unused)}.")


def _refuse_another_split(
    item: Item, row: Item, table: Table, earlier: Table | None, listing: Listing
) -> None:
    """A list may take images out of `train/`, but not contradict anything else."""
    if item.split in (None, row.split) or (item.split == TRAIN and not earlier):
        return
    other = earlier.name if earlier else listing.layout.partition(" (")[0]
    rivals = [table, earlier] if earlier else [table]
    raise AmbiguousError(
        f"{table.columns.grid.name} puts {item.name} in {row.split}, but by {other} it is in "
        f"{item.split}. Name the lists to use in images.labels, or pass over one.",
        {excluding(t.file, t.options): f"To pass over {t.name}" for t in rivals},
    )


def _account_for_errors(
    found: Found, listing: Listing, way_out: dict[str, str], by_folders: bool
) -> None:
    """Going on without a labels file could put other classes in the place of those meant."""
    tree = found.tree
    unread = min(filter(_OTHER_LABELS.search, tree.contents.others), default=None)
    if unread and by_folders and not tree.options.labels:
        raise AmbiguousError(
            f"{tree.root}/{unread} is not read. If it holds labels, save it as CSV.", way_out
        )
    for name, error in found.errors.items():
        file = Path(name).name
        is_chosen = by_folders and found.tree.options.label_column and is_named_as_labels(name)
        if (
            is_chosen
            or found.seems_to_name_most(name)
            or (by_folders and _is_lost_labels(found, name))
        ):
            raise _with_a_way_out(error, way_out)
        if _ABOUT_SPLITS.search(file):
            listing.findings.append(f"The split in {name} is not used. {error}")
        elif is_named_as_labels(name) or file.lower().endswith((".xls", ".ods", ".numbers")):
            listing.findings.append(f"Not used: {error}")


def _is_lost_labels(found: Found, name: str) -> bool:
    """A file that is called labels, or has a label column, and has a row for most images."""
    contents, file = found.tree.contents, Path(name).name.lower()
    is_named = "label" in file
    is_csv = file.endswith((".csv", ".tsv")) and not MODEL_OUTPUT.search(file)
    if not (is_named or is_csv) or name not in contents.data_files:
        return False
    if file.endswith((*OPAQUE_SUFFIXES, ".xlsx", ".parquet")):
        return True
    try:
        with contents.data_files[name].open("rb") as opened:
            data = opened.read(MAX_FILE_BYTES).replace(b"\0", b"")
    except OSError:
        return is_named
    head = data[:_HEAD_BYTES].decode("latin-1")
    if is_named and (stand_in(data) or any(map(named_as_image, re.findall(r"\.\w+", head)))):
        return True
    lines = data.strip().splitlines()
    if is_named and len(lines) <= (1 if is_csv else 0):
        return True  # As a failed export leaves it, with a header at most.
    if is_named and len(lines) == len(contents.images) > 2 * len(set(lines)):
        return True  # A label on each line, in an order that only its author knows.
    has_labels = is_named or bool(_ABOUT_LABELS.search(head.partition("\n")[0]))
    return is_csv and has_labels and 2 * (data.count(b"\n") - 1) > len(contents.images)


def _with_a_way_out(error: InputError, way_out: dict[str, str]) -> AmbiguousError:
    if isinstance(error, AmbiguousError):
        return AmbiguousError(error.problem, error.readings | way_out)
    return AmbiguousError(str(error), way_out)
