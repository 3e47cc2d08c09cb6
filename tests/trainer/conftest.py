import itertools

import pytest

import pixelgate
from pixelgate.components.trainer.job import Job, TrainerSettings
from pixelgate.pipeline.runner.launch import Launcher
from tests.support import CLASSES, quick_config, write_folders


@pytest.fixture(scope="session")
def inputs_of(tmp_path_factory):
    """Runs ExampleGen and Transform once for each set of classes and image options."""
    prepared = {}

    def prepare(classes, images):
        if (classes, images) not in prepared:
            root = tmp_path_factory.mktemp("inputs")
            config = quick_config(write_folders(root / "data", classes), root / "work")
            config = config.model_copy(update={"images": images})
            launcher = Launcher(pixelgate.create_pipeline(config), "inputs")
            prepared[classes, images] = {
                "examples_dir": launcher.launch("ExampleGen").outputs["examples"].uri,
                "transform_dir": launcher.launch("Transform").outputs["transform_graph"].uri,
            }
        return prepared[classes, images]

    return prepare


@pytest.fixture
def new_job(inputs_of, tmp_path):
    """Jobs with the same `store` share their checkpoints; by default none do."""
    numbers = itertools.count()

    def make(*overrides, classes=CLASSES, store=None):
        root = tmp_path / f"job-{next(numbers)}"
        config = quick_config("unused", root, *overrides)
        for folder in ("run", "scratch"):
            (root / folder).mkdir(parents=True)
        settings = TrainerSettings(
            **{key: getattr(config, key) for key in ("model", "train", "tracking", "export")},
            checkpoint_dir=tmp_path / store if store else root / "checkpoints",
            tensorboard_dir=root / "tensorboard",
            serving_dir=tmp_path / "serving",
        )
        return Job(
            name="test",
            settings=settings,
            model_dir=root / "model",
            run_dir=root / "run",
            scratch=root / "scratch",
            **inputs_of(classes, config.images),
        )

    return make
