import os
import subprocess
import sys
from pathlib import Path

TESTS = """
import pytest
def test_expected(): pytest.skip("there is a GPU")
def test_in_the_body(): pytest.skip("no server")
@pytest.mark.skip("no browser")
def test_marked(): pass
"""


def test_only_the_skips_that_ci_expects_pass(tmp_path):
    (tmp_path / "test_some.py").write_text(TESTS)
    (tmp_path / "test_whole.py").write_text("import pytest; pytest.importorskip('absent')")
    environment = os.environ | {
        "EXPECTED_SKIPS": "GPU|public data",
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    command = [sys.executable, "-m", "pytest", "-ptests.skips", "--continue-on-collection-errors"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "1 failed, 1 skipped, 2 errors" in done.stdout
