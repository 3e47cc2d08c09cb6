"""The model card in each published version, readable without TensorFlow."""

import platform
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import Any

from pydantic import BaseModel

from pixelgate.components.model.info import EXTRA_ASSETS, ModelInfo

CARD_FILE = f"{EXTRA_ASSETS}/model_card.json"
_LIBRARIES = ("pixelgate", "tfx", "tensorflow", "keras", "numpy")


class ClassScore(BaseModel):
    name: str
    train_images: int
    test_images: int
    precision: float | None
    """None if the model never gave this answer."""
    recall: float | None
    """None if no test image of the class can be scored."""


class ModelScores(BaseModel):
    accuracy: float
    interval: tuple[float, float]
    """Wilson's, at 95%."""
    test_images: int
    calibration_error: float
    per_class: list[ClassScore]

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have test images."""
        return fmean(each.recall for each in self.per_class if each.recall is not None)


class ModelCard(BaseModel):
    model_id: str
    classes: list[str]
    """In the order of the `probabilities` output."""
    input: dict[str, int]
    """What the model resizes every image to."""
    data_fingerprint: str
    configuration: dict[str, Any]
    parameters: int
    temperature: float
    scores: ModelScores | None = None
    """None if another Evaluator than ours blessed the model."""
    verdict: str = ""
    overridden: list[str] = []
    """The gate's objections, if it was overridden."""
    libraries: dict[str, str]

    @classmethod
    def of(cls, info: ModelInfo) -> "ModelCard":
        return cls(
            model_id=info.model_id,
            classes=info.classes,
            input=info.shape._asdict(),
            data_fingerprint=info.data_fingerprint,
            configuration=info.settings,
            parameters=info.parameters,
            temperature=info.temperature,
            libraries={"python": platform.python_version()}
            | {name: version(name) for name in _LIBRARIES},
        )

    def write(self, model_dir: Path) -> None:
        (model_dir / CARD_FILE).write_bytes(self.model_dump_json(indent=1).encode())

    @classmethod
    def read(cls, model_dir: Path) -> "ModelCard":
        return cls.model_validate_json((model_dir / CARD_FILE).read_bytes())
