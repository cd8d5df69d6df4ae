import logging

import psutil
import pytest

import topickin
from topickin.demo_store import make_store

distributed = pytest.importorskip("distributed")

LOG, APPS = make_store()
QUICK = {"topics": 6, "sweeps": 25, "chains": 2, "grid": 5, "blend": False}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            host="127.0.0.1",
            n_workers=3,
            threads_per_worker=1,
            processes=True,
            dashboard_address=None,
            silence_logs=logging.CRITICAL,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


@pytest.fixture
def saved(tmp_path):
    def train(data, **options):
        topickin.train(data, output=tmp_path / "model.tk", **QUICK | options)
        return (tmp_path / "model.tk").read_bytes()

    return train


@pytest.mark.parametrize(
    ("data", "options"),
    [
        pytest.param(LOG, {}, id="log"),
        pytest.param(LOG, {"weight": "preference"}, id="weighted"),
        pytest.param(LOG, {"time": "day"}, id="time"),
        pytest.param(LOG, {"topics": 300}, id="sparse"),
        pytest.param(LOG, {"items": APPS, "text": "description"}, id="collective"),
        pytest.param(APPS, {"text": "description"}, id="text"),
        pytest.param(LOG, {"grid": 1}, id="more workers than shards"),
    ],
)
def test_a_cluster_gives_the_same_file_as_one_machine(client, saved, data, options):
    assert saved(data, scheduler=client, **options) == saved(data, **options)


def test_workers_read_the_parts_of_a_folder(client, saved, tmp_path, inputs):
    (folder := tmp_path / "parts").mkdir()
    for number, part in enumerate(LOG.iter_slices(7_000)):
        part.write_parquet(folder / f"part-{number}.parquet")
    address = client.scheduler.address
    assert saved(folder, scheduler=address, weight="preference") == saved(LOG, weight="preference")
    assert saved(inputs / "hive-parts", scheduler=address) == saved(inputs / "clean.tsv")


def test_a_workers_notes_and_errors_reach_the_user(client, tmp_path, inputs, caplog):
    (tmp_path / "000000_0").write_bytes((inputs / "null-ids.tsv").read_bytes())
    topickin.train(tmp_path, scheduler=client, **QUICK)
    assert "Skipped 4 rows" in caplog.text
    (tmp_path / "000001_0").write_bytes((inputs / "one-field.tsv").read_bytes())
    with pytest.raises(topickin.DataError, match=r"000001_0.*21"):
        topickin.train(tmp_path, scheduler=client, **QUICK)


def test_a_killed_worker_changes_nothing(client, saved, caplog):
    victims = [psutil.Process(min(client.run(lambda: psutil.Process().pid).values()))]

    def kill_one(step):
        if step.stage == "Sampling" and step.sweeps_done == 50 and victims:
            victims.pop().kill()

    assert saved(LOG, scheduler=client, sweeps=60, progress=kill_one) == saved(LOG, sweeps=60)
    assert "A worker was lost" in caplog.text


def test_a_blank_address_is_refused():
    with pytest.raises(topickin.UsageError, match="needs an address"):
        topickin.train(LOG, scheduler=" ", **QUICK)
