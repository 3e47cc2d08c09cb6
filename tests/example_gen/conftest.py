import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

from pixelgate.components.artifacts import examples
from pixelgate.components.common.splits import SPLITS
from pixelgate.components.example_gen.ingest import ingest
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources import open_source


class Ingested(NamedTuple):
    summary: examples.DataSummary
    reused: int
    folder: Path

    def rows(self, split, *keys):
        files = examples.split_files(self.folder, split)
        for batch in examples.read_batches(files, keys, self.summary.shape):
            yield from zip(*(batch[key] for key in keys), strict=True)

    def examples(self):
        """Everything but the names, which differ from one layout to the next."""
        keys = examples.ID, examples.LABEL, examples.PIXELS
        return sorted(
            (split, image_id, label, pixels.tobytes())
            for split in SPLITS
            for image_id, label, pixels in self.rows(split, *keys)
        )


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Ingests a source, as ExampleGen does."""

    def read(data, cache_dir=None, arguments=None, **settings):
        options, folder = ImageOptions(**settings), tmp_path_factory.mktemp("examples")
        with tempfile.TemporaryDirectory() as scratch:
            found = ingest(
                open_source(str(data), options),
                options,
                data=str(data),
                examples_dir=folder,
                scratch=Path(scratch),
                cache_dir=cache_dir,
                **arguments or {},
            )
        return Ingested(found.summary, found.reused, folder)

    return read


@pytest.fixture
def listed(tmp_path_factory):
    """Lists a source, without decoding it."""

    def listed(data, **settings):
        source = open_source(str(data), ImageOptions(**settings))
        return source.read(tmp_path_factory.mktemp("scratch"))

    return listed
