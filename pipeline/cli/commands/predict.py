from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from pixelgate.components.common.errors import InputError
from pixelgate.components.serving.image_files import find_images
from pixelgate.components.serving.versions import list_versions
from pixelgate.pipeline.cli.app import JsonOption, NameOption, VerboseOption, WorkdirOption, app
from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.cli.terminal import printable
from pixelgate.pipeline.config import DEFAULT_WORKDIR
from pixelgate.pipeline.workdir import Workdir


@app.command(rich_help_panel="Use")
def predict(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Images, or folders.")],
    workdir: WorkdirOption = DEFAULT_WORKDIR,
    name: NameOption = None,
    as_json: JsonOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Classify images with the served model."""
    with Session(as_json, verbose) as session:
        model_dir = list_versions(Workdir.published(workdir, name).serving)[-1].path
        files = list(_files(paths))
        session.load("pixelgate.components.serving.client")
        from pixelgate.components.serving.client import Prediction, predict_files

        session.terminal.clear_activity()
        width, failed = max(map(len, files)), False
        for path, answer in predict_files(model_dir, files):
            if isinstance(answer, Prediction):
                row, text = answer._asdict(), f"{answer.confidence:6.1%}  {answer.label}"
            else:
                row, text, failed = {"error": str(answer)}, f"error: {answer}", True
            if as_json:
                session.print_json({"path": path, **row})
            else:
                print(printable(f"{path:<{width}}  {text}"), file=session.stdout)
        if failed:
            raise typer.Exit(InputError.exit_code)


def _files(paths: list[Path]) -> Iterator[str]:
    for path in paths:
        found = list(find_images(path)) if path.is_dir() else [str(path)]
        if not found:
            raise InputError(f"There are no images in {path}.")
        yield from found
