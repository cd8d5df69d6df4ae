import gc
import gzip
import logging
import threading
import time
import tracemalloc

import numpy as np
import polars as pl
import psutil
import pytest

import topickin
from topickin.cluster.workers import Workers
from topickin.data.reading.read import read_corpus
from topickin.data.recipe import ReadOptions
from topickin.demo_store import make_store

distributed = pytest.importorskip("distributed")
dask = pytest.importorskip("dask")

LOG, APPS = make_store()
QUICK = {"topics": 6, "sweeps": 12, "chains": 2, "grid": 5, "blend": False}


@pytest.fixture(scope="module")
def client():
    with (
        dask.config.set({"distributed.worker.profile.enabled": False}),  # its profiler costs much time
        distributed.LocalCluster(
            host="127.0.0.1",
            n_workers=3,
            threads_per_worker=1,
            processes=True,
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as connected,
    ):
        connected.run(gc.set_threshold, *gc.get_threshold())
        yield connected


@pytest.fixture
def saved(tmp_path):
    def train(data, **options):
        topickin.train(data, output=tmp_path / "model.tk", **QUICK | options)
        return (tmp_path / "model.tk").read_bytes()

    return train


def as_parts(table, folder, count=7):
    folder.mkdir()
    for number, part in enumerate(table.iter_slices(-(-len(table) // count))):
        part.write_parquet(folder / f"part-{number}.parquet")
    return folder


COLLECTIVE = {"items": APPS, "text": "description"}
VARIANTS = {
    "log": (LOG, {"blend": True, "topics": None, "time": "none"}),
    "quick chains, a coarse start, more workers than shards": (
        LOG,
        {"topics": 24, "chains": None, "sweeps": None, "grid": 1},
    ),
    "filtered and weighted": (
        LOG,
        {"items": APPS, "where": "stars > 3", "min_users": 30, "weight": "preference", "weighting": "tfidf"},
    ),
    "times for the lists": (LOG, {"blend": True}),
    "returns and ratings": (
        LOG.with_columns(quantity=pl.int_range(pl.len()) % 7 - 1),
        {"weight": "quantity", "rows": "preference > 0.2"},
    ),
    "seeds": (APPS, {"text": "description", "seeds": {"fantasy": ["dragon"]}}),
    "sparse, with time": (LOG, {"topics": 300, "time": "day"}),
    "collective": (LOG, COLLECTIVE | {"time": "day", "weight": "preference", "blend": True}),
    "text": (APPS, {"text": "description", "tags": "tags", "where": "stars > 3", "blend": True}),
    "text with time": (APPS, {"text": "description", "time": "released", "weight": "stars"}),
    "text without ids": (
        APPS.select(text=pl.col("description").repeat_by(3).list.join(" ")),
        {"text": "text"},
    ),
    "repeated texts, and text in where": (
        pl.concat([APPS, APPS.head(5)]),
        {"text": "description", "where": "length(description) % 2 = 0"},
    ),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_workers_that_read_a_folder_give_the_same_file_as_one_machine(client, saved, tmp_path, variant):
    table, options = VARIANTS[variant]
    folder = as_parts(table, tmp_path / "parts")
    assert saved(folder, scheduler=client, **options) == saved(table, **options)


def test_so_do_a_frame_a_hive_folder_and_lines_of_tokens(client, saved, tmp_path, inputs):
    address = client.scheduler.address
    assert saved(LOG, scheduler=address, **COLLECTIVE) == saved(LOG, **COLLECTIVE)
    assert saved(inputs / "hive-parts", scheduler=address) == saved(inputs / "clean.tsv")
    (folder := tmp_path / "lines").mkdir()
    for number, line in enumerate(["a\tx\ty", "", "b\ty\tz\tz", "a\tz\tw"]):
        (folder / f"00000{number}_0").write_text(line)
    assert saved(folder, scheduler=address, format="tokens") == saved(folder, format="tokens")


def test_so_do_compressed_sequences_and_a_model_like_another(client, saved, tmp_path):
    (folder := tmp_path / "lines").mkdir()
    lines = LOG.group_by("user_id", maintain_order=True).agg(pl.col("item_id").cast(str).str.join(" "))
    for number, part in enumerate(lines.iter_slices(800)):
        text = "".join(f"{user} {items}\n" for user, items in part.rows())
        (folder / f"00000{number}_0.gz").write_bytes(gzip.compress(text.encode()))
    options = {"format": "sequences", "like": topickin.train(LOG, **QUICK), "seed": 1}
    assert saved(folder, scheduler=client, **options) == saved(folder, **options)


def test_a_paused_worker_is_waited_for(client):
    def set_status(name, dask_worker):
        dask_worker.memory_manager.memory_pause_fraction = False  # or Dask would resume it by itself
        dask_worker.status = distributed.Status[name]

    workers, paused = Workers(client), [min(client.nthreads())]
    client.run(set_status, "paused", workers=paused)
    while client.sync(client.scheduler.ncores_running, workers=paused):
        time.sleep(0.01)
    resuming = threading.Timer(0.8, client.run, (set_status, "running"), {"workers": paused})
    resuming.start()
    assert workers.fetch(workers.put(0, "piece")) == "piece"
    resuming.join()


def test_no_process_holds_all_the_tokens(client, tmp_path):
    rows, random = 3_000_000, np.random.default_rng(0)
    log = pl.DataFrame(
        {"user_id": random.integers(3_000, size=rows), "item_id": random.integers(99, size=rows)}
    )
    folder, options = as_parts(log, tmp_path / "parts", 12), QUICK | {"sweeps": 2, "chains": 1}
    words = read_corpus(folder, ReadOptions(), Workers(client)).words
    assert len({home for handle in words.handles for home in client.who_has(handle)[handle.key]}) == 3
    assert max(np.diff(words.indptr)) < rows / 5

    topickin.train(LOG, scheduler=client, **options)  # so that no import is traced
    tracemalloc.start()
    try:
        model = topickin.train(folder, scheduler=client, output=tmp_path / "model.tk", **options)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < rows * words.dtype.itemsize
    assert model.recommend("7").equals(topickin.load(tmp_path / "model.tk").recommend("7"))


def test_a_job_that_the_workers_cannot_hold_is_refused(client, monkeypatch):
    assert Workers(client).least_memory() > 1_000
    monkeypatch.setattr(Workers, "least_memory", lambda _: 1_000)
    with pytest.raises(topickin.DataError, match="memory on each worker"):
        topickin.train(LOG, scheduler=client, **QUICK)


def test_a_workers_notes_and_errors_reach_the_user(client, tmp_path, inputs, caplog):
    (tmp_path / "000000_0").write_bytes((inputs / "null-ids.tsv").read_bytes())
    topickin.train(tmp_path, scheduler=client, **QUICK)
    assert "Skipped 4 rows" in caplog.text
    (tmp_path / "000001_0").write_bytes((inputs / "one-field.tsv").read_bytes())
    with pytest.raises(topickin.DataError, match=r"000001_0.*21"):
        topickin.train(tmp_path, scheduler=client, **QUICK)


def test_a_worker_that_sees_other_files_is_no_silent_loss(client, tmp_path, monkeypatch):
    folder = as_parts(LOG, tmp_path / "parts")
    seen_here = [*sorted(folder.iterdir()), folder / "part-0.parquet"]
    monkeypatch.setattr("topickin.io.files.parts_of", lambda _: seen_here)
    with pytest.raises(topickin.DataError, match="does not see the same files"):
        topickin.train(folder, scheduler=client, **QUICK)


def test_a_bad_time_is_found_in_its_part(client, tmp_path):
    log = LOG.with_columns(LOG["day"].cast(pl.String).scatter(len(LOG) - 1, "soon"))
    with pytest.raises(topickin.DataError, match=r"part-6\.parquet, row \d+.*soon"):
        topickin.train(as_parts(log, tmp_path / "parts"), time="day", scheduler=client, **QUICK)


@pytest.mark.parametrize(("stage", "sweep"), [("Preparing", 0), ("Sampling", 25), ("Averaging", 0)])
def test_a_killed_worker_changes_nothing(client, saved, tmp_path, caplog, stage, sweep):
    client.wait_for_workers(3)
    victims = [psutil.Process(min(client.run(lambda: psutil.Process().pid).values()))]

    def kill_one(step):
        if (step.stage, step.sweeps_done) == (stage, sweep) and victims:
            victims.pop().kill()

    folder = as_parts(LOG, tmp_path / "parts")
    assert saved(folder, scheduler=client, sweeps=30, progress=kill_one) == saved(LOG, sweeps=30)
    assert "A worker was lost" in caplog.text


def test_a_blank_address_is_refused():
    with pytest.raises(topickin.UsageError, match="needs an address"):
        topickin.train(LOG, scheduler=" ", **QUICK)
