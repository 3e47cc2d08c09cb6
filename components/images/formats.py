"""Which files are images, and how large one may be. Needs no imaging library."""

import re

MAX_FILE_BYTES = 200_000_000
MAX_MEGAPIXELS = 250
GRAPH_MEGAPIXELS = 64
"""The most that the graph decodes by default. A larger image is scaled down on its way there."""
TOO_MANY_BYTES = f"larger than {MAX_FILE_BYTES // 10**6} MB"
DAMAGED = "damaged or cut-off image data"

JPEG_SIGNATURE = b"\xff\xd8"
PNG_SIGNATURE = b"\x89PNG"
HEAD_BYTES = 32

_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".gif", ".bmp"),
    *(".tif", ".tiff", ".webp", ".avif", ".heic", ".heif"),
    *(".ppm", ".pgm", ".pbm", ".pnm", ".jp2", ".j2k", ".jpf", ".jpx"),
)
# These pass for TIFF, but all that could be read of them is a thumbnail.
_CAMERA_RAW_SUFFIXES = (".arw", ".cr2", ".dng", ".nef", ".nrw", ".pef", ".srw")
_OTHER_SUFFIXES = (
    *(".cr3", ".orf", ".raf", ".rw2", ".dcm", ".dicom", ".nii", ".nii.gz", ".fits"),
    *(".jxl", ".tga", ".psd", ".exr", ".pcx"),
)
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|BM.{13}\0\0\0|II[*+]\0|MM\0[*+]|RIFF....WEBP"
    rb"|....ftyp(avi[fs]|hei[cxms]|hev[cx]|m[is]f1)"
    rb"|\0\0\0\x0cjP  |\xff\x4f\xff\x51|P[456]\s+(#|\d+\s+\d+\s)",
    re.DOTALL,
)
_STAND_INS = {
    rb"version https://git-lfs": "a Git LFS pointer, not the file itself; run `git lfs pull`",
    rb"[./]*(git)?/annex/objects/": "a git-annex pointer, not the file itself; run `git annex get`",
    rb"(?i)\s*<(!doctype html|html)": "a web page, as a failed download leaves",
}
_OTHER_FORMATS = {
    rb".{128}DICM": "DICOM",
    rb"%PDF": "PDF",
    rb"8BPS": "Photoshop",
    rb"\xff\x0a|\0\0\0\x0cJXL ": "JPEG XL",
    rb"(<\?xml.*)?<svg": "SVG",
    rb"v/1\x01": "OpenEXR",
    rb"\x93NUMPY": "NumPy",
    rb"....ftyp(isom|mp4|qt)": "video",
    rb"II[*+]\0|MM\0[*+]": "damaged, multi-band or 64-bit TIFF",
}


class UnreadableImageError(Exception):
    """One image is at fault, and the others can go on. The message is the reason."""


def named_as_image(name: str) -> bool:
    """Such a file counts whatever it holds, so that a broken image is reported, not passed over."""
    return name.lower().endswith(_SUFFIXES)


def named_as_unsupported(name: str) -> bool:
    """A picture, but in a format that is not read."""
    return name.lower().endswith(_CAMERA_RAW_SUFFIXES + _OTHER_SUFFIXES)


def is_image(name: str, head: bytes) -> bool:
    """`head` is at least the first HEAD_BYTES of the file."""
    if name.lower().endswith(_CAMERA_RAW_SUFFIXES):
        return False
    return named_as_image(name) or bool(_SIGNATURE.match(head))


def stand_in(data: bytes) -> str | None:
    """What a clone or a download has left in the place of a file, if that is what this is."""
    return _first_match(_STAND_INS, data)


def why_not_an_image(data: bytes) -> str:
    """Names what a file holds, when none of the formats that are read fits it."""
    if other := _first_match(_OTHER_FORMATS, data):
        return f"{other} files are not read; convert it to JPEG or PNG"
    if _SIGNATURE.match(data):
        return DAMAGED
    return stand_in(data) or ("not an image" if data else "the file is empty")


def _first_match(names: dict[bytes, str], data: bytes) -> str | None:
    return next((names[start] for start in names if re.match(start, data[:1024], re.DOTALL)), None)


def is_lossy(data: bytes) -> bool:
    if data[8:12] == b"WEBP":
        return b"VP8L" not in data[:4096]
    return data.startswith(JPEG_SIGNATURE) or data[4:8] == b"ftyp"


def is_visible(name: str) -> bool:
    """False for the files and folders that systems and tools leave behind."""
    return not name.startswith((".", "~$")) and name not in _SYSTEM_FOLDERS
