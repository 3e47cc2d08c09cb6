"""What triage says of ordinary, spoilt and foreign images.

python -m benchmarks.drift WORKDIR UNSEEN_FOLDER [FOREIGN_FOLDER ...]
"""

import argparse
import io
import random
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

from pixelgate.components.images.files import Read, read_images
from pixelgate.components.registry.versions import served_version
from pixelgate.components.serving.triage.assessment import assess
from pixelgate.components.serving.triage.result import Triage
from pixelgate.components.serving.triage.survey import Survey, take_survey
from pixelgate.pipeline.workdir.layout import Workdir

SAMPLE, SAMPLES = 200, 20

Spoil = Callable[[Image.Image], Image.Image]


def blurred(image: Image.Image) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(max(0.7, image.width / 200)))


def darkened(image: Image.Image) -> Image.Image:
    return ImageEnhance.Brightness(image).enhance(0.7)


def spoilt(images: list[Read], spoil: Spoil) -> Iterator[Read]:
    for path, file in images:
        original, result = Image.open(io.BytesIO(file)), io.BytesIO()
        spoil(original).save(result, original.format, quality=95)
        yield path, result.getvalue()


def show(title: str, found: list[Triage]) -> None:
    unfamiliar = np.mean([each.unfamiliar_share for each in found])
    drifted = f"{sum(each.drifted for each in found)} of {len(found)}"
    changes = ", ".join(sorted({kind for each in found for kind in each.changes}))
    print(f"| {title} | {found[0].images:,} | {unfamiliar:.1%} | {drifted} | {changes} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workdir", type=Path)
    parser.add_argument("unseen", type=Path, help="of the model's own kind, but not in its data")
    parser.add_argument("foreign", type=Path, nargs="*")
    arguments = parser.parse_args()
    version, chance = served_version(Workdir.published(arguments.workdir).serving), random.Random(0)

    def judge(survey: Survey) -> Triage:
        return assess(version, survey, labelled=[], picks=0)

    print("| Images | Count | Unfamiliar | Drifted | How |\n|---|--:|--:|--:|---|")
    unseen = list(read_images([arguments.unseen]))
    whole = take_survey(version.path, unseen)
    show("Unseen", [judge(whole)])
    samples = [Survey(chance.sample(whole.sightings, SAMPLE)) for _ in range(SAMPLES)]
    show("Samples of those", [judge(sample) for sample in samples])
    for spoil in blurred, darkened:
        images = spoilt(chance.sample(unseen, SAMPLE), spoil)
        show(spoil.__name__.capitalize(), [judge(take_survey(version.path, images))])
    for folder in arguments.foreign:
        show(folder.name, [judge(take_survey(version.path, read_images([folder])))])


if __name__ == "__main__":
    main()
