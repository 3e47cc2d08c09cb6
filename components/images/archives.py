"""Reads the members of .zip and .tar files. Nothing here writes, so no name can point anywhere."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from pixelgate.components.common.errors import InputError
from pixelgate.components.images.formats import (
    MAX_FILE_BYTES,
    TOO_MANY_BYTES,
    UnreadableImageError,
    is_visible,
    stand_in,
)

ZIP_CODE_PAGE = "cp437"
"""What the zip format takes a name to be in, unless it is marked as UTF-8."""
MAX_EXPANSION = 200
_ALWAYS_ALLOWED_BYTES = 1_000_000_000

_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip, b"BZh": bz2, b"\xfd7z": lzma}
_BLOCK_BYTES = 1 << 20
_UTF8_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1


class Member(NamedTuple):
    """A file in an archive. It can be read once, and only before the next is asked for."""

    name: str
    size: int
    head: bytes
    rest: Iterator[bytes]
    is_link: bool = False

    def read_image(self) -> bytes:
        if self.is_link:
            raise UnreadableImageError("a link, and links in an archive are not followed")
        if self.size > MAX_FILE_BYTES:
            raise UnreadableImageError(TOO_MANY_BYTES)
        return b"".join([self.head, *self.rest])


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES) and not path.is_dir()


def members(path: Path, zip_encoding: str | None = None) -> Iterator[Member]:
    """The files that are not hidden, in the archive's own order."""
    refuse_a_stand_in(path, path)
    with reading(path):
        entries = _zip_entries(path, zip_encoding) if _is_zip(path) else _tar_entries(path)
        for stored_name, size, file in entries:
            parts = [p for p in stored_name.replace("\\", "/").split("/") if p.strip(".")]
            if parts and all(map(is_visible, parts)):
                blocks = _blocks(path, file) if file else iter([])
                yield Member("/".join(parts), size, next(blocks, b""), blocks, is_link=not file)


def names_in_a_code_page(path: Path) -> list[bytes]:
    """The names of a zip that Windows wrote in its local code page, which the zip does not name."""
    if not _is_zip(path):
        return []
    with reading(path), zipfile.ZipFile(path) as archive:
        return _in_a_code_page(archive)


def expansion_guard(path: Path) -> Callable[[int], None]:
    """A check, for a number of bytes, that the file at `path` may expand to so many."""
    limit = max(_ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * path.stat().st_size)

    def check(size: int) -> None:
        if size > limit:
            raise InputError(
                f"{path} expands to more than {MAX_EXPANSION} times its size. "
                "If you trust it, unpack it yourself."
            )

    return check


def refuse_a_stand_in(name: str | Path, path: Path) -> None:
    """Raises InputError if a download left something else in the file's place."""
    with reading(name), path.open("rb") as file:
        if what := stand_in(file.read(1024)):
            raise InputError(f"{name} is {what}.")


def open_decompressed(path: Path) -> IO[bytes]:
    """Opens a file that may be compressed with gzip, bzip2 or xz."""
    with path.open("rb") as file:
        module = _DECOMPRESSORS.get(file.read(3))
    return module.open(path) if module else path.open("rb")


@contextmanager
def reading(name: str | Path) -> Iterator[None]:
    """Turns the ways in which a packed file fails into an error that names it."""
    try:
        yield
    except (
        *(OSError, EOFError, ValueError, NotImplementedError),
        *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    ) as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or cut off ({error})"
        raise InputError(f"Cannot read {name}: {cause}.") from None


_Entries = Iterator[tuple[str, int, IO[bytes] | None]]


def _blocks(path: Path, file: IO[bytes]) -> Iterator[bytes]:
    with reading(path):
        yield from iter(partial(file.read, _BLOCK_BYTES), b"")


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _in_a_code_page(archive: zipfile.ZipFile) -> list[bytes]:
    unmarked = [info for info in archive.infolist() if not info.flag_bits & _UTF8_FLAG]
    names = [info.orig_filename.encode(ZIP_CODE_PAGE) for info in unmarked]
    try:
        b"/".join(names).decode()  # macOS writes UTF-8 without saying so.
    except UnicodeError:
        return [name for name in names if not name.isascii()]
    return []


def _zip_entries(path: Path, encoding: str | None) -> _Entries:
    with zipfile.ZipFile(path) as archive:
        encoding = encoding or (ZIP_CODE_PAGE if _in_a_code_page(archive) else "utf-8")
        expansion_guard(path)(sum(info.file_size for info in archive.infolist()))
        for info in archive.infolist():
            if info.flag_bits & _ENCRYPTED_FLAG:
                raise InputError(f"{path} is protected by a password. Unpack it yourself.")
            name = info.filename
            if not info.flag_bits & _UTF8_FLAG:
                name = info.orig_filename.encode(ZIP_CODE_PAGE).decode(encoding, "backslashreplace")
            if not name.endswith(("/", "\\")):
                with archive.open(info) as file:
                    yield name, info.file_size, file


def _tar_entries(path: Path) -> _Entries:
    check, total = expansion_guard(path), 0
    with open_decompressed(path) as file:
        stream: Any = _Metered(file, check)
        with tarfile.open(fileobj=stream, mode="r:", encoding="utf-8") as archive:
            for info in archive:
                total += info.size  # A sparse file outgrows what is stored of it.
                check(total)
                if info.isfile():
                    yield info.name, info.size, archive.extractfile(info)
                elif info.issym() or info.islnk():
                    yield info.name, 0, None
        # tarfile takes a damaged header for the end, and gzip checks its sum only at the end.
        if stream.last_read != bytes(tarfile.BLOCKSIZE):
            raise EOFError("no end marker")
        while stream.read(_BLOCK_BYTES):
            pass


class _Metered:
    """A stream that checks each read before it happens, since tarfile reads any header whole."""

    def __init__(self, file: IO[bytes], check: Callable[[int], None]) -> None:
        self._file, self._check = file, check
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable
        self.last_read = b""

    def read(self, size: int) -> bytes:
        self._check(self.tell() + size)
        self.last_read = self._file.read(size)
        return self.last_read
