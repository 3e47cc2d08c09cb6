"""A scheduled run with everything to do: new images, a new version, and an old one to delete."""

import json
import random
import shutil
from functools import partial

from pixelgate import Client
from pixelgate.components.model.signatures import exported_weights
from pixelgate.components.registry.versions import file_digests, list_versions
from pixelgate.pipeline.workdir.layout import Workdir
from tests.example_gen.files import write
from tests.faults.commands import pixelgate
from tests.faults.moments import Moment, counting
from tests.support import CLASSES, QUICK, digits, encode

SETTINGS = (
    *QUICK,
    *("model.name=mlp", "train.learning_rate=0.01", "train.checkpoint_steps=10", "gate.margin=20%"),
    *("retention.versions=2", "retention.runs=1", "retention.artifacts=1"),
)


def run(data, workdir, *settings, **options):
    flags = [f"--set={setting}" for setting in (*SETTINGS, *settings)]
    return pixelgate("run", "--data", data, "--workdir", workdir, *flags, **options)


def grow(data, per_class):
    """Adds digits to `data`, and leaves those that it has."""
    for row, (image, label) in enumerate(zip(*digits(len(CLASSES), per_class), strict=True)):
        path = data / CLASSES[label] / f"{row % per_class:04d}.png"
        if not path.exists():
            write(data, {path: encode(image)})


class Night:
    """Versions 1 and 2 are published, and `run` makes version 3."""

    def __init__(self, root):
        self.root, self.data = root, root / "data"
        self.workdir, self._evening = Workdir(root / "work", "classifier"), root / "evening"
        self.run = partial(run, self.data, self.workdir.root)
        self.rollback = partial(pixelgate, "rollback", 1, "--workdir", self.workdir.root)
        for images in (40, 50):
            grow(self.data, images)
            assert self.run().json["outcome"] == "pushed"
        grow(self.data, 60)
        self._images = file_digests(self.data)
        shutil.copytree(self.workdir.root, self._evening)

        self.events = {}
        self._weights = {2: self._served_weights()}
        self._results = {}
        for command in ("run", "rollback"):
            self.rewind()
            ended = getattr(self, command)(fault=partial(counting, root, root / "events"))
            assert ended.json["version"] == 3, ended.errors
            self.events[command] = json.loads((root / "events").read_text())
            self._weights[command], self._results[command] = self._served_weights(), ended.json

    def rewind(self):
        shutil.rmtree(self.workdir.root, ignore_errors=True)
        shutil.copytree(self._evening, self.workdir.root)

    def moment(self, stage, part=0, parts=1, command="run"):
        """A seeded moment, in one of the equal parts of a stage."""
        share = (part + random.Random(f"{command} {stage} {part}").random()) / parts
        return Moment(stage, int(share * self.events[command][stage]))

    def served(self, command="run"):
        """The served version's number, having seen that it answers and that nothing is lost."""
        versions = list_versions(self.workdir.serving)
        assert len(versions) >= 2
        assert all(version.is_intact() for version in versions)
        assert file_digests(self.data) == self._images
        with Client.load(versions[-1].path) as client:
            assert client.classify(self.data / "zero/0000.png").label == "zero"
        assert self._served_weights() == self._weights[{2: 2, 3: command}[versions[-1].number]]
        return versions[-1].number

    def finish(self):
        """The same command, undisturbed, must end where an uninterrupted run does."""
        outcome = {2: "pushed", 3: "unchanged"}[self.served()]
        ended = self.run()
        assert ended.status == 0, ended.errors
        assert (ended.json["outcome"], self.served()) == (outcome, 3)
        for key in ("accuracy", "test_images", "calibration_error", "skipped_images"):
            assert ended.json[key] == self._results["run"][key]
        assert [version.number for version in list_versions(self.workdir.serving)] == [2, 3]
        assert [path for path in self.workdir.root.rglob(".*") if path.name != ".lock"] == []

    def _served_weights(self):
        weights = exported_weights(list_versions(self.workdir.serving)[-1].path)
        return [weight.tobytes() for weight in weights]
