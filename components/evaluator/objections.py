"""What the Reviewer found, readable without TensorFlow."""

from pathlib import Path

from pydantic import BaseModel

from pixelgate.components.evaluator.evaluation import Changes, Check, DataReport

REVIEW_FILE = "review.json"

_SHOWN = 24


class DisputedImage(BaseModel):
    name: str
    label: str
    suggestion: str | None
    """The class that it more likely is."""
    row: int | None
    """Its position in today's ImageTable. None if it is gone."""


class Objection(BaseModel):
    name: str
    finding: str
    advice: str
    """What to do if it is an accident, or how to say that it is not."""
    images: list[DisputedImage] = []

    @property
    def shown(self) -> list[DisputedImage]:
        return [image for image in self.images if image.row is not None][:_SHOWN]

    @property
    def check(self) -> Check:
        return Check(name="The data passes its review", passed=False, finding=self.finding)


class Review(BaseModel):
    name: str
    served_version: int | None
    summary: str
    objections: list[Objection]
    override_code: str
    """Confirms this data against this served version."""
    confirmed: bool
    """Whether `gate.override` gave that code."""
    classes: list[str]
    data: DataReport
    changes: Changes | None = None

    @property
    def stops_the_run(self) -> bool:
        return bool(self.objections) and not self.confirmed

    @property
    def reason(self) -> str:
        return " ".join(f"{each.finding} {each.advice}" for each in self.objections)

    @property
    def rows_shown(self) -> set[int]:
        shown = (image for objection in self.objections for image in objection.shown)
        return {image.row for image in shown if image.row is not None}

    def write(self, folder: Path) -> None:
        (folder / REVIEW_FILE).write_bytes(self.model_dump_json(indent=1).encode())

    @classmethod
    def read(cls, folder: Path) -> "Review":
        return cls.model_validate_json((folder / REVIEW_FILE).read_bytes())
