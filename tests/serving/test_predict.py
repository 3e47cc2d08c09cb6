"""`pixelgate predict` and `pixelgate serve`, as a user types them."""

import csv
import io
import json
import signal
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pixelgate import Client, Prediction
from pixelgate.components.model.answers import Answer
from pixelgate.pipeline.cli.predictions import write_csv, write_json_lines, write_table
from tests.serving.servers import FILES
from tests.support import cli, command, json_lines


def test_predict_answers_every_file_and_gives_a_bad_one_its_own_error(published, tmp_path):
    (tmp_path / "cut.png").write_bytes((published.data / "one/0060.png").read_bytes()[:60])
    paths = [tmp_path / "cut.png", published.data / "two", tmp_path / "missing.png"]
    done = cli("predict", *paths, "--workdir", published.workdir, "--json")
    cut, *twos, missing = json_lines(done.stdout)
    assert "cut-off" in cut["error"]
    assert "no such file" in missing["error"]
    assert len(twos) == 60
    assert list(twos[0]) == ["path", "label", "confidence", "unfamiliar"]
    assert sum(row["label"] == "two" for row in twos) > 55
    assert done.returncode == 2


@pytest.mark.slow
def test_asking_a_server_loads_no_tensorflow(published, server):
    arguments = ["predict", published.data / "two", "--server", server.grpc, "--csv", "--verbose"]
    done = cli(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0
    assert len(list(csv.DictReader(io.StringIO(done.stdout)))) == 60
    assert "grpc" in done.stderr
    assert "tensorflow" not in done.stderr


@pytest.mark.slow
def test_serve_listens_on_loopback_until_it_is_stopped(published):
    arguments = ["serve", "--workdir", published.workdir, "--port", 0, "--rest-port", 0, "--json"]
    with subprocess.Popen(command(*arguments), stdout=subprocess.PIPE) as process:
        try:
            addresses = json.loads(process.stdout.readline())
            assert addresses["grpc"].startswith("127.0.0.1:")
            with Client.connect(addresses["rest"]) as client:
                assert client.classify(FILES[0]).label == "zero"
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0


def test_the_table_is_aligned_and_keeps_the_rows_before_a_failure():
    def predictions():
        yield Prediction("花.jpg", "rose", 0.912)
        yield Prediction("a\n\x1b.png", error="not an image")
        raise ConnectionError

    with pytest.raises(ConnectionError):
        write_table(predictions(), file := io.StringIO())
    assert file.getvalue().splitlines() == [
        "Image        Confidence  Label",
        "花.jpg            91.2%  rose",
        r"a\n\x1b.png  error: not an image",
    ]


def test_top_gives_the_runners_up_in_each_form():
    answer = Answer("rose", 0.7, {"lily": 0.1, "rose": 0.7, "tulip": 0.2}, unfamiliar=True)
    rows = [Prediction.of("a.jpg", answer), Prediction("b.jpg", error="not an image")]

    def written(write):
        write(rows, file := io.StringIO(), top=2)
        return file.getvalue()

    assert written(write_table).splitlines()[1:3] == [
        "a.jpg       70.0%  rose  (unfamiliar image)",
        "            20.0%  tulip",
    ]
    good, bad = json_lines(written(write_json_lines))
    assert good["unfamiliar"] is True
    assert good["top"][1:] == [{"label": "tulip", "confidence": 0.2}]
    assert list(bad) == ["path", "error"]
    good, bad = csv.DictReader(io.StringIO(written(write_csv)))
    assert (good["unfamiliar"], good["label_2"], good["confidence_2"]) == ("True", "tulip", "0.2")
    assert bad["label_2"] == ""


@given(st.text('=+-@\t\r\n ",;a1', min_size=1))
def test_no_csv_cell_is_a_formula(text):
    write_csv([Prediction(text, text, 0.5)], file := io.StringIO())
    _, (path, label, confidence, error) = csv.reader(io.StringIO(file.getvalue()))
    assert (path, confidence, error) == (label, "0.5", "")
    assert not path.lstrip(" ").startswith(tuple("=+-@\t\r\n"))
    assert path.removeprefix("'") == text or not text.isprintable()
