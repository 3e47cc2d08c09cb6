import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Table

from pixelgate.components.common.errors import InputError
from pixelgate.components.common.wording import count, natural_order
from pixelgate.components.example_gen.sources import locate, open_source
from pixelgate.pipeline.cli.app import JsonOption, SetOption, VerboseOption, app
from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.cli.terminal import Terminal, printable
from pixelgate.pipeline.config.schema import Config

if TYPE_CHECKING:
    from pixelgate.components.artifacts.examples import DataSummary
    from pixelgate.components.example_gen.ingest import Inventory

_SUSPECTS_SHOWN = 20


@app.command(rich_help_panel="Train")
def check(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="The labelled images.")],
    labels: Annotated[
        bool, typer.Option("--labels", help="Also look for images that are in the wrong class.")
    ] = False,
    overrides: SetOption = None,
    as_json: JsonOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Read the data as a run would, and say what is wrong with it."""
    with Session(as_json, verbose) as session, tempfile.TemporaryDirectory() as scratch:
        options, data = Config.load(None, overrides or []).images, locate(source)
        from pixelgate.components.example_gen import mirror

        opened = open_source(mirror.fetch(data, scratch), options)
        session.load("pixelgate.components.example_gen.ingest")
        from pixelgate.components.example_gen.findings import foresee_the_test
        from pixelgate.components.example_gen.ingest import take_inventory

        found = take_inventory(
            opened, options, data, Path(scratch), keep_pixels=labels, store_dir=Path(scratch)
        )
        # Photos get a frozen network, which is scored on every image as if it were held out.
        every_split = not (found.summary.shape.is_small or found.summary.test_is_given)
        found.summary.findings += foresee_the_test(found.images, scores_every_split=every_split)
        suspects = _suspects(found, Path(scratch)) if labels and not found.fault else []
        session.terminal.clear_activity()
        if as_json:
            audited = {"suspect_labels": suspects} if labels else {}
            session.print_json(_as_json(found.summary) | audited | {"error": found.fault})
        else:
            _show(Terminal(session.stdout), found.summary, suspects)
        if found.fault:
            session.terminal.show_error(found.fault.splitlines()[0])
            raise typer.Exit(InputError.exit_code)


def _suspects(found: "Inventory", scratch: Path) -> list[dict[str, Any]]:
    from pixelgate.components.artifacts.image_table import ImageTable
    from pixelgate.components.example_gen.ingest import write_examples
    from pixelgate.components.learning.audit import audit

    examples_dir = Path(tempfile.mkdtemp(dir=scratch))
    write_examples(found, examples_dir)
    table = ImageTable.read(examples_dir)
    return [
        {
            "path": table.names[row],
            "label": table.labels[row],
            "suggestion": suggestion,
            "score": round(score, 3),
        }
        for row, suggestion, score in audit(examples_dir, scratch, _classes(found.summary))
    ]


def _classes(summary: "DataSummary") -> list[str]:
    return sorted(set().union(*summary.counts.values()), key=natural_order)


def _as_json(summary: "DataSummary") -> dict[str, object]:
    return {
        "images": sum(map(summary.size, summary.counts)),
        "classes": _classes(summary),
        "shape": summary.shape._asdict(),
        **summary.model_dump(include={"pixel_range", "layout", "counts", "findings", "skipped"}),
        **summary.flagged,
    }


def _show(terminal: Terminal, summary: "DataSummary", suspects: list[dict[str, Any]]) -> None:
    classes, splits = _classes(summary), list(summary.counts)
    images = count(sum(map(summary.size, splits)), "image")
    terminal.print(
        (f"{images} in {count(len(classes), 'class', 'classes')}", "bold"),
        f", from {summary.layout}, read at {summary.read_at}\n",
    )
    table = Table("class", box=None, pad_edge=False, header_style="dim")
    table.columns[0].overflow = "fold"
    for split in splits:
        table.add_column(split, justify="right")
    for label in classes:
        table.add_row(printable(label), *(f"{summary.counts[s].get(label, 0):,}" for s in splits))
    table.add_row("all", *(f"{summary.size(split):,}" for split in splits), style="bold")
    terminal.console.print(table)
    terminal.print()
    for finding in summary.findings:
        terminal.print(("! ", "yellow"), finding)
    for image in summary.skipped:
        terminal.print(("! ", "yellow"), f"Skipped {image.name}: {image.reason}")
    if suspects:
        terminal.print(("! ", "yellow"), f"{count(len(suspects), 'label')} may be wrong:")
    for each in suspects[:_SUSPECTS_SHOWN]:
        terminal.print(
            f"    {each['path']} is {each['label']!r}, and looks like {each['suggestion']!r}"
        )
    if suspects[_SUSPECTS_SHOWN:] or any(len(found) > 1 for found in summary.flagged.values()):
        terminal.print(("--json names every image concerned.", "dim"))
    if not (summary.findings or summary.skipped or suspects):
        terminal.print(("✓ ", "green"), "Nothing is wrong with it.")
