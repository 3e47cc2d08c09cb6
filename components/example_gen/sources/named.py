"""The data sets that go by a name. All but `digits` are downloaded, once."""
# ruff: noqa: E501 (checksums)

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.progress import log
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources import idx, layout
from pixelgate.components.example_gen.sources.arrays import Arrays, add_arrays
from pixelgate.components.example_gen.sources.item import Listing
from pixelgate.components.example_gen.sources.packed import read_packed
from pixelgate.components.images.archives import is_archive

MIRROR_VARIABLE = "PIXELGATE_MIRROR"
FOLDER_VARIABLE = "PIXELGATE_DATA_DIR"


class Home(NamedTuple):
    url: str
    sha256: dict[str, str]
    classes: tuple[str, ...] = ()


# The addresses and checksums are those that TensorFlow Datasets records in url_checksums/.
HOMES = {
    "mnist": Home(
        "https://storage.googleapis.com/cvdf-datasets/mnist",
        {
            "train-images-idx3-ubyte.gz": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
            "train-labels-idx1-ubyte.gz": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
            "t10k-images-idx3-ubyte.gz": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
            "t10k-labels-idx1-ubyte.gz": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
        },
    ),
    "fashion-mnist": Home(
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
        {
            "train-images-idx3-ubyte.gz": "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
            "train-labels-idx1-ubyte.gz": "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
            "t10k-images-idx3-ubyte.gz": "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
            "t10k-labels-idx1-ubyte.gz": "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
        },
        (
            *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
            *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
        ),
    ),
    "cifar10": Home(
        "https://www.cs.toronto.edu/~kriz",
        {
            "cifar-10-binary.tar.gz": "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
        },
    ),
    "svhn": Home(
        "http://ufldl.stanford.edu/housenumbers",
        {
            "train_32x32.mat": "435e94d69a87fde4fd4d7f3dd208dfc32cb6ae8af2240d066de1df7508d083b8",
            "test_32x32.mat": "cdce80dfb2a2c4c6160906d0bd7c68ec5a99d7ca4831afa54f09182025b6a75b",
        },
    ),
}


class Digits:
    """The 1,797 handwritten digits that ship with scikit-learn (Alpaydin and Kaynak, UCI)."""

    def files(self) -> list[str]:
        return []

    def read(self, scratch: Path) -> Listing:
        from sklearn.datasets import load_digits

        digits, listing = load_digits(), Listing("scikit-learn's digits")
        images = np.round(digits.images * 255 / 16).astype(np.uint8)
        add_arrays(listing, [Arrays("digits", images.view, digits.target, None)], scratch)
        return listing


@dataclass
class Download:
    name: str

    def files(self) -> list[str]:
        return []  # The checksums fix the content.

    def read(self, scratch: Path) -> Listing:
        home = HOMES[self.name]
        files = {file: self._fetch(file) for file in home.sha256}
        first = next(iter(files.values()))
        if is_archive(first):
            return layout.recognise(first, ImageOptions()).read(scratch)
        if home.classes:
            return idx.read(files, scratch, ImageOptions(), home.classes)
        return read_packed(first.parent, files, scratch, ImageOptions())

    def _fetch(self, file: str) -> Path:
        import pooch

        home, mirror = HOMES[self.name], os.environ.get(MIRROR_VARIABLE)
        url = f"{mirror.rstrip('/')}/{self.name}/{file}" if mirror else f"{home.url}/{file}"
        folder = Path(os.environ.get(FOLDER_VARIABLE) or pooch.os_cache("pixelgate"), self.name)
        if not (folder / file).exists():
            log.info("Downloading %s", url)
        try:
            return Path(pooch.retrieve(url, f"sha256:{home.sha256[file]}", file, folder))
        except (OSError, ValueError) as error:
            cause = "its checksum is wrong" if "SHA256" in str(error) else error
            raise PixelgateError(
                f"Cannot download {url}: {cause}. Put the file in {folder}, "
                f"or set {MIRROR_VARIABLE}."
            ) from None
