"""Writes the picks for a person to label: as class folders, or as tasks for Label Studio."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePath
from urllib.parse import quote
from xml.etree import ElementTree

from pixelgate.components.common.digests import bytes_digest
from pixelgate.components.common.progress import log
from pixelgate.components.images.files import Read
from pixelgate.components.images.formats import named_as_image
from pixelgate.components.images.transcode import transcode
from pixelgate.components.serving.requested import suffix_of
from pixelgate.components.serving.triage.result import Pick

_LONGEST_STEM = 50  # In four bytes each, these leave a file's name under 255.
_NOTICE = """\
These images are model-labelled. Version {version} of {model} chose their folders, and they were
picked because it is unsure of them, so many are wrong. Look at each one, move or delete it, and
only then add them to the training data.
"""


def write_folders(
    folder: Path, picks: Sequence[Pick], images: Iterable[Read], model: str, version: int
) -> None:
    """`images` are those that were triaged, read anew."""
    _write(folder / "MODEL-LABELLED.txt", _NOTICE.format(model=model, version=version).encode())
    for pick, file in _files(picks, images):
        suffix = PurePath(pick.path).suffix if named_as_image(pick.path) else suffix_of(file)
        _write(folder / _folder_name(pick.label) / f"{_stem(pick)}{suffix}", file)


def write_label_studio(
    folder: Path,
    picks: Sequence[Pick],
    images: Iterable[Read],
    model: str,
    version: int,
    classes: Sequence[str],
) -> None:
    """The labels are predictions, which Label Studio keeps apart from people's annotations."""
    names = {}
    for pick, original in _files(picks, images):
        file = transcode(original)  # A browser has to show it.
        names[pick.digest] = f"images/{_stem(pick)}{suffix_of(file)}"
        _write(folder / names[pick.digest], file)
    author = f"model-labelled by {model} version {version}"
    tasks = [_task(pick, names[pick.digest], author) for pick in picks if pick.digest in names]
    _write(folder / "tasks.json", json.dumps(tasks, indent=1).encode())
    _write(folder / "labeling-config.xml", _labeling_config(classes))


def _files(picks: Sequence[Pick], images: Iterable[Read]) -> Iterator[tuple[Pick, bytes]]:
    waiting = {(pick.path, pick.digest): pick for pick in picks}
    paths = {pick.path for pick in picks}
    for path, file in images:
        if path in paths and isinstance(file, bytes) and (path, bytes_digest(file)) in waiting:
            yield waiting.pop((path, bytes_digest(file))), file
    for path, _ in waiting:
        log.warning("%s was picked, but has changed or gone since, and is left out.", path)


def _task(pick: Pick, name: str, author: str) -> dict[str, object]:
    choice = {"from_name": "label", "to_name": "image", "type": "choices"}
    result = [choice | {"value": {"choices": [pick.label]}}]
    return {
        "data": {"image": f"/data/local-files/?d={quote(name)}"},
        "meta": {"source": pick.path, "unfamiliar": pick.unfamiliar},
        "predictions": [{"model_version": author, "score": pick.confidence, "result": result}],
    }


def _labeling_config(classes: Sequence[str]) -> bytes:
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Image", name="image", value="$image")
    choices = ElementTree.SubElement(view, "Choices", name="label", toName="image")
    for name in classes:
        ElementTree.SubElement(choices, "Choice", value=name)
    ElementTree.indent(view)
    return ElementTree.tostring(view, "utf-8")


def _stem(pick: Pick) -> str:
    """With the digest, no file takes the place of another: here, or later among the data."""
    stem = re.sub(r"[^\w -]", "_", PurePath(pick.path).stem)[:_LONGEST_STEM]
    return f"{stem}-{pick.digest[:8]}"


def _folder_name(label: str) -> str:
    """A class from a table of labels may be called `a/b`, or `..`."""
    return re.sub(r"^\.|[/\0]", lambda match: f"%{ord(match[0]):02X}", label)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
