from contextlib import closing
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from pixelgate.components.common.errors import InputError, PixelgateError
from pixelgate.components.common.progress import log
from pixelgate.components.common.wording import count
from pixelgate.components.model.options import FILE_NAMES, Format
from pixelgate.components.registry.versions import Version, list_versions
from pixelgate.pipeline.cli.app import JsonOption, NameOption, VerboseOption, WorkdirOption, app
from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.config.schema import DEFAULT_WORKDIR
from pixelgate.pipeline.workdir.layout import Workdir

if TYPE_CHECKING:
    from pixelgate.components.conversion.trial import Trial


class Runtime(str, Enum):
    onnx = "onnx"
    litert = "litert"
    keras = "keras"


@app.command(rich_help_panel="Use")
def export(
    runtime: Annotated[
        Runtime, typer.Option("--format", case_sensitive=False, help="litert is TensorFlow Lite.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="What to write.")],
    number: Annotated[
        int | None, typer.Argument(metavar="[VERSION]", help="Default: the served one.")
    ] = None,
    int8: Annotated[bool, typer.Option("--int8", help="A quarter of the size.")] = False,
    margin: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, help="The accuracy that may be lost, as 0.02. Default: the gate's."
        ),
    ] = None,
    workdir: WorkdirOption = DEFAULT_WORKDIR,
    name: NameOption = None,
    as_json: JsonOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Write a published model as an ONNX, LiteRT or Keras file, once it has passed a trial."""
    with Session(as_json, verbose) as session:
        kind = cast(Format, f"{runtime.value}-int8" if int8 else runtime.value)
        if kind not in FILE_NAMES:
            raise InputError("--int8 is for onnx and litert.")
        published, output = Workdir.published(workdir, name), output.expanduser()
        version = _choose(published, number)
        _check_output(output, kind, published)
        session.load("pixelgate.components.conversion.convert")
        from pixelgate.components.conversion.convert import convert
        from pixelgate.components.conversion.source import Source
        from pixelgate.components.registry.ledger import Ledger
        from pixelgate.pipeline.workdir.labelled import test_images_of

        log.info("Converting", extra={"started": "Converting"})
        ledger = Ledger.of_version(published.ledgers, version)
        try:
            with closing(Source(version.path, ledger)) as source:
                trial = convert(source, kind, output, test_images_of(published, version), margin)
        except OSError as error:
            raise PixelgateError(f"Cannot write {output}: {error.strerror}.") from None
        size = output.stat().st_size
        session.terminal.clear_activity()
        session.terminal.print(
            ("Exported.", "bold green"),
            f" Version {version.number} of {published.name} is in {output} ({size / 1e6:.1f} MB).",
        )
        session.terminal.print((f"  {_describe(trial)}", "dim"))
        if as_json:
            about = {"version": version.number, "format": kind, "file": str(output), "bytes": size}
            session.print_json(about | trial._asdict())


def _choose(published: Workdir, number: int | None) -> Version:
    versions = {version.number: version for version in list_versions(published.serving)}
    if number is not None and number not in versions:
        raise InputError(
            f"There is no version {number}. These are kept: {', '.join(map(str, versions))}."
        )
    return versions[max(versions) if number is None else number]


def _check_output(output: Path, kind: Format, published: Workdir) -> None:
    if output.is_dir():
        raise InputError(f"{output} is a folder. Name a file, such as {FILE_NAMES[kind]}.")
    if output.resolve().is_relative_to(published.serving.parent):
        raise InputError("A published version does not change. Use the key export.formats.")
    if kind == "keras" and output.suffix != ".keras":
        raise InputError(f"Keras would not open {output}: the name must end in .keras.")


def _describe(trial: "Trial") -> str:
    difference = f"No probability differs by more than {trial.largest_difference:.1g}."
    if trial.accuracy is None:
        return f"The workdir has no test images left, so it was tried on drawn ones. {difference}"
    return (
        f"On {count(trial.test_images, 'test image')} it scores {trial.accuracy:.2%}, and the "
        f"SavedModel {trial.original_accuracy:.2%}. {difference}"
    )
