"""What was added, removed and relabelled. It goes by content, so a renamed file is no change."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from pixelgate.components.common.files import replacing
from pixelgate.components.common.wording import count, listed
from pixelgate.components.example_gen.findings import Images

_FILE = "images.json"

Labelled = Iterable[tuple[int, str]]


def changes_since_last_run(images: Images, cache_dir: Path) -> list[str]:
    """Also records `images`, for the next run to compare with."""
    try:
        before = list(zip(*json.loads((cache_dir / _FILE).read_bytes()), strict=True))
    except (OSError, ValueError):
        before = []
    with replacing(cache_dir / _FILE) as file:
        file.write(json.dumps([images.ids, images.labels]).encode())
    return describe(before, zip(images.ids, images.labels, strict=True)) if before else []


def describe(before: Labelled, after: Labelled) -> list[str]:
    old, new = Counter(before), Counter(after)
    gone = defaultdict(list)
    for image_id, label in (old - new).elements():
        gone[image_id].append(label)
    added, relabelled = Counter[str](), Counter[str]()
    for image_id, label in (new - old).elements():
        if gone.get(image_id):
            relabelled[f"{gone[image_id].pop()} to {label}"] += 1
        else:
            added[label] += 1
    removed = Counter(label for labels in gone.values() for label in labels)
    return [
        f"{verb} {count(found.total(), 'image')}: "
        f"{listed([f'{name} ({number:,})' for name, number in found.most_common()])}."
        for verb, found in [("Added", added), ("Removed", removed), ("Relabelled", relabelled)]
        if found
    ]
