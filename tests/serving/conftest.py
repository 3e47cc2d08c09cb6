import pytest

from pixelgate.components.model.session import SessionModel
from tests.serving.servers import FILES, serve


@pytest.fixture(scope="session")
def model(published):
    return SessionModel(published.result.model_dir)


@pytest.fixture(scope="session")
def expected(model):
    """The outputs for FILES, got as the Evaluator gets them."""
    return model.predict(FILES)


@pytest.fixture(scope="session")
def server(published):
    with serve(published.result.model_dir.parent) as running:
        yield running
