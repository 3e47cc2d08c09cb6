"""The report: one HTML file that needs no network and runs no script."""

import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from pixelgate.components.common.progress import log
from pixelgate.components.evaluator.advice import advise
from pixelgate.components.evaluator.evaluation import Evaluation
from pixelgate.components.evaluator.lists import write_lists, write_stopped_lists
from pixelgate.components.evaluator.objections import Review
from pixelgate.components.evaluator.report.axis import Axis
from pixelgate.components.evaluator.report.filters import FILTERS
from pixelgate.components.registry.history import describe_versions

THUMBNAILS_FILE = "thumbnails.json"

_PLAIN_PAGE = Markup(
    '<!doctype html><meta charset="utf-8"><title>{0}</title><h1>{0}</h1><p>{1}</p>'
    "<p>The rest of this report could not be drawn. The JSON file beside it has its figures.</p>"
)


def write_report(
    folder: Path,
    evaluation: Evaluation,
    *,
    thumbnails_from: Path,
    serving_dir: Path,
    workdir: Path | None = None,
    published_as: int | None = None,
) -> None:
    """Writes the page, its lists as CSV, and its figures as JSON."""
    evaluation.write(folder)
    headline = _headline(evaluation, published_as)
    page: str = _PLAIN_PAGE.format(headline, evaluation.reason)
    with sparing_the_run("draw the report"):
        write_lists(folder, evaluation)
        page = _render(
            "report.html",
            thumbnails_from,
            **dict(evaluation),
            evaluation=evaluation,
            headline=headline,
            advice=advise(evaluation),
            versions=describe_versions(serving_dir),
            published_as=published_as,
            workdir=workdir,
        )
    _write_page(folder, page)


def write_stopped_report(
    folder: Path, review: Review, thumbnails_from: Path, workdir: Path | None = None
) -> None:
    """The same for a run that was stopped before training."""
    review.write(folder)
    headline = "Stopped before training"
    page: str = _PLAIN_PAGE.format(headline, review.reason)
    with sparing_the_run("draw the report"):
        write_stopped_lists(folder, review)
        page = _render(
            "stopped.html", thumbnails_from, **dict(review), headline=headline, workdir=workdir
        )
    _write_page(folder, page)


@contextmanager
def sparing_the_run(task: str) -> Iterator[None]:
    """A verdict is worth more than its report, so no fault in drawing one ends a run."""
    try:
        yield
    except Exception as error:
        log.warning("Could not %s: %r", task, error, exc_info=True)


def _headline(evaluation: Evaluation, published_as: int | None) -> str:
    if not published_as:
        return "Passed the gate" if evaluation.verdict == "passed" else evaluation.verdict.title()
    by_override = ", by override" if evaluation.verdict == "overridden" else ""
    return f"Published as version {published_as}{by_override}"


def _render(template: str, thumbnails_from: Path, **values: Any) -> str:
    file = thumbnails_from / THUMBNAILS_FILE
    thumbnails = json.loads(file.read_bytes()) if file.exists() else {}
    shared = {**values, "thumbnails": thumbnails, "written": datetime.now().astimezone()}
    return _environment().get_template(template).render(shared)


def _write_page(folder: Path, page: str) -> None:
    # A workdir's name need not be UTF-8.
    Evaluation.report(folder).write_bytes(page.encode(errors="backslashreplace"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["mistaken"] = lambda cell: cell.actual != cell.predicted
    environment.globals.update(Axis=Axis, shell_line=shlex.join)
    environment.filters.update(FILTERS)
    return environment
