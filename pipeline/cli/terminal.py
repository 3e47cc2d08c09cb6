"""Shows progress: a live line on a terminal, and plain lines anywhere else."""

import logging
import re
import time
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from rich.console import Console, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from pixelgate.components.common.progress import Progress

if TYPE_CHECKING:
    from pixelgate.pipeline.runner.launch import FinishedStep

_NAME_WIDTH = 10
_INDENT = _NAME_WIDTH + 3
_SECONDS_BETWEEN_PLAIN_LINES = 10
_MOST_WARNINGS = 20
_PROGRESS_TEXT_WIDTH = 62


class PipeConsole(Console):
    """A console that falls silent when its reader leaves, as `head` does. Rich's would exit."""

    def on_broken_pipe(self) -> None:
        self.quiet = True


class Terminal(logging.Handler):
    def __init__(self, stream: TextIO, animate: bool = True) -> None:
        super().__init__()
        self.console = PipeConsole(file=stream, highlight=False, markup=False, emoji=False)
        self._animate = animate and self.console.is_interactive
        self._live: Live | None = None
        self._spinner = Spinner("dots", style="cyan")
        self._step = ""
        self._first: tuple[Progress, float] | None = None
        self._printed_at = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        if step := getattr(record, "started", None):
            self._step = step
            self.show_activity(step)
        elif finished := getattr(record, "finished", None):
            self._show_finished(finished)
        elif progress := getattr(record, "progress", None):
            self._show_progress(progress)
        elif record.levelno >= logging.INFO:
            self._note(record.getMessage(), warning=record.levelno >= logging.WARNING)

    def show_activity(self, name: str, *rest: RenderableType) -> None:
        if not self._animate:
            return
        line = Table.grid(padding=(0, 1))
        line.add_row(self._spinner, Text(name.ljust(_NAME_WIDTH), "bold", no_wrap=True), *rest)
        if self._live is None:
            self._live = Live(
                console=self.console,
                transient=True,
                refresh_per_second=6,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        self._live.update(line)

    def clear_activity(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def show_error(self, message: str) -> None:
        self.print(("Error: ", "bold red"), message)

    def print(self, *parts: str | tuple[str, str]) -> None:
        """Each part is text, or text and its style. A path is never broken across lines."""
        styled = [(part, "") if isinstance(part, str) else part for part in parts]
        line = Text.assemble(*((printable(text), style) for text, style in styled))
        self.console.print(line, soft_wrap=True)

    def _note(self, message: str, warning: bool = False) -> None:
        text = Text(
            printable(f"! {message}" if warning else message), "yellow" if warning else "dim"
        )
        if self.console.is_terminal:
            self.console.print(Padding(text, (0, 0, 0, _INDENT if self._step else 0), expand=False))
        else:
            self.print(f"  {text.plain}")

    def _show_finished(self, step: "FinishedStep") -> None:
        report = step.report
        self.print(
            ("✗ ", "red") if report.ends_the_run else ("✓ ", "green"),
            (step.name.ljust(_NAME_WIDTH + 1), "bold"),
            report.summary,
            (f"  ({'cached' if step.cached else duration(step.seconds)})", "dim"),
        )
        for note in report.notes:
            self._note(note)
        for warning in report.warnings[:_MOST_WARNINGS]:
            self._note(warning, warning=True)
        if rest := report.warnings[_MOST_WARNINGS:]:
            self._note(f"and {len(rest):,} more; `pixelgate check` lists them all", warning=True)

    def _show_progress(self, progress: Progress) -> None:
        now = time.monotonic()
        if self._first is None or self._first[0].task != progress.task:
            self._first, self._printed_at = (progress, now), now
        first, started = self._first
        parts = [f"{progress.done / progress.total:4.0%}", progress.detail or progress.task.lower()]
        if progress.done > first.done:
            pace = (now - started) / (progress.done - first.done)
            parts.append(f"{duration(pace * (progress.total - progress.done), 0)} left")
        text = "  ".join(parts)
        if self._animate:
            width = min(30, max(5, self.console.width - _INDENT - _PROGRESS_TEXT_WIDTH))
            bar = ProgressBar(progress.total, progress.done, width=width, complete_style="cyan")
            self.show_activity(self._step, bar, Text(text, no_wrap=True))
        elif now - self._printed_at >= _SECONDS_BETWEEN_PLAIN_LINES:
            self._printed_at = now
            self.print(f"  {text}")


def printable(text: str) -> str:
    """A file or class name must not be able to send the terminal commands."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def duration(seconds: float, decimals: int = 1) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.{decimals}f} s"


def short(path: Path) -> str:
    """Relative, if it is under the current folder."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
