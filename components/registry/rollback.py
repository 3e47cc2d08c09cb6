"""Rolls back by publishing an earlier model again, under the next number.

TensorFlow Serving loads the highest number before it lets go of the one it has, so this needs
no restart and no change to its configuration, and loses no request.
"""

import os
from pathlib import Path

from pixelgate.components.common.errors import InputError
from pixelgate.components.registry.publish import publish, serving_lock
from pixelgate.components.registry.versions import (
    Version,
    Withdrawn,
    list_versions,
    releases,
    standing_versions,
    withdrawn_models,
)


def roll_back(serving_dir: Path, number: int | None = None) -> tuple[Version, Version]:
    """Serves the model of version `number`; by default, the last one not rolled back before.

    Returns that version, and its copy.
    """
    if not os.access(serving_dir, os.W_OK):
        raise InputError(f"Cannot write to {serving_dir}. What is served has not changed.")
    with serving_lock(serving_dir):
        published, served = releases(serving_dir), list_versions(serving_dir)[-1]
        choices = ", ".join(str(other.number) for other in reversed(published) if other != served)
        choices = f"The other versions are {choices}." if choices else "No other version is kept."
        if number is None:
            earlier = (other for other in standing_versions(serving_dir).values() if other < served)
            target = next(earlier, None)
            problem = f"There is no version before {served.number} to go back to."
        else:
            target = next((other for other in published if other.number == number), None)
            problem = f"There is no version {number} in {serving_dir}."
        if target is None:
            raise InputError(f"{problem} {choices}")
        if not target.is_intact():
            raise InputError(
                f"Version {target.number} has changed since it was published. {choices}"
            )

        release = published[target]
        if served in published and published[served].files == release.files and served.is_intact():
            raise InputError(f"The model of version {target.number} is served already.")
        # By when each model first came out, so that undoing a rollback withdraws no older model.
        debut = {other: each.restores or other.number for other, each in published.items()}
        later = {
            each.model_id: Withdrawn.of(other.path, debut[other])
            for other, each in published.items()
            if debut[other] > debut[target]
        }
        return target, publish(
            target.path,
            release.files,
            serving_dir,
            anchor=release.anchor,
            withdrawn=later | withdrawn_models(serving_dir),
            restores=debut[target],
        )
