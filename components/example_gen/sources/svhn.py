"""SVHN's MATLAB files: `X` as [height, width, channels, N], and `y`."""

import math
from pathlib import Path

import numpy as np

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources.arrays import MAX_LOADED_BYTES, Arrays, add_arrays
from pixelgate.components.example_gen.sources.item import Listing, split_of_file

_SVHN_SHAPE = (32, 32, 3)
_SVHN_ZERO = 10


def recognises(name: str) -> bool:
    return name.lower().endswith(".mat")


def read(files: dict[str, Path], scratch: Path, options: ImageOptions) -> Listing:
    listing, parts = Listing("MATLAB arrays"), []
    for name, path in files.items():
        images, labels = _load(name, path)
        if images.ndim > 2 and images.shape[-1] == labels.size:
            images = np.moveaxis(images, -1, 0)
        elif images.ndim == 2:  # MATLAB flattens by columns and NumPy by rows.
            raise InputError(f"{name} holds flat images, whose order of pixels is ambiguous.")
        if images.shape[1:] == _SVHN_SHAPE and np.isin(labels, range(1, _SVHN_ZERO + 1)).all():
            labels = labels % _SVHN_ZERO
        parts.append(Arrays(name, images.view, labels, split_of_file(name)))
    add_arrays(listing, parts, scratch, options.pixel_range)
    return listing


def _load(name: str, path: Path) -> tuple[np.ndarray, np.ndarray]:
    from scipy.io import loadmat, whosmat

    try:
        found = {key: (shape, kind) for key, shape, kind in whosmat(str(path), appendmat=False)}
        keys = [next((key for key in found if key.lower() == letter), "") for letter in "xy"]
        if not all(keys):
            raise InputError(f"{name} holds {', '.join(found) or 'nothing'}, but needs X and y.")
        size = sum(math.prod(found[k][0]) * (1 if found[k][1] == "uint8" else 8) for k in keys)
        if size > MAX_LOADED_BYTES:
            raise InputError(
                f"{name} holds more than {MAX_LOADED_BYTES // 10**9} GB, and a MATLAB file is "
                "loaded whole. Save it as .npz, or as several files in one folder."
            )
        loaded = loadmat(str(path), appendmat=False, variable_names=keys)
    except NotImplementedError:
        raise InputError(f"{name} is in MATLAB's format 7.3. Save it with -v7.") from None
    except InputError:
        raise
    except Exception as error:  # SciPy has no one error for a damaged file.
        raise InputError(f"Cannot read {name}: it is damaged or cut off ({error}).") from None
    return np.asarray(loaded[keys[0]]), np.asarray(loaded[keys[1]])
