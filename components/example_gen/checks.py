"""What the data must be for a run to make sense."""

from collections.abc import Sequence

from pixelgate.components.common.errors import InputError
from pixelgate.components.common.examples import TEST, TRAIN, SkippedImage
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources.item import Item
from pixelgate.components.example_gen.splits import Member


def require_classes(data: str, items: Sequence[Item]) -> None:
    classes = {item.label for item in items}
    if not classes:
        raise InputError(f"There are no images in {data}.")
    if len(classes) == 1:
        raise InputError(
            f"{data} has one class, {classes.pop()!r}; a classifier needs two or more."
        )
    for label in classes:
        if not label or "\n" in label or "\r" in label:
            raise InputError(f"{data} has the class {label!r}; a name must be one line of text.")


def require_readable(
    data: str,
    items: Sequence[Item],
    readable: Sequence[Member],
    skipped: Sequence[SkippedImage],
    options: ImageOptions,
) -> None:
    listing = "".join(f"\n  {image.name}: {image.reason}" for image in skipped[:10])
    if lost := {item.label for item in items} - {member.label for member in readable}:
        raise InputError(f"No image of the class {min(lost)!r} in {data} can be read.{listing}")
    if len(skipped) > options.max_skipped_share * len(items):
        raise InputError(
            f"{len(skipped):,} of the {len(items):,} images in {data} cannot be read, which is "
            f"more than images.max_skipped_share ({options.max_skipped_share:g}) allows.{listing}"
        )


def require_splits(data: str, counts: dict[str, dict[str, int]]) -> None:
    for split, classes in counts.items():
        if untrained := classes.keys() - counts[TRAIN].keys():
            raise InputError(
                f"The class {min(untrained)!r} in {data} has {split} images, but none to train on."
            )
    if not counts[TEST]:
        raise InputError(f"{data} has too few distinct images to keep any for testing.")
