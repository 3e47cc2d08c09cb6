"""Finds the masks and thumbnails that lie beside photos, and are no examples of their own."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pixelgate.components.example_gen.sources.item import Place, read_places
from pixelgate.components.images.formats import UnreadableImageError
from pixelgate.components.images.transcode import open_image

_WORDS = (
    r"masks?|trimaps?|seg|segs|segmentations?(?:class|object)?|gt|ground[ _-]?truth|annotations?"
    r"|labels?|thumbs?|thumbnails?|depth|superpixels|overlays?"
)
_MASK_FOLDER = re.compile(rf"(?i)(?:^|[ _.-])(?:{_WORDS})$")
_AS_A_SUFFIX = re.compile(rf"(?i)[ _.-](?:{_WORDS})(?:[ _-]?\d+)?$")
_AS_A_PREFIX = re.compile(rf"(?i)(?:{_WORDS})[ _.-](.+)")
_PHOTO_FOLDER = re.compile(r"(?i)(?:^|[ _.-])(?:(?:jpeg)?images?|imgs?|photos|jpg|input)$")
_A_MASK_WORD = re.compile(rf"(?i)(?<![a-z])(?:{_WORDS})(?![a-z])")
_PHOTO_WORD = re.compile("(?i)image|img|photo|rgb|sat|input|frame|jpe?g")
_FIRST_WORD = re.compile(r"([A-Za-z]+)[ _.-]")
_LAST_WORD = re.compile(r"(?:[ _.-]|(?<=\d))([A-Za-z]+)$")
_LOSSLESS = (".png", ".bmp", ".gif", ".tif", ".tiff")
_MOST_COLOURS = 32
_SAMPLE = 8

Stems = dict[str, set[str]]
"""The images' names without their extensions, by folder."""


def asks_for_masks(include: Sequence[str]) -> bool:
    return any(map(_A_MASK_WORD.search, include))


def is_named_as_masks(folder: str) -> bool:
    return bool(re.fullmatch(_WORDS, folder.lower()))


def may_be_a_mask(name: str) -> bool:
    """By its path alone."""
    folder, stem = _folder_and_stem(name)
    return bool(_above(_MASK_FOLDER, folder) or _without_suffix(stem))


def find_masks(images: dict[str, Place]) -> list[str]:
    """A mask has its photo's name, and shows what it is by a word more, its folder or its pixels.

    A name alone is not enough: `mask/` beside `no_mask/` is a class.
    """
    stems: Stems = defaultdict(set)
    for folder, stem in map(_folder_and_stem, images):
        stems[folder].add(stem)
    named = {*_by_suffix(stems), *_by_prefix(stems), *_by_folder(stems)}
    masks = [name for name in images if _folder_and_stem(name) in named] if named else []
    return list(dict.fromkeys([*masks, *_by_pixels(images)]))


def _folder_and_stem(name: str) -> tuple[str, str]:
    folder, _, file = name.rpartition("/")
    return folder, file.rpartition(".")[0]


def _by_suffix(stems: Stems) -> Iterator[tuple[str, str]]:
    """`1_mask.png` beside `1.png`."""
    for folder, beside in stems.items():
        yield from ((folder, stem) for stem in beside if _without_suffix(stem) in beside)


def _by_prefix(stems: Stems) -> Iterator[tuple[str, str]]:
    """`mask_1.jpg` beside `1.jpg`."""
    for folder, beside in stems.items():
        for stem in beside:
            if (prefixed := _AS_A_PREFIX.fullmatch(stem)) and prefixed[1] in beside:
                yield folder, stem


def _by_folder(stems: Stems) -> Iterator[tuple[str, str]]:
    """`masks/1.png`, where `1.jpg` is in the folder above, or below an `images/` beside it."""
    masks = [(folder, above) for folder in stems for above in _above(_MASK_FOLDER, folder)]
    if not masks:
        return
    photos = defaultdict(set, {folder: set(own) for folder, own in stems.items()})
    for folder in stems:
        for above in _above(_PHOTO_FOLDER, folder):
            photos[above] |= stems[folder]
    for folder, above in masks:
        for stem in stems[folder]:
            if stem in photos[above] or _without_suffix(stem) in photos[above]:
                yield folder, stem


def _above(pattern: re.Pattern, folder: str) -> list[str]:
    """The parent of each folder in this path whose name fits the pattern."""
    parts = folder.split("/")
    return ["/".join(parts[:depth]) for depth, part in enumerate(parts) if pattern.search(part)]


def _without_suffix(stem: str) -> str | None:
    suffix = _AS_A_SUFFIX.search(stem)
    return stem[: suffix.start()] if suffix else None


def _by_pixels(images: dict[str, Place]) -> Iterator[str]:
    """Files whose names tie them to others are masks if they have few colours, and those many."""
    for pairs in _twins(images).values():
        sample = list(pairs.items())[:: len(pairs) // _SAMPLE + 1]
        masks = read_places(images[mask] for mask, _ in sample)
        photos = read_places(images[photo] for _, photo in sample)
        is_beside_a_jpeg = all(_is_its_jpeg(*pair) for pair in sample)
        if all(map(_has_few_colours, masks)) and (
            is_beside_a_jpeg or not any(map(_has_few_colours, photos))
        ):
            yield from pairs


def _twins(images: dict[str, Place]) -> dict[tuple[str, str], dict[str, str]]:
    """The photo that each lossless file may belong to, by what sets the two names apart."""
    lossless = {name for name in images if name.lower().endswith(_LOSSLESS)}
    if not lossless:
        return {}
    folders = {name.rpartition("/")[0] for name in images}
    apart = {folder for folder in folders if _A_MASK_WORD.search(folder)}
    photos: dict[tuple[str | None, str], str] = {}  # By folder and stem. None is any folder.
    suspects: list[tuple[str, str, tuple[str | None, str]]] = []
    for name in sorted(images, key=lambda name: name.lower().endswith(".png")):
        folder, stem = _folder_and_stem(name)
        if (photo := photos.setdefault((folder, stem), name)) != name:
            suspects.append((name, "", _folder_and_stem(photo)))
        if folder in apart:
            suspects.append((name, folder, (None, stem)))
        elif apart:
            photos.setdefault((None, stem), name)
        for word, rest in _without_a_word(stem):
            suspects.append((name, word, (folder, rest)))
            if _PHOTO_WORD.fullmatch(word):
                photos.setdefault((folder, rest), name)
    twins: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for name, difference, key in suspects:
        if name in lossless and photos.get(key, name) != name:
            twins[difference, name.rpartition(".")[2]][name] = photos[key]
    return twins


def _without_a_word(stem: str) -> Iterator[tuple[str, str]]:
    """Its first and its last word, each with what remains."""
    if first := _FIRST_WORD.match(stem):
        yield first[1], stem[first.end() :]
    if last := stem[-1:].isalpha() and _LAST_WORD.search(stem):
        yield last[1], stem[: last.start()]


def _is_its_jpeg(mask: str, photo: str) -> bool:
    return photo.lower() in (f"{mask.lower()[:-4]}.jpg", f"{mask.lower()[:-4]}.jpeg")


def _has_few_colours(data: bytes | UnreadableImageError) -> bool:
    try:
        return isinstance(data, bytes) and bool(open_image(data).getcolors(_MOST_COLOURS))
    except Exception:  # Whatever is wrong with an image, decoding reports it.
        return False
