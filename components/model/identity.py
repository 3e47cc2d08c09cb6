"""What makes two images, two sets of data or two models the same.

| Thing | Name | Equal when |
|---|---|---|
| Image | `id` | The pixels are equal or, in a lossy format, the files |
| Image | `picture` | One is a near-copy of the other, by `images/near_copies.py` |
| Data | `fingerprint` | The images' ids, labels, splits and shape are equal |
| Options | `recipe` | The user chose the same ones, whatever the automatic settings came to |
| Training | `training_key` | The data, every setting and the ancestor are equal |
| Model | `model_id` | The training, the export options and the pixel range are equal |

Workdirs store these values, so a formula that changes makes every user train again.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from pixelgate.components.common.digests import digest, hash_id
from pixelgate.components.images.shape import ImageShape, PixelRange
from pixelgate.components.model.options import ExportOptions

Recipe = dict[str, Any]
"""The options that the user chose, of those that shape the weights, by dotted key. `files` is
the digest of the files that they name, if they name any."""

NO_ANCESTOR = ""

_MEANING_OF_WEIGHTS = "0.1.0"
"""The last release that changed what a network's weights mean. Any other upgrade resumes
checkpoints, and trains nothing again."""


def id_of_pixels(pixel_hash: bytes) -> int:
    """An image's id. `pixel_hash` is `tf.fingerprint` of its RGB pixels, before any resizing."""
    return hash_id(pixel_hash)


def id_of_lossy_file(file_hash: bytes) -> int:
    """Lossy decoders differ in rounding, so such an image goes by the SHA-256 of its file."""
    return int.from_bytes(file_hash[:8], "big", signed=True)


def data_fingerprint(shape: ImageShape, ids: Mapping[str, Mapping[str, Sequence[int]]]) -> str:
    """`ids` are the images' sorted ids, by split and then by class."""
    return digest(shape, ids)


def training_key(
    fingerprint: str, settings: Mapping[str, Any], user_files: str, ancestor: str = NO_ANCESTOR
) -> str:
    """Names a training's checkpoints. `ancestor` is the id of the model that it starts from."""
    key = digest(_MEANING_OF_WEIGHTS, fingerprint, settings, user_files)
    return key if ancestor == NO_ANCESTOR else digest(key, ancestor)


def model_id(key: str, export: ExportOptions, pixel_range: PixelRange | None = None) -> str:
    # Other options count only once they are set, so that adding one changes no model's id.
    chosen = export.model_dump(mode="json", exclude_defaults=True)
    chosen |= {"pixel_range": pixel_range} if pixel_range else {}
    return digest(key, {"max_megapixels": float(export.max_megapixels), **chosen})
