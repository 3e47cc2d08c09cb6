"""What the Evaluator found, readable without TensorFlow. The report shows the same figures."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from pydantic import BaseModel

from pixelgate.components.evaluator.coverage import Coverage
from pixelgate.components.model.card import ModelScores
from pixelgate.components.model.info import HistoryRow

if TYPE_CHECKING:
    from pixelgate.components.artifacts.examples import DataSummary

_MOST_SKIPPED_LISTED = 20

EVALUATION_FILE = "evaluation.json"
REPORT_FILE = "report.html"

Verdict = Literal["passed", "overridden", "rejected", "unchanged"]


class Check(BaseModel):
    name: str
    passed: bool
    finding: str


class Comparison(BaseModel):
    """This model beside a published version, on the test images that are fair to both."""

    version: int
    images: int
    accuracy: float
    interval: tuple[float, float]
    their_accuracy: float
    their_interval: tuple[float, float]
    margin: float
    gained: int
    """Images that only this model gets right."""
    lost: int
    recall_change: dict[str, float]

    @property
    def newly_wrong_share(self) -> float:
        return self.lost / self.images


class Confusion(NamedTuple):
    """A cell of the confusion matrix, by position in `classes`."""

    actual: int
    predicted: int
    images: int


class ReliabilityBin(BaseModel):
    confidence: float
    accuracy: float
    images: int


class Mistake(BaseModel):
    name: str
    label: str
    predicted: str
    confidence: float
    row: int
    """The image's position in the ImageTable."""


class Gallery(BaseModel):
    total: int
    shown: list[Mistake]


class DataReport(BaseModel):
    fingerprint: str
    images: dict[str, int]
    """By split."""
    trained_on_copies: int
    """Test images that were not scored, because the model trained on a copy."""
    skipped_images: int
    findings: list[str]
    changes: list[str]

    @classmethod
    def of(cls, data: "DataSummary", trained_on_copies: int = 0) -> "DataReport":
        skipped = data.skipped[:_MOST_SKIPPED_LISTED]
        return cls(
            fingerprint=data.fingerprint,
            images={split: data.size(split) for split in data.counts},
            trained_on_copies=trained_on_copies,
            skipped_images=len(data.skipped),
            findings=[*data.findings, *(f"Skipped {each.name}: {each.reason}" for each in skipped)],
            changes=data.changes,
        )


class Evaluation(ModelScores):
    name: str
    verdict: Verdict
    """`unchanged` if the model is the served one."""
    reason: str
    checks: list[Check]
    cautions: list[str]
    """What the owner should act on, whatever the verdict."""
    override_code: str | None
    """The `gate.override` that would publish a rejected model."""
    served: Comparison | None
    best: Comparison | None
    """The best retained version, if that is not the served one."""
    classes: list[str]
    confusions: list[Confusion]
    """The cells that are not 0."""
    reliability: list[ReliabilityBin]
    coverage: Coverage | None = None
    """None in the report of an older release."""
    regressions: Gallery
    suspect_labels: Gallery
    confident_mistakes: Gallery
    history: list[HistoryRow]
    data: DataReport
    configuration: dict[str, Any]

    @property
    def blessed(self) -> bool:
        return self.verdict != "rejected"

    @property
    def rows_shown(self) -> set[int]:
        galleries = [self.regressions, self.suspect_labels, self.confident_mistakes]
        return {mistake.row for gallery in galleries for mistake in gallery.shown}

    def confusion_matrix(self) -> list[list[int]]:
        """A row for each actual class and a column for each answer, in the order of `classes`."""
        matrix = [[0] * len(self.classes) for _ in self.classes]
        for actual, predicted, images in self.confusions:
            matrix[actual][predicted] = images
        return matrix

    def write(self, folder: Path) -> None:
        (folder / EVALUATION_FILE).write_bytes(self.model_dump_json(indent=1).encode())

    @classmethod
    def read(cls, folder: Path) -> "Evaluation":
        return cls.model_validate_json((folder / EVALUATION_FILE).read_bytes())

    @staticmethod
    def report(folder: Path) -> Path:
        return folder / REPORT_FILE
