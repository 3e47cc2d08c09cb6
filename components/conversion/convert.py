"""Converts a model, and hands the file over only once it has passed a trial in its own runtime."""

import importlib
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from types import ModuleType

from pixelgate.components.common.errors import InputError, PixelgateError
from pixelgate.components.common.files import replacing
from pixelgate.components.common.progress import log
from pixelgate.components.conversion.source import Source
from pixelgate.components.conversion.trial import Trial, try_out
from pixelgate.components.model.info import EXTRA_ASSETS
from pixelgate.components.model.options import FILE_NAMES, Format
from pixelgate.components.registry.ledger import Ledger


class RefusedError(PixelgateError):
    """The converted model is worse than its original."""

    exit_code = 3


def convert(
    source: Source, kind: Format, output: Path, examples_dir: Path | None, margin: float | None
) -> Trial:
    """`examples_dir` has the test images. `margin` is the accuracy that may be lost."""
    runtime, _, precision = kind.partition("-")
    int8, converter = precision == "int8", _converter(runtime)
    if int8 and examples_dir is None:
        raise InputError("int8 needs test images to be tried on, and the workdir has none left.")
    with tempfile.TemporaryDirectory(prefix="pixelgate-export-") as scratch:
        candidate = Path(scratch, FILE_NAMES[kind])
        try:
            converter.write(source, candidate, int8)
            converted = converter.load(candidate)
        except Exception as error:  # A network of the user's may hold ops that a format lacks.
            log.debug("The conversion failed.", exc_info=True)
            cause = " ".join(str(error).split())[-500:]
            raise PixelgateError(f"The model does not convert to {kind}: {cause}") from error
        trial = try_out(converted, source, examples_dir)
        if objection := trial.objection(int8, margin):
            raise RefusedError(f"The {kind} file is refused, and was not written: {objection}.")
        with candidate.open("rb") as passed, replacing(output) as file:
            shutil.copyfileobj(passed, file)
    return trial


def add_formats(
    model_dir: Path, kinds: Sequence[Format], ledger_dir: Path | None, margin: float | None
) -> None:
    """Puts the files in the model's own folder.

    One unlucky image can get an int8 file refused, and that must not hold back a better model.
    """
    with closing(Source(model_dir, Ledger(ledger_dir) if ledger_dir else None)) as source:
        for kind in kinds:
            output = model_dir / EXTRA_ASSETS / FILE_NAMES[kind]
            try:
                convert(source, kind, output, ledger_dir, margin)
            except RefusedError as refusal:
                log.warning("%s The version is published without it.", refusal)


def _converter(runtime: str) -> ModuleType:
    """A module with the functions `write` and `load`."""
    try:
        return importlib.import_module(f"{__package__}.{runtime}_file")
    except ModuleNotFoundError as error:
        raise InputError(
            f"The {runtime} format needs {error.name}. Install pixelgate with its extra `export`."
        ) from None
