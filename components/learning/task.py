"""What is to be fitted: the data, a network and a plan, with the automatic settings filled in."""

import copy
from pathlib import Path

import keras
import numpy as np

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.artifacts.preprocessing import Preprocessing
from pixelgate.components.artifacts.split_images import Images
from pixelgate.components.common.splits import TRAIN, VALIDATION
from pixelgate.components.learning.description import describe, with_plan
from pixelgate.components.learning.options import TrainOptions
from pixelgate.components.learning.plan import continued_plan, make_plan
from pixelgate.components.learning.user_files import user_files_digest
from pixelgate.components.model.identity import NO_ANCESTOR, training_key
from pixelgate.components.networks.catalog import choose_network
from pixelgate.components.networks.options import ModelOptions


class Task:
    """A network to fit, and how. `replicas` is the number of devices that share each batch."""

    def __init__(
        self,
        examples_dir: Path,
        transform_dir: Path,
        model: ModelOptions,
        train: TrainOptions,
        replicas: int = 1,
    ) -> None:
        self.examples_dir, self.model, self.train = examples_dir, model, train
        self.data = DataSummary.read(examples_dir)
        self.network = choose_network(model, self.data.shape, len(self.data.counts[TRAIN]))
        self.plan = make_plan(train, self.network.defaults, self.data.size(TRAIN), replicas)
        scaling = model.scaling or self.network.scaling
        self.preprocess = Preprocessing(transform_dir, scaling)
        self.classes = self.preprocess.classes
        filled = self.network.filled(model, self.data.shape)
        self.settings = describe(self.network, scaling, filled, train, self.plan)
        self.new_ids: np.ndarray | None = None
        """If it continues a trained network: the training images that are new to that one."""

    def key(self, ancestor: str = NO_ANCESTOR) -> str:
        """Its training key, if it starts from the model that has the id `ancestor`."""
        files = user_files_digest(self.model, self.train)
        return training_key(self.data.fingerprint, self.settings, files, ancestor)

    def continued(self, new_ids: np.ndarray) -> "Task":
        """The same task, for a network that has learnt all the other training images."""
        task = copy.copy(self)
        task.plan, task.new_ids = continued_plan(self.plan, self.train), new_ids
        task.settings = with_plan(self.settings, task.plan)
        return task

    def build(self) -> keras.Model:
        """An untrained network."""
        return self.network.create(self.data.shape, len(self.classes), self.model)

    def spill_dir(self, scratch: Path) -> Path | None:
        """Past `train.memory_mb`, pixels stay in `scratch`."""
        images = self.data.size(TRAIN) + self.data.size(VALIDATION)
        fits_in_memory = images * self.data.shape.size <= self.train.memory_mb * 2**20
        return None if fits_in_memory else scratch

    def load_images(self, scratch: Path) -> tuple[Images, Images]:
        """The training and validation splits."""
        spill_dir = self.spill_dir(scratch)
        training = Images(self.examples_dir, TRAIN, self.classes, spill_dir)
        validation = Images(self.examples_dir, VALIDATION, self.classes, spill_dir)
        return training, validation
