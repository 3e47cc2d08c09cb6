from tests.support import cli, json_lines


def test_predict_answers_every_file_and_gives_a_bad_one_its_own_error(published, tmp_path):
    (tmp_path / "cut.png").write_bytes((published.data / "one/0060.png").read_bytes()[:60])
    paths = [tmp_path / "cut.png", published.data / "two", tmp_path / "missing.png"]
    done = cli("predict", *paths, "--workdir", published.workdir, "--json")
    cut, *twos, missing = json_lines(done.stdout)
    assert "cut-off" in cut["error"]
    assert "no such file" in missing["error"]
    assert len(twos) == 60
    assert sum(row["label"] == "two" for row in twos) > 55
    assert done.returncode == 2
