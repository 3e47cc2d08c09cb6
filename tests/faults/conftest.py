import pytest

from tests.faults.night import Night


@pytest.fixture(scope="session")
def rehearsed_night(tmp_path_factory):
    return Night(tmp_path_factory.mktemp("night"))


@pytest.fixture
def night(rehearsed_night):
    rehearsed_night.rewind()
    return rehearsed_night
