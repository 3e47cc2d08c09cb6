"""What the Evaluator found, readable without TensorFlow. The report shows the same figures."""

import json
import posixpath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from pydantic import BaseModel

from pixelgate.components.common.splits import TEST
from pixelgate.components.common.wording import count
from pixelgate.components.evaluator.coverage import Coverage
from pixelgate.components.model.card import ModelScores
from pixelgate.components.model.choice import Choice
from pixelgate.components.model.info import HistoryRow

if TYPE_CHECKING:
    from pixelgate.components.artifacts.examples import DataSummary

_SHOWN_IN_GALLERY = 12
_COPIES_SIDE_BY_SIDE = 3

EVALUATION_FILE = "evaluation.json"
REPORT_FILE = "report.html"

Verdict = Literal["passed", "overridden", "rejected", "unchanged"]


class Check(BaseModel):
    name: str
    passed: bool
    doubtful: bool = False
    """It found a fall, and passed only because chance could explain it."""
    finding: str


class Comparison(BaseModel):
    """This model beside a published version, on the images that are fair to both."""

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


class LabelledImage(BaseModel):
    name: str
    label: str
    row: int
    """The image's position in the ImageTable."""


class Mistake(LabelledImage):
    predicted: str
    confidence: float
    nearest: list[LabelledImage] = []
    """The training images that look most like it."""


class Gallery(BaseModel):
    total: int
    shown: list[Mistake]
    rest: list[Mistake] = []
    """Those that only the gallery's CSV file lists."""

    @classmethod
    def of(cls, mistakes: list[Mistake]) -> "Gallery":
        shown, rest = mistakes[:_SHOWN_IN_GALLERY], mistakes[_SHOWN_IN_GALLERY:]
        return cls(total=len(mistakes), shown=shown, rest=rest)

    @property
    def every(self) -> list[Mistake]:
        return [*self.shown, *self.rest]


def as_typed(value: Any) -> str:
    """An option's value as `--set` takes it."""
    if value is None:
        return "automatic"
    if isinstance(value, float):
        return f"{value:.12g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class ChangedSetting(BaseModel):
    """A value is None where the option was not set."""

    key: str
    served: Any
    now: Any

    @property
    def is_option(self) -> bool:
        """Or else it is something that no `--set` brings back."""
        return " " not in self.key

    def __str__(self) -> str:
        return f"{self.key} went from {as_typed(self.served)} to {as_typed(self.now)}."


class Changes(BaseModel):
    """What sets this run apart from the one that made the served version."""

    version: int
    data: list[str]
    settings: list[ChangedSetting] = []

    @property
    def sentences(self) -> list[str]:
        return [*map(str, self.settings), *self.data]


class DataReport(BaseModel):
    source: str = ""
    root: str = ""
    fingerprint: str
    images: dict[str, int]
    """By split."""
    trained_on_copies: int
    """Test images that were not scored, because the model trained on a copy."""
    skipped_images: int
    skipped: list[tuple[str, str]] = []
    """Each unreadable file's name, and why."""
    findings: list[str]
    changes: list[str]
    """Since the run before."""

    @classmethod
    def of(cls, data: "DataSummary", trained_on_copies: int = 0) -> "DataReport":
        return cls(
            source=data.source,
            root=data.root,
            fingerprint=data.fingerprint,
            images={split: data.size(split) for split in data.counts},
            trained_on_copies=trained_on_copies,
            skipped_images=len(data.skipped),
            skipped=[(each.name, each.reason) for each in data.skipped],
            findings=data.findings,
            changes=data.changes,
        )

    def path_of(self, name: str) -> str:
        return posixpath.join(self.root, name)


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
    coverage: Coverage
    regressions: Gallery
    suspect_labels: Gallery
    confident_mistakes: Gallery
    copies: list[list[LabelledImage]] = []  # noqa: RUF012
    """Each picture that is there more than once. Those under several labels come first."""
    changes: Changes | None = None
    choice: Choice | None = None
    history: list[HistoryRow]
    data: DataReport
    configuration: dict[str, Any]

    @property
    def blessed(self) -> bool:
        return self.verdict != "rejected"

    @property
    def doubts(self) -> list[str]:
        """The falls that passed as chance."""
        return [check.finding for check in self.checks if check.doubtful]

    @property
    def scores_every_split(self) -> bool:
        """Whether the model could be asked about images as if it had not trained on them."""
        return self.test_images > self.data.images[TEST]

    @property
    def scored_images(self) -> str:
        return count(
            self.test_images, "held-out image" if self.scores_every_split else "test image"
        )

    @property
    def mistakes_shown(self) -> list[Mistake]:
        galleries = [self.regressions, self.suspect_labels, self.confident_mistakes]
        return [mistake for gallery in galleries for mistake in gallery.shown]

    @property
    def copies_shown(self) -> list[list[LabelledImage]]:
        return [copies[:_COPIES_SIDE_BY_SIDE] for copies in self.copies[:_SHOWN_IN_GALLERY]]

    @property
    def rows_shown(self) -> set[int]:
        sets = [*self.copies_shown, *([each, *each.nearest] for each in self.mistakes_shown)]
        return {image.row for images in sets for image in images}

    def confusion_matrix(self) -> list[list[int]]:
        """A row for each actual class and a column for each answer, in the order of `classes`."""
        return self.most_confused(len(self.classes))[1]

    def most_confused(self, limit: int) -> tuple[list[str], list[list[int]]]:
        """The classes with the most mistakes either way, and their part of the matrix."""
        mistakes = [0] * len(self.classes)
        for actual, predicted, images in self.confusions:
            if actual != predicted:
                mistakes[actual] += images
                mistakes[predicted] += images
        chosen = sorted(sorted(range(len(mistakes)), key=lambda index: -mistakes[index])[:limit])
        cells = {(actual, predicted): images for actual, predicted, images in self.confusions}
        matrix = [[cells.get((actual, answer), 0) for answer in chosen] for actual in chosen]
        return [self.classes[index] for index in chosen], matrix

    def write(self, folder: Path) -> None:
        (folder / EVALUATION_FILE).write_bytes(self.model_dump_json(indent=1).encode())

    @classmethod
    def read(cls, folder: Path) -> "Evaluation":
        return cls.model_validate_json((folder / EVALUATION_FILE).read_bytes())

    @staticmethod
    def report(folder: Path) -> Path:
        return folder / REPORT_FILE
