from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pixelgate.components.common import alerts
from pixelgate.components.common.errors import InputError, PixelgateError
from pixelgate.components.common.progress import log
from pixelgate.components.common.wording import count, listed
from pixelgate.components.images.files import Read, count_images, read_images
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.registry.versions import list_versions
from pixelgate.components.serving.triage.result import Triage
from pixelgate.pipeline.cli.app import JsonOption, NameOption, VerboseOption, WorkdirOption, app
from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.config.schema import DEFAULT_WORKDIR
from pixelgate.pipeline.workdir.layout import Workdir

if TYPE_CHECKING:
    from pixelgate.pipeline.cli.terminal import Terminal

_FEWEST_TELLING_IMAGES = 50


@app.command(rich_help_panel="Use")
def triage(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", readable=False, help="Images, folders and archives."),
    ],
    workdir: WorkdirOption = DEFAULT_WORKDIR,
    name: NameOption = None,
    pick: Annotated[int, typer.Option(min=0, metavar="N", help="Images to label next.")] = 20,
    folders: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Copy the picks into suggested class folders."),
    ] = None,
    label_studio: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the picks as Label Studio tasks.")
    ] = None,
    request_log: Annotated[
        bool, typer.Option("--request-log", help="The paths are TensorFlow Serving's request logs.")
    ] = False,
    as_json: JsonOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Say whether unlabelled images have drifted, and pick those most worth labelling."""
    with Session(as_json, verbose) as session:
        published = Workdir.published(workdir, name)
        version = list_versions(published.serving)[-1]
        for folder in filter(None, [folders, label_studio]):
            _refuse_used(folder, paths)
        alerts.check_urls()
        session.load("pixelgate.components.serving.triage.assessment")
        from pixelgate.components.serving.triage import assessment, handover
        from pixelgate.components.serving.triage.request_log import read_request_logs
        from pixelgate.pipeline.workdir.labelled import newest_labelled

        def read() -> Iterable[Read]:
            return read_request_logs(paths) if request_log else read_images(paths)

        log.info("Triage", extra={"started": "Triage"})
        total = None if request_log else count_images(paths)
        found = assessment.triage(version, read(), newest_labelled(published), pick, total)
        session.terminal.clear_activity()
        _show(session.terminal, found)
        if found.drifted:
            alerts.send(_alert(published.name, found))

        author = published.name, version.number
        try:
            if folders:
                handover.write_folders(folders, found.picks, read(), *author)
                session.terminal.print(
                    f"The picks are in {folders}, model-labelled: check each one."
                )
            if label_studio:
                classes = ModelInfo.read(version.path).classes
                handover.write_label_studio(label_studio, found.picks, read(), *author, classes)
                session.terminal.print(f"Import {label_studio / 'tasks.json'} into Label Studio.")
        except OSError as error:
            raise PixelgateError(f"Cannot write {error.filename}: {error.strerror}.") from None
        if as_json:
            session.print_json(found.model_dump(exclude={"picks": {"__all__": {"digest"}}}))


def _refuse_used(folder: Path, paths: list[Path]) -> None:
    """Unchecked labels must not land among checked ones, nor be triaged again."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty. The picks need a folder of their own.")
    if any(folder.resolve().is_relative_to(path.resolve()) for path in paths):
        raise InputError(f"{folder} lies among the images to triage. Choose a folder outside them.")


def _show(terminal: "Terminal", found: Triage) -> None:
    for path, cause in found.skipped.items():
        terminal.print((f"! Skipped {path}: {cause}", "yellow"))
    verdict = ("Drifted.", "bold yellow") if found.drifted else ("No drift found.", "bold green")
    terminal.print(verdict, f" {count(found.images, 'image')}, seen by version {found.version}.")
    for finding in found.changes.values():
        terminal.print(f"  {finding}")
    if not found.drifted and found.images - found.copies < _FEWEST_TELLING_IMAGES:
        terminal.print("  So few images show only a gross change.")

    shares = sorted(found.class_shares.items(), key=lambda pair: -pair[1])
    copies = f"{found.already_labelled:,} of labelled images, {found.copies:,} of each other"
    terminal.print()
    for title, text in [
        ("Unfamiliar", f"{found.unfamiliar_share:.1%}"),
        ("Confidence", f"{found.mean_confidence:.1%} on average"),
        ("Classes", listed([f"{label} {share:.0%}" for label, share in shares if share])),
        ("Copies", copies),
    ]:
        terminal.print((f"  {title:<12}", "dim"), text)
    if found.picks:
        terminal.print(("\nLabel next", "bold"), (", with the model's guesses:", "dim"))
    for each in found.picks:
        guess = f"{each.label} {each.confidence:.0%}{', unfamiliar' if each.unfamiliar else ''}"
        terminal.print(f"  {each.path}  ", (guess, "dim"))


def _alert(model: str, found: Triage) -> alerts.Alert:
    opening = f"{count(found.images, 'image')} from production differ from the training images."
    advice = "Look at the images. If they are here to stay, label triage's picks and run again."
    happened = " ".join([opening, *found.changes.values()])
    return alerts.Alert("drifted", model, happened, found.version, advice)
