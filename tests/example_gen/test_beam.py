import numpy as np
import pytest

from pixelgate import create_pipeline
from pixelgate.components.artifacts.examples import DataSummary, read_batches, split_files
from pixelgate.components.artifacts.preprocessing import Preprocessing
from pixelgate.components.common.splits import SPLITS
from pixelgate.components.example_gen import chunks
from pixelgate.pipeline.runner.launch import Launcher
from pixelgate.pipeline.runner.local import prepare
from tests.support import quick_config, write_folders

SEVERAL_PROCESSES = ("--direct_running_mode=multi_processing", "--direct_num_workers=2")


def first_two_steps(data, workdir, beam_args):
    config = quick_config(data, workdir).model_copy(update={"beam_args": beam_args})
    prepare(config)
    launcher = Launcher(create_pipeline(config), "run")
    examples = launcher.launch("ExampleGen").outputs["examples"].uri
    graph = launcher.launch("Transform").outputs["transform_graph"].uri
    summary, preprocess = DataSummary.read(examples), Preprocessing(graph, "standard")
    keys = ["image/id", "image/name", "image/label", "image/pixels"]
    files = [file for split in SPLITS for file in split_files(examples, split)]
    batches = list(read_batches(files, keys, summary.shape))
    return summary, batches, preprocess.classes, preprocess(batches[0]["image/pixels"]).numpy()


@pytest.mark.slow
def test_several_processes_give_what_one_does(tmp_path, monkeypatch):
    data = write_folders(tmp_path / "data")
    monkeypatch.setattr(chunks, "_CHUNK_IMAGES", 50)
    alone = first_two_steps(data, tmp_path / "alone", ())
    # Gone from this process only, so the work must really be done in others.
    monkeypatch.delattr(chunks, "DecodedChunk")
    np.testing.assert_equal(first_two_steps(data, tmp_path / "many", SEVERAL_PROCESSES), alone)
