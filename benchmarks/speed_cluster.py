"""Two one-thread Dask workers on this machine, with 10 times the reference log."""

import filecmp
import logging
import resource
from pathlib import Path

import polars as pl
from distributed import Client, LocalCluster
from speed_tools import BETA, HEADING, Bench, Ours, Rows, command, duration, lone_row, rate_row, rates

from topickin.cluster.backend import DaskBackend
from topickin.cluster.workers import Workers
from topickin.data.reading.read import read_corpus
from topickin.data.recipe import ReadOptions
from topickin.data.scattered import scattered

_LOCAL = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "silence_logs": logging.ERROR,
    "processes": True,
}
_OPTIONS = ("-k", 50, "--alpha", 0.2, "--beta", BETA, "--chains", 1, "--sweeps", 100)


def cluster(bench: Bench) -> Rows:
    yield HEADING
    with LocalCluster(n_workers=2, threads_per_worker=1, **_LOCAL) as workers, Client(workers) as client:
        yield from _whole_job(bench, client)
        corpus, backend = read_corpus(bench.log(10), ReadOptions()), DaskBackend(host := Workers(client))
        on_workers = Ours(scattered(corpus, host), 50, 0.2, create_backend=backend.create_backend)
        spread, threaded = rates(on_workers, Ours(corpus, 50, 0.2), sweeps=5, rounds=11)
        backend.close()
    yield rate_row("sampling on the two workers", spread, "two threads", threaded, "0.8")


def _whole_job(bench: Bench, client: Client) -> Rows:
    models, scheduler = [bench.work / f"{name}.tk" for name in ("spread", "alone")], client.scheduler.address
    command(
        "topickin", "train", _parts(bench, 0.5), *_OPTIONS, "--scheduler", scheduler, "-o", models[0]
    )  # compiles
    folder = _parts(bench, 10)
    spread, peak = command("topickin", "train", folder, *_OPTIONS, "--scheduler", scheduler, "-o", models[0])
    worker_peak = (
        max(client.run(lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss).values()) * 1024 / 1e6
    )
    alone, its_peak = command("topickin", "train", folder, *_OPTIONS, "-o", models[1])
    yield (
        "`train` on two one-thread workers, 10 times the log in 20 Parquet parts",
        f"{duration(spread)}; client {peak:,.0f} MB, a worker {worker_peak:,.0f} MB",
        f"two threads {duration(alone)}, {its_peak:,.0f} MB",
        f"{alone / spread:.2f}",
        "",
    )
    yield lone_row(
        "their model files", "the same" if filecmp.cmp(*models, shallow=False) else "DIFFER", "the same"
    )


def _parts(bench: Bench, scale: float) -> Path:
    folder = bench.work / f"parts-{scale}"
    if not folder.exists():
        folder.mkdir()
        rows = pl.read_csv(
            bench.log(scale), separator="\t", has_header=False, new_columns=["user_id", "item_id"]
        )
        for number, part in enumerate(rows.iter_slices(-(-len(rows) // 20))):
            part.write_parquet(folder / f"part-{number:02}.parquet")
    return folder
