"""What triage found."""

from pydantic import BaseModel


class Pick(BaseModel):
    path: str
    label: str
    """The model's suggestion. Nobody has checked it."""
    confidence: float
    unfamiliar: bool
    digest: str
    """Of the file."""


class Triage(BaseModel):
    version: int
    images: int
    drifted: bool
    changes: dict[str, str]
    """A sentence for each way in which the images have drifted, by its kind."""
    unfamiliar_share: float
    mean_confidence: float
    class_shares: dict[str, float]
    copies: int
    """Images that repeat another one here."""
    already_labelled: int
    """Images that are copies of labelled ones."""
    picks: list[Pick]
    """The most useful first."""
    skipped: dict[str, str]
    """Why each file that could not be read could not."""
