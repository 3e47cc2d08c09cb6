"""What a run owes to those outside its workdir: the copies of `publish.to`, and the alerts."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

from pixelgate.components.common import alerts
from pixelgate.components.common.alerts import Alert
from pixelgate.components.common.buckets import StoreError, is_uri
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.progress import log
from pixelgate.components.registry.versions import served_version
from pixelgate.pipeline.config.schema import Config
from pixelgate.pipeline.runner.result import RunResult
from pixelgate.pipeline.workdir.destination import (
    copy_to_destination,
    set_destination,
    uncopied_version,
)
from pixelgate.pipeline.workdir.history import cause_of
from pixelgate.pipeline.workdir.layout import Workdir


def before_run(workdir: Workdir, config: Config) -> None:
    """Finishes a copy that failed, and finds the mistakes that would only show after training."""
    alerts.check_urls()
    to = config.publish.to and _absolute(config.publish.to)
    if to and config.data and PurePath(to).is_relative_to(_absolute(config.data)):
        raise InputError(f"publish.to: {to} is inside the data, which pixelgate never writes to.")
    set_destination(workdir, to)
    try:
        copy_to_destination(workdir)
    except StoreError as error:  # The store may be back by the time that there is a model.
        log.warning("%s", error)


def after_run(result: RunResult, workdir: Workdir, config: Config) -> None:
    if result.outcome == "rejected":
        report = f"The report shows the images concerned: {result.report}"
        advice = "\n".join([*result.changes, report, *map(str, result.advice)])
        if result.override_code:
            advice += f"\nIf the data is right, run with --set gate.override={result.override_code}"
        alerts.send(Alert("rejected", config.name, result.reason, result.version, advice))
    if uncopied_version(workdir):
        copy_to_destination(workdir)
    if result.outcome == "pushed" and config.notify.published:
        undo = ["pixelgate", "rollback", "--workdir", str(workdir.root), "--name", config.name]
        advice = f"The report: {result.report}\nTo undo it: {shlex.join(undo)}"
        alerts.send(Alert("published", config.name, result.reason, result.version, advice))


@contextmanager
def alerting_failure(config: Config | None) -> Iterator[None]:
    """`config` is None while it has yet to be read."""
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        if not (isinstance(error, KeyboardInterrupt) and os.isatty(0)):  # They know of Ctrl-C.
            alert_failure(config, cause_of(error))
        raise


def alert_failure(config: Config | None, cause: str) -> None:
    advice = "Put the cause right, and run again: it carries on from where it stopped."
    alert = Alert("failed", config.name if config else "run", cause, "unknown", advice)
    with suppress(InputError, OSError):  # The workdir may be what is wrong.
        if config and (workdir := Workdir(config.workdir, config.name)).root.exists():
            served = served_version(workdir.serving)
            alert = alert._replace(served_version=served.number if served else None)
    alerts.send(alert)


@contextmanager
def noticing_kills(workdir: Workdir, config: Config, run_id: str) -> Iterator[None]:
    """A process that is killed can tell nobody, so the next to hold the lock does."""
    with suppress(FileNotFoundError):
        killed = workdir.running.read_text()
        if killed != run_id:  # Or else this is its retry.
            cause = (
                f"The run {killed} was killed before it ended, by a lack of memory or with its "
                "machine. Another is starting now."
            )
            log.warning("%s", cause)
            alert_failure(config, cause)
    workdir.running.unlink(missing_ok=True)
    with suppress(OSError):  # A full disk is for the run to explain.
        workdir.running.write_text(run_id)
    try:
        yield
    finally:
        workdir.running.unlink(missing_ok=True)


def _absolute(place: str) -> str:
    return place.rstrip("/") if is_uri(place) else str(Path(place).expanduser().resolve())
