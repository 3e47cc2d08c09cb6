"""From images to a Triage."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from pixelgate.components.artifacts.looks import Looks
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.wording import listed
from pixelgate.components.images.files import Read
from pixelgate.components.model.baseline import CONFIDENCE, DISTANCE, Baseline
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.registry.versions import Version
from pixelgate.components.serving.triage.copies import sort_out_copies
from pixelgate.components.serving.triage.drift import find_drift
from pixelgate.components.serving.triage.picks import choose_picks
from pixelgate.components.serving.triage.result import Pick, Triage
from pixelgate.components.serving.triage.survey import Survey, take_survey


def triage(
    version: Version,
    images: Iterable[Read],
    labelled_dirs: Sequence[Path],
    picks: int,
    total: int | None = None,
) -> Triage:
    """`labelled_dirs` are laid out as Examples. No copy of an image in them is picked."""
    if Baseline.read(version.path) is None:
        raise InputError(
            f"Version {version.number} holds no baseline to compare images with, since an older "
            "pixelgate made it. The next version that `pixelgate run` publishes will."
        )
    labelled = [Looks.read(folder) for folder in labelled_dirs]
    return assess(version, take_survey(version.path, images, total), labelled, picks)


def assess(version: Version, survey: Survey, labelled: Sequence[Looks], picks: int) -> Triage:
    info, baseline = ModelInfo.read(version.path), Baseline.read(version.path)
    assert baseline
    seen = survey.sightings
    if not seen:
        causes = listed([f"{path}: {cause}" for path, cause in survey.skipped])
        raise InputError(f"There is no image to triage. {causes}".strip())
    answers = np.array([each.answer for each in seen])
    measures = {name: np.array([each.measures[name] for each in seen]) for name in seen[0].measures}
    unfamiliar = measures[DISTANCE] > baseline.threshold

    hashes, thumbnails = [each.pixel_hash for each in seen], [each.thumbnail for each in seen]
    looks = Looks(np.array(hashes), np.stack(thumbnails))
    is_first, is_labelled = sort_out_copies(looks, labelled, info.shape)
    distinct = {name: values[is_first] for name, values in measures.items()}
    changes = find_drift(baseline, info.classes, answers[is_first], distinct)

    new = np.flatnonzero(is_first & ~is_labelled)
    embeddings = np.array([seen[row].embedding for row in new])
    doubts = np.array([seen[row].doubt for row in new])
    shares = np.bincount(answers, minlength=len(info.classes)) / len(seen)
    return Triage(
        version=version.number,
        images=len(seen),
        drifted=bool(changes),
        changes=dict(changes),
        unfamiliar_share=unfamiliar.mean(),
        mean_confidence=measures[CONFIDENCE].mean(),
        class_shares=dict(zip(info.classes, shares, strict=True)),
        copies=np.count_nonzero(~is_first),
        already_labelled=np.count_nonzero(is_labelled),
        picks=[
            Pick(
                path=seen[row].path,
                label=info.classes[answers[row]],
                confidence=round(measures[CONFIDENCE][row], 7),
                unfamiliar=bool(unfamiliar[row]),
                digest=seen[row].digest,
            )
            for row in new[choose_picks(embeddings, doubts, picks)]
        ],
        skipped=dict(survey.skipped),
    )
