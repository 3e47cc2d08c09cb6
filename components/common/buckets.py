"""Folders in S3 and Google Cloud Storage, through fsspec, with errors that say what to do."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from pixelgate.components.common.errors import InputError, PixelgateError

_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://|(s3|gs):/")  # A Path drops the second slash.
_BUCKET_URI = re.compile(r"(?P<scheme>s3|gs)://(?P<bucket>\w[\w.-]*)(/(?P<key>.*))?", re.IGNORECASE)
_SETTINGS = {
    "s3": "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL",
    "gs": "GOOGLE_APPLICATION_CREDENTIALS",
}


class StoreError(PixelgateError):
    """A bucket or folder could not be read or written."""


class MissingError(StoreError):
    """There is no such bucket or object."""


class Stored(NamedTuple):
    size: int
    tag: str
    """Changes whenever the content does."""


def is_uri(text: object) -> bool:
    return bool(_URI.match(str(text)))


def refuse_url(key: str, place: object) -> None:
    if is_uri(place):
        raise InputError(f"{key} must be on a disk. Only data and publish.to can be in a bucket.")


class Bucket(NamedTuple):
    """A place in a bucket. Each method takes and gives names relative to it."""

    scheme: str
    path: str
    """The bucket's name, then the key."""

    @classmethod
    def parse(cls, uri: str) -> "Bucket":
        if not (match := _BUCKET_URI.fullmatch(uri)):
            # It is not quoted, since it may hold a password.
            raise InputError("A URL must be s3://BUCKET/PATH or gs://BUCKET/PATH.")
        path = f"{match['bucket']}/{match['key'] or ''}".rstrip("/")
        if {"", ".", ".."} & set(path.split("/")):
            raise InputError(f"{uri} has an empty part, or one of dots.")
        return cls(match["scheme"].lower(), path)

    def __str__(self) -> str:
        return f"{self.scheme}://{self.path}"

    def child(self, name: str) -> "Bucket":
        return self._replace(path=f"{self.path}/{name}")

    def listing(self) -> dict[str, Stored]:
        """Every object below this place, or an error. If it is an object itself, its name is ""."""
        with self._connected("list") as store:
            found = store.find(self.path, detail=True)
        return {
            path[len(self.path) + 1 :]: Stored(about["size"], _tag(about))
            for path, about in found.items()
            if about["type"] == "file" and not path.endswith("/")  # Consoles mark folders so.
        }

    def read(self, name: str) -> bytes:
        with self._connected(f"read {name} in") as store:
            return store.cat_file(f"{self.path}/{name}")

    def download(self, name: str, file: Path) -> None:
        with self._connected(f"fetch {name} from") as store:
            store.get_file(f"{self.path}/{name}", str(file))

    def upload(self, file: Path, name: str) -> None:
        with self._connected("write to") as store:
            store.put_file(str(file), f"{self.path}/{name}")

    def copy(self, name: str, new_name: str) -> None:
        """Within the store, which takes a moment whatever our own connection is like."""
        with self._connected("write to") as store:
            store.cp_file(f"{self.path}/{name}", f"{self.path}/{new_name}")

    def delete(self, name: str) -> None:
        with self._connected(f"delete {name} in") as store:
            store.rm_file(f"{self.path}/{name}")

    @contextmanager
    def _connected(self, action: str) -> Iterator[Any]:
        try:
            yield _file_system(self.scheme)
        except FileNotFoundError:
            raise MissingError(f"Cannot {action} {self}: it does not exist.") from None
        except Exception as error:  # The two clients, and those under them, share no base class.
            cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            raise StoreError(
                f"Cannot {action} {self}: {cause}. "
                f"If the store is up, check {_SETTINGS[self.scheme]}."
            ) from error


def _file_system(scheme: str) -> Any:
    """fsspec keeps one for each set of arguments. Listings are not kept, since they go stale."""
    if scheme == "s3":
        from s3fs import S3FileSystem

        return S3FileSystem(use_listings_cache=False)
    # Its other class needs a newer Google client than TFX allows, and warns of that.
    os.environ.setdefault("GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT", "false")
    from gcsfs.core import GCSFileSystem

    token = "anon" if os.environ.get("STORAGE_EMULATOR_HOST") else None  # As Google's clients do.
    return GCSFileSystem(token=token, use_listings_cache=False)


def _tag(about: dict) -> str:
    return str(about.get("ETag") or about.get("md5Hash") or about["generation"])
