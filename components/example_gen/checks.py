"""What the data must be for a run to make sense."""

from collections.abc import Sequence

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.splits import SPLITS, TEST, TRAIN
from pixelgate.components.example_gen.findings import TEST_IN_TRAIN
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources.doubts import setting
from pixelgate.components.example_gen.sources.item import Item


def require_classes(data: str, items: Sequence[Item], labels: Sequence[str]) -> None:
    classes = set(labels)
    if "" in classes and all(item.place.problem for item in items if not item.label):
        classes.remove("")  # Rows without a label, which get skipped.
    if not items:
        raise InputError(f"There are no images in {data}.")
    if len(classes) < 2:
        held = f"one class, {classes.pop()!r}" if classes else "no labels"
        raise InputError(f"{data} has {held}; a classifier needs two classes or more.")
    for label in classes:
        if not label or "\n" in label or "\r" in label or "\0" in label:
            raise InputError(f"{data} has the class {label!r}; a name must be one line of text.")


def find_fault(
    data: str, summary: DataSummary, listed_labels: Sequence[str], options: ImageOptions
) -> str | None:
    counts, skipped = summary.counts, summary.skipped
    listing = "".join(f"\n  {image.name}: {image.reason}" for image in skipped[:10])
    total = len(skipped) + sum(map(summary.size, SPLITS))
    if lost := set(listed_labels).difference([""], *counts.values()):
        return f"No image of the class {min(lost)!r} in {data} can be read.{listing}"
    if len(skipped) > options.max_skipped_share * total:
        share = (100 * len(skipped) // total + 1) / 100
        return (
            f"{len(skipped):,} of the {total:,} images in {data} cannot be read, which is "
            f"more than images.max_skipped_share ({options.max_skipped_share:g}) allows. "
            f"To go on without them: {setting('max_skipped_share', f'{share:g}')}{listing}"
        )
    for split, classes in counts.items():
        if untrained := classes.keys() - counts[TRAIN].keys():
            return (
                f"The class {min(untrained)!r} in {data} has {split} images, but none to train on."
            )
    if not counts[TEST]:
        return f"{data} has too few distinct images or groups to keep any for testing."
    if len(summary.flagged[TEST_IN_TRAIN]) == summary.size(TEST):
        return f"Every test image in {data} is also a training image, so none can be scored."
    return None
