from datetime import datetime

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from pixelgate.components.registry.history import VersionStatus
from pixelgate.pipeline.cli.app import JsonOption, NameOption, WorkdirOption, app
from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.cli.terminal import PipeConsole, printable, short
from pixelgate.pipeline.config.schema import DEFAULT_WORKDIR
from pixelgate.pipeline.workdir.layout import Workdir
from pixelgate.pipeline.workdir.status import Status, read_status

_RUNS_SHOWN = 10
_PIPE_WIDTH = 10_000  # So that `grep` finds a whole row.
_STYLES = {
    **dict.fromkeys(["served", "pushed"], "green"),
    **dict.fromkeys(["rejected", "failed"], "red"),
    "rolled back": "yellow",
}


@app.command(rich_help_panel="Manage")
def status(
    workdir: WorkdirOption = DEFAULT_WORKDIR, name: NameOption = None, as_json: JsonOption = False
) -> None:
    """Show what is served, the earlier versions, and recent runs."""
    with Session(as_json) as session:
        found = read_status(Workdir.used(workdir, name))
        if as_json:
            session.print_json(found.model_dump(mode="json"))
        else:
            width = None if session.stdout.isatty() else _PIPE_WIDTH
            console = PipeConsole(file=session.stdout, width=width, highlight=False, markup=False)
            _show(console, found)


def _show(console: Console, found: Status) -> None:
    def show_table(headers: list[str], rows: list[list[str]]) -> None:
        columns = [Column(header, no_wrap=True) for header in headers[:-1]]
        table = Table(*columns, headers[-1], box=None, header_style="dim", pad_edge=False)
        for row in rows:
            table.add_row(*(Text(printable(cell), _STYLES.get(cell, "")) for cell in row))
        console.print()
        for line in console.render_lines(table, pad=False):
            text = Text.assemble(*((part.text, part.style or "") for part in line))
            text.rstrip()
            console.print(text)

    if found.model_dir:
        headline = f"Version {found.version} of {found.name} is served"
        path = printable(short(found.model_dir))
        console.print(Text.assemble((headline, "bold"), f", from {path}"), soft_wrap=True)
        show_table(
            ["Version", "State", "Published", "Accuracy", "Verdict"],
            [
                [str(v.version), v.state, _local(v.published), _percent(v.accuracy), _note(v)]
                for v in found.versions
            ],
        )
    else:
        console.print(f"No version of {found.name} is served.", style="bold")
    if runs := found.runs[:_RUNS_SHOWN]:
        show_table(
            ["Run ended", "Outcome", "Accuracy", "Why"],
            [[_local(r.finished), r.outcome, _percent(r.accuracy), r.reason] for r in runs],
        )
    if report := next((run.report for run in runs if run.report), None):
        console.print(f"\nLatest report: {printable(short(report))}", soft_wrap=True, emoji=False)


def _note(version: VersionStatus) -> str:
    if version.published is None:
        return "Not published by pixelgate."
    if version.restores:
        return f"A rollback to version {version.restores}."
    return version.verdict


def _local(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else ""


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.2%}"
