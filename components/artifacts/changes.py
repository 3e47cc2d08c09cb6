"""What was added, removed and relabelled. It goes by content, so a renamed file is no change."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from pixelgate.components.common.wording import count, listed

Labelled = Iterable[tuple[int, str]]
"""Each image's id and label."""


def describe_changes(before: Labelled, after: Labelled) -> list[str]:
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
