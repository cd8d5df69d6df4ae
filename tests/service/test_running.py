import gc
import hashlib
import shutil
import socket
import time
import weakref

import pytest

import topickin
from topickin.service.app import create_app
from topickin.service.loading import Loaded
from topickin.service.running import serve


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("[::1]:80", 200),
        ("127.0.0.1.example", 403),
        ("store.example", 403),
        ("", 403),
    ],
)
def test_a_foreign_host_is_refused(client, host, status):
    assert client.get("/health", headers={"host": host}).status_code == status


@pytest.mark.parametrize(("host", "token"), [("0.0.0.0", None), ("", None), ("store.example", "")])
def test_any_other_address_needs_a_token(served_file, host, token):
    with pytest.raises(topickin.UsageError, match="`token`"):
        create_app(served_file, host, token)


def test_a_dropped_model_is_freed_without_the_garbage_collector(served_file):
    Loaded(served_file)  # importing and compiling leave cycles that hold their callers' frames
    gc.disable()
    try:
        model = Loaded(served_file)
        assert len(model.model.similar("10001"))
        trained = weakref.ref(model.model.view.trained)
        del model
        assert trained() is None
    finally:
        gc.enable()


def test_every_request_needs_the_token(connect, served_file):
    client = connect(served_file, host="0.0.0.0", token="secret")
    for path in ("/", "/health", "/openapi.json", "/recommend?user=u0001", "/similar?item=10001"):
        assert client.get(path).status_code == 401
    for wrong in (b"Bearer secre", b"secret", b"Basic =", b"Bearer \xff"):
        assert client.get("/health", headers={"authorization": wrong}).status_code == 401
    assert client.get(
        "/health", headers={"authorization": "Bearer secret", "host": "store.example"}
    ).is_success
    assert client.get("/health", auth=("anyone", "secret")).is_success


def test_a_new_file_is_taken_and_a_damaged_one_is_not(connect, served_file, tmp_path):
    path = shutil.copy(served_file, tmp_path)
    with connect(path, reload_seconds=0.01) as client:

        def ask_until(**wanted):
            deadline = time.monotonic() + 30
            while not wanted.items() <= client.get("/health").json().items():
                assert client.get("/similar?item=10001").is_success
                assert time.monotonic() < deadline

        assert client.get("/similar?item=10002").is_success
        (tmp_path / served_file.name).write_bytes(served_file.read_bytes()[:5_000])
        ask_until(stale=True, items=160)
        topickin.load(served_file).update(remove_items=[10002], sweeps=2).save(path, force=True)
        ask_until(stale=False, items=159)
        assert client.get("/similar?item=10002").status_code == 404


def test_a_port_in_use(served_file):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(topickin.OutputError, match="`port`"):
        serve(served_file, "127.0.0.1", taken.getsockname()[1], None, pytest.fail)


def test_health_has_the_checksum_of_the_file(client, served_file):
    assert client.get("/health").json()["checksum"] == hashlib.sha256(served_file.read_bytes()).hexdigest()


def test_metrics_count_requests_and_hold_no_id(connect, served_file):
    client = connect(served_file)
    for url in ("/recommend?user=u0001", "/recommend?user=u0002", "/recommend?user=u9", "/u0003"):
        client.get(url)
    metrics = client.get("/metrics").text
    assert 'topickin_requests_total{route="/recommend",status="200"} 2.0' in metrics
    assert 'topickin_requests_total{route="/recommend",status="404"} 1.0' in metrics
    assert 'topickin_request_seconds_count{route="other"} 1.0' in metrics and "u000" not in metrics
