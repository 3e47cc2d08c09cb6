from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import pixelgate
from pixelgate.components.common.errors import InputError, PixelgateError
from pixelgate.components.common.progress import advance, log
from pixelgate.components.common.wording import count
from pixelgate.components.images.files import count_images
from pixelgate.components.serving.options import BATCH_SIZE, TIMEOUT_SECONDS
from pixelgate.pipeline.cli import predictions
from pixelgate.pipeline.cli.app import NameOption, VerboseOption, WorkdirOption, app
from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.config.schema import DEFAULT_WORKDIR
from pixelgate.pipeline.workdir.layout import Workdir

if TYPE_CHECKING:
    from pixelgate import Prediction

_IMAGES_BETWEEN_UPDATES = 32


@app.command(rich_help_panel="Use")
def predict(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", readable=False, help="Images, folders and archives."),
    ],
    workdir: WorkdirOption = DEFAULT_WORKDIR,
    server: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Ask TensorFlow Serving, or `pixelgate serve`."),
    ] = None,
    name: NameOption = None,
    top: Annotated[
        int | None,
        typer.Option(min=1, max=10_000, metavar="K", help="Also give the K likeliest classes."),
    ] = None,
    batch_size: Annotated[int, typer.Option(min=1, help="Images in a request.")] = BATCH_SIZE,
    timeout: Annotated[
        float, typer.Option(min=0.001, max=86400, help="Seconds that the server has for a request.")
    ] = TIMEOUT_SECONDS,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    verbose: VerboseOption = False,
) -> None:
    """Classify images with the served model."""
    with Session(as_json, verbose) as session:
        if as_json and as_csv:
            raise InputError("Choose one of --json and --csv.")
        if server is not None and workdir != DEFAULT_WORKDIR:
            raise InputError("Choose one of --workdir and --server.")
        if server is None:
            versions = Workdir.published(workdir, name).serving
            session.load("pixelgate.components.model.session")
            client = pixelgate.Client.load(versions)
        else:
            client = pixelgate.Client.connect(server, name, timeout=timeout)

        write = predictions.write_csv if as_csv else predictions.write_table
        write = predictions.write_json_lines if as_json else write
        # Lines that stream to the terminal show the progress themselves, and would tear a bar.
        streaming = (as_json or as_csv) and session.stdout.isatty()
        tally = _Tally(session, paths, quiet=streaming)
        try:
            with client:
                answers = tally.watch(client.predict(paths, batch_size=batch_size))
                write(answers, session.stdout, top)
        except KeyboardInterrupt:
            raise PixelgateError(f"Stopped after {count(tally.done, 'image')}.") from None
        if tally.failed:
            session.terminal.show_error(
                f"{tally.failed:,} of {count(tally.done, 'file')} got no answer."
            )
            raise typer.Exit(InputError.exit_code)


class _Tally:
    """Counts predictions as they pass, and shows the progress."""

    def __init__(self, session: Session, paths: list[Path], quiet: bool) -> None:
        self._terminal, self._quiet = session.terminal, quiet
        self._terminal.clear_activity()
        if not quiet:
            log.info("Predicting", extra={"started": "Predicting"})
        self._total = count_images(paths)
        self.done = self.failed = 0

    def watch(self, answers: Iterable["Prediction"]) -> Iterator["Prediction"]:
        try:
            for answer in answers:
                if not self._quiet and self.done % _IMAGES_BETWEEN_UPDATES == 0:
                    self._show()
                self.done += 1
                self.failed += answer.error is not None
                yield answer
        finally:
            self._terminal.clear_activity()

    def _show(self) -> None:
        if self._total is None or self.done >= self._total:
            self._terminal.show_activity("Predicting", count(self.done, "image"))
        else:
            advance(
                "Predicting", self.done, self._total, f"{self.done:,} of {self._total:,} images"
            )
