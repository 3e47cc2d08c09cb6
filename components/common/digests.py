"""Content hashes, for deciding what has changed."""

import hashlib
import json
from pathlib import Path
from typing import Any


def digest(*values: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: str | Path) -> str:
    sha = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (Path costs more than the read)
        while block := file.read(1 << 18):
            sha.update(block)
    return sha.hexdigest()[:32]


def hash_id(content: bytes) -> int:
    """A uniform, signed 64-bit hash."""
    return int.from_bytes(hashlib.sha256(content).digest()[:8], "big", signed=True)


def bytes_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
