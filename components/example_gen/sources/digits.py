"""The 1,797 handwritten digits that ship with scikit-learn (Alpaydin and Kaynak, UCI)."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pixelgate.components.example_gen.sources.arrays import encode_arrays
from pixelgate.components.example_gen.sources.item import Item, pack


class Digits:
    def fingerprint(self) -> str:
        return "digits"

    def items(self, scratch: Path) -> Iterator[Item]:
        from sklearn.datasets import load_digits

        digits = load_digits()
        images = np.round(digits.images * 255 / 16).astype(np.uint8)
        return pack(encode_arrays("digits", images, digits.target, None), scratch / "digits.pack")
