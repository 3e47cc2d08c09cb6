"""From a source to Examples: list the images, decode them, split them, and write them."""

import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from pixelgate.components.artifacts.examples import DataSummary, SkippedImage
from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.artifacts.looks import Looks
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.splits import SPLITS, TEST, VALIDATION
from pixelgate.components.example_gen import checks
from pixelgate.components.example_gen.cache import DecodeCache
from pixelgate.components.example_gen.changes import changes_since_last_run
from pixelgate.components.example_gen.chunks import (
    Chunk,
    Outcome,
    decode_chunk,
    make_chunks,
    write_chunk,
)
from pixelgate.components.example_gen.findings import Images, examine
from pixelgate.components.example_gen.fingerprint import with_known_keys
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.recognition import known_ids, pictures_of, settled_splits
from pixelgate.components.example_gen.scenes import scenes_of
from pixelgate.components.example_gen.shape import choose_reading
from pixelgate.components.example_gen.sources.item import Item, Source
from pixelgate.components.example_gen.splits import Member, assign_splits, group_keys
from pixelgate.components.model.identity import data_fingerprint
from pixelgate.components.registry.ledger import Ledger

ForEach = Callable[[Callable[[Chunk], None], Sequence[Chunk]], None]
"""Calls a function on every chunk, in any order and in any process."""


def in_turn(work: Callable[[Chunk], None], chunks: Sequence[Chunk]) -> None:
    for chunk in chunks:
        work(chunk)


@dataclass
class Inventory:
    """The images of a source, decoded and split."""

    summary: DataSummary
    fault: str | None
    """Why a run cannot go on with this data."""
    reused: int
    """How many images were not decoded again."""
    chunks: list[Chunk]
    positions: list[int]
    """Where each of `images` stands among all that were listed."""
    images: Images
    looks: Looks

    @property
    def table(self) -> ImageTable:
        images = self.images
        return ImageTable(
            ids=np.array(images.ids),
            pictures=np.array(images.pictures),
            groups=np.array(group_keys(images.scenes, images.groups)),
            labels=np.array(images.labels, object),
            splits=np.array(images.splits, object),
            names=np.array(images.names, object),
        )


def ingest(
    source: Source,
    options: ImageOptions,
    *,
    data: str,
    examples_dir: Path,
    scratch: Path,
    cache_dir: Path | None = None,
    for_each: ForEach = in_turn,
    ledger: Ledger | None = None,
    root: str = "",
    store_dir: Path | None = None,
) -> Inventory:
    found = take_inventory(
        source,
        options,
        data,
        scratch,
        cache_dir,
        for_each,
        ledger,
        keep_pixels=True,
        store_dir=store_dir,
    )
    if found.fault:
        raise InputError(found.fault)
    if cache_dir:
        found.summary.changes = changes_since_last_run(found.images, cache_dir)
    found.summary.source, found.summary.root = _text(data), _text(root)
    write_examples(found, examples_dir, for_each)
    return found


def write_examples(found: Inventory, examples_dir: Path, for_each: ForEach = in_turn) -> None:
    """The inventory must have kept its pixels."""
    _hand_out_rows(found)
    for_each(partial(write_chunk, examples_dir=examples_dir), found.chunks)
    found.summary.write(examples_dir)
    in_record_order = np.argsort([SPLITS.index(s) for s in found.images.splits], kind="stable")
    found.table.take(in_record_order).write(examples_dir)
    found.looks.take(in_record_order).write(examples_dir)


def take_inventory(
    source: Source,
    options: ImageOptions,
    data: str,
    scratch: Path,
    cache_dir: Path | None = None,
    for_each: ForEach = in_turn,
    ledger: Ledger | None = None,
    keep_pixels: bool = False,
    store_dir: Path | None = None,
) -> Inventory:
    """Decodes and splits the images, and says what is wrong with them.

    With `keep_pixels` and a `store_dir` for embeddings, it also keeps crops and bursts together.
    """
    listing = source.read(scratch)
    items = listing.items
    labels = list(map(cache(_class_name), (item.label for item in items)))
    checks.require_classes(data, items, labels)
    places = [item.place for item in items]
    shape, pixel_range, about_reading = choose_reading(
        items, options, ledger.summary if ledger else None
    )
    decoded = None
    if cache_dir:
        decoded = DecodeCache(cache_dir, shape, options.cache_mb << 20, pixel_range)
    if cache_dir and decoded and not decoded.is_empty:
        places = list(with_known_keys(places, cache_dir))
    chunks = make_chunks(places, shape, pixel_range, scratch)
    for_each(partial(decode_chunk, cache=decoded, keep_pixels=keep_pixels), chunks)

    outcomes: dict[int, Outcome] = {chunk.start: chunk.load("outcome") for chunk in chunks}
    if decoded:
        decoded.keep_only(outcome.pack for outcome in outcomes.values())
    problems = {at + row: why for at, o in outcomes.items() for row, why in o.problems.items()}
    blank = [_text(items[at + row].name) for at, o in outcomes.items() for row in o.blank]
    ids = [image_id for outcome in outcomes.values() for image_id in outcome.ids]
    positions = [position for position in range(len(items)) if position not in problems]
    readable = np.array(positions, int)
    looks = Looks.joined(outcome.looks for outcome in outcomes.values()).take(readable)
    readable_ids = known_ids(np.array(ids)[readable], looks, ledger)
    readable_labels = [labels[at] for at in positions]
    scenes = pictures = pictures_of(readable_ids, looks, shape, ledger)
    # One chance likeness would join two of the user's groups, which say more anyway.
    if keep_pixels and store_dir and not any(item.group for item in items):
        scenes = scenes_of(pictures, readable_labels, looks, chunks, readable, store_dir)
    images = _split(
        [items[at] for at in positions],
        readable_labels,
        readable_ids.tolist(),
        pictures.tolist(),
        scenes.tolist(),
        settled_splits(ledger),
        options,
    )

    placed = _ids_by_split_and_class(images)
    counts = {split: {label: len(ids) for label, ids in placed[split].items()} for split in SPLITS}
    skipped = {_text(items[position].name): problems[position] for position in sorted(problems)}
    given_splits = {item.split for item in items}
    test_is_given = len(given_splits) > 1 and not given_splits.isdisjoint([TEST, VALIDATION])
    findings, flagged = examine(images, counts, blank, test_is_given)
    summary = DataSummary(
        fingerprint=data_fingerprint(shape, placed),
        shape=shape,
        pixel_range=pixel_range,
        counts=counts,
        test_is_given=test_is_given,
        layout=_text(listing.layout),
        skipped=[SkippedImage(name=name, reason=_text(why)) for name, why in skipped.items()],
        findings=[*map(_text, listing.findings), *about_reading, *findings],
        flagged=flagged,
    )
    fault = checks.find_fault(data, summary, labels, options)
    reused = sum(outcome.reused for outcome in outcomes.values())
    return Inventory(summary, fault, reused, chunks, positions, images, looks)


def _split(
    items: list[Item],
    labels: list[str],
    ids: list[int],
    pictures: list[int],
    scenes: list[int],
    settled: dict[int, str],
    options: ImageOptions,
) -> Images:
    groups, given = [item.group for item in items], [item.split for item in items]
    keys = group_keys(scenes, groups)
    members = map(Member, keys, labels, given, pictures, map(settled.get, pictures))
    splits = assign_splits(list(members), options)
    names = [_text(item.name) for item in items]
    return Images(names, labels, ids, pictures, scenes, splits, groups)


def _ids_by_split_and_class(images: Images) -> dict[str, dict[str, list[int]]]:
    placed: dict[str, dict[str, list[int]]] = {split: defaultdict(list) for split in SPLITS}
    for split, label, image_id in zip(images.splits, images.labels, images.ids, strict=True):
        placed[split][label].append(image_id)
    return {
        split: {label: sorted(classes[label]) for label in sorted(classes)}
        for split, classes in placed.items()
    }


def _hand_out_rows(found: Inventory) -> None:
    images, first = found.images, 0
    for chunk in found.chunks:
        last = bisect_left(found.positions, chunk.stop)
        rows: dict[str, list[tuple]] = {split: [] for split in SPLITS}
        columns = found.positions, images.ids, images.names, images.labels, images.splits
        for at, image_id, name, label, split in zip(*(c[first:last] for c in columns), strict=True):
            rows[split].append((at - chunk.start, image_id, name.encode(), label.encode()))
        for split in SPLITS:
            chunk.save(split, rows[split])
        first = last


def _class_name(label: str) -> str:
    """macOS spells an accent as two characters where other systems use one."""
    return unicodedata.normalize("NFC", _text(label))


def _text(name: str) -> str:
    """A file's name need not be valid text."""
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()
