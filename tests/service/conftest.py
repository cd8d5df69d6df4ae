import pytest
from fastapi.testclient import TestClient

import topickin
from topickin.demo_store import make_store
from topickin.service.app import create_app


@pytest.fixture(scope="session")
def served_file(tmp_path_factory):
    log, apps = make_store()
    path = tmp_path_factory.mktemp("service") / "both.tk"
    topickin.train(log, items=apps, text="description", topics=8, sweeps=30, chains=1, blend=False).save(path)
    return path


@pytest.fixture(scope="session")
def connect():
    """Gives a client of a model file's service, with no socket between them."""
    return lambda path, **settings: TestClient(create_app(path, **settings), base_url="http://127.0.0.1")


@pytest.fixture(scope="module")
def client(connect, served_file):
    with connect(served_file) as opened:
        yield opened
