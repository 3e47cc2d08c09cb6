"""The layouts that labelled images come in, a file for each."""

from pathlib import Path

from pixelgate.components.common.buckets import Bucket, is_uri
from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources.item import Source

NAMES = ("digits", "mnist", "fashion-mnist", "cifar10", "svhn")


def locate(data: str, base: Path = Path()) -> str:
    """An absolute path, a bucket's URL, or a built-in name. A path of that name comes first."""
    if is_uri(data):
        return str(Bucket.parse(data))
    path = base / Path(data).expanduser()
    return data.lower() if data.lower() in NAMES and not path.exists() else str(path.absolute())


def open_source(data: str, options: ImageOptions | None = None) -> Source:
    """Recognises the kind of source, and reads nothing yet."""
    from pixelgate.components.example_gen.sources import layout, named  # Late: NumPy is slow.

    if data in NAMES:
        return named.Digits() if data == "digits" else named.Download(data)
    path = Path(data)
    try:
        path.stat()
    except FileNotFoundError:
        raise InputError(f"There is no data at {path}: no such file or folder.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return layout.recognise(path, options or ImageOptions())
