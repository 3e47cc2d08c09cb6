"""How steps tell what they are doing. It is plain logging, so any runner can show it."""

import logging
from typing import NamedTuple

from pydantic import BaseModel

log = logging.getLogger("pixelgate")


class Progress(NamedTuple):
    task: str
    done: int
    total: int
    detail: str = ""


class StepReport(BaseModel):
    """What a step has to say. It is stored with the outputs, so a cached step says it again."""

    summary: str
    notes: list[str] = []
    warnings: list[str] = []
    ends_the_run: bool = False
    """Whether the steps after it would be wasted."""


def advance(task: str, done: int, total: int, detail: str = "") -> None:
    progress = Progress(task, done, total, detail)
    log.info("%s %d/%d %s", *progress, extra={"progress": progress})
