"""The layouts that labelled images come in, a file for each."""

from pathlib import Path

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.sources.digits import Digits
from pixelgate.components.example_gen.sources.folders import ClassFolders
from pixelgate.components.example_gen.sources.item import Source
from pixelgate.components.example_gen.sources.npz import Npz

_NAMED = {"digits": Digits}


def locate(data: str, base: Path = Path()) -> str:
    """An absolute path, or the name of a built-in data set. A path of that name comes first."""
    path = base / Path(data).expanduser()
    return data if data in _NAMED and not path.exists() else str(path.absolute())


def open_source(data: str) -> Source:
    """Recognises the layout, and reads no image yet."""
    if data in _NAMED:
        return _NAMED[data]()
    path = Path(data)
    if path.is_dir():
        return ClassFolders(path)
    if not path.exists():
        raise InputError(f"There is no data at {path}: no such file or folder.")
    if path.suffix.lower() == ".npz":
        return Npz(path)
    raise InputError(f"{path} is not a folder of class folders or an .npz file.")
