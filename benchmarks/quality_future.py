"""What users take next: topickin with default options beside tuned peers. Prints Markdown.

    python benchmarks/quality_future.py DATA_FOLDER [--only future:retail ...] [--methods topickin ...]
        [--cuts 3] [--cache FILE] [--sasrec-python PYTHON] [--sasrec-seconds 600]

future   Each pair's first row. Train on the first 90%, 80% and 70% of the rows by time, and test on the
         tenth that follows, for the users and items that training saw. Peers are tuned on the cut at 60%.
repeats  The same with every row, and a user's own items may come again.
next     Train without each user's last two items. Given all but the last, find the last.

All figures are nDCG@10. With --cache, a method that is not run now shows its earlier result.
"""

import argparse
import json
import logging
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl
from datasets import dated_log

import topickin
from topickin.data.arrays import starts_of
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best_entries
from topickin.evaluation import baselines, metrics, tasks

Result = dict[str, Any]
"""`ndcg`, and what else a method tells: its `setting`, its `cpu` seconds of training, its `epochs`."""

CUTS, TUNING_CUT, TESTED_SHARE = (0.9, 0.8, 0.7), 0.6, 0.1
ROWS = {
    "future:movietweetings": ("popularity", "recent popularity", "decayed EASE", "SASRec"),
    "future:retail": ("popularity", "recent popularity", "decayed EASE", "SASRec"),
    "next:beauty": ("popularity", "SASRec"),
    "repeats:retail": ("recent popularity", "own most bought"),
}


@dataclass(frozen=True)
class Split:
    """Frames of `user, item, time`, oldest first. Users and items are numbered from 0."""

    task_name: str
    train: pl.DataFrame
    known: pl.DataFrame
    hidden: pl.DataFrame
    shape: tuple[int, int]

    def log(self, rows: pl.DataFrame) -> Interactions:
        rows, dated = rows.sort("user", maintain_order=True), self.task_name != "next"
        indptr = starts_of(np.bincount(rows["user"], minlength=self.shape[0]))
        items, times = rows["item"].to_numpy().astype(np.uint32), rows["time"].to_numpy().astype(float)
        return Interactions(indptr, items, self.shape[1], times=times, dated=dated)

    @cached_property
    def task(self) -> tasks.Task:
        users = np.unique(self.hidden["user"])
        known, wanted = self.log(self.known).take(users), self.log(self.hidden).take(users).matrix()
        task = tasks.history_task("user", users, known, wanted)
        return (
            replace(task, known=SparseRows.empty(len(users), self.shape[1]))
            if self.task_name == "repeats"
            else task
        )

    def ndcg(self, lists: SparseRows) -> float:
        return float(metrics.ndcg(lists, self.task.wanted).mean())

    def lists(self, users: np.ndarray, items: np.ndarray, ranks: np.ndarray) -> SparseRows:
        sizes = np.bincount(users, minlength=self.shape[0])[self.task.queries]
        listed = items[np.lexsort((ranks, users))].astype(np.uint32)
        return SparseRows(starts_of(sizes), listed, np.ones(len(listed), np.float32), self.shape[1])


@cache
def split_of(folder: Path, row: str, cut: float) -> Split:
    task, name = row.split(":")
    log = dated_log(folder, name).sort("time", maintain_order=True)
    log = log.with_columns(pl.col("user", "item").rank("dense").cast(pl.Int64) - 1)
    if task != "repeats":
        log = log.unique(["user", "item"], keep="first", maintain_order=True)
    shape = log["user"].n_unique(), log["item"].n_unique()
    if task == "next":
        later = pl.int_range(pl.len()).reverse().over("user")
        return Split(task, log.filter(later >= 2), log.filter(later >= 1), log.filter(later == 0), shape)
    start, end = (log["time"].quantile(min(share, 1)) for share in (cut, cut + TESTED_SHARE))
    past, future = log.filter(pl.col("time") < start), log.filter(pl.col("time").is_between(start, end))
    return Split(task, past, past, future.join(past, "user", "semi").join(past, "item", "semi"), shape)


def run_topickin(split: Split, options: dict[str, Any]) -> Result:
    """Through the public interface, from files as a user would have them."""
    with tempfile.TemporaryDirectory() as folder:
        train, known = Path(folder, "train.txt"), Path(folder, "known.txt")
        reading = {"format": "sequences"} if split.task_name == "next" else {}
        for path, rows in ((train, split.train), (known, split.known)):
            if reading:
                lines = rows.group_by("user", maintain_order=True).agg(pl.col("item").cast(str).str.join(" "))
                lines.write_csv(path, separator=" ", include_header=False, quote_style="never")
            else:
                rows.rename({"user": "user_id", "item": "item_id", "time": "timestamp"}).write_csv(path)
        start = time.process_time()
        model = topickin.train(train, **reading, **options)
        cpu = time.process_time() - start
        if split.task_name == "next":
            lists = model.recommend(histories=known, **reading)
        elif split.task_name == "repeats":
            lists = model.recommend(split.task.queries, include_owned=True)
        else:
            lists = model.recommend(split.task.queries)
    found = lists.select(pl.col("query", "item", "rank").cast(pl.Int64)).to_numpy().T
    return {"ndcg": split.ndcg(split.lists(*found)), "cpu": cpu}


def run_sasrec(split: Split, python: str, seconds: float) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "split.npz"), Path(folder, "lists.npz")
        train, known = (rows.select("user", "item").to_numpy().T for rows in (split.train, split.known))
        np.savez(given, train=train, known=known, users=split.task.queries)
        script = Path(__file__).with_name("quality_sasrec.py")
        subprocess.run([python, script, given, found, str(seconds)], check=True)
        with np.load(found) as result:
            ndcg = split.ndcg(split.lists(*result["lists"]))
            return {"ndcg": ndcg, "cpu": float(result["seconds"]), "epochs": int(result["epochs"])}


def own_most_bought(log: Interactions, task: tasks.Task) -> SparseRows:
    """The customer's own items, by their number of rows. Ties go to the item that all buy most."""
    own, rows = task.histories.matrix(), np.bincount(log.items, minlength=log.item_count)
    return best_entries(own.with_values(own.values + rows[own.columns] / (rows.max() + 1)), metrics.TOP)


PEERS: dict[str, tuple[Callable[..., SparseRows], list[dict[str, float]]]] = {
    "popularity": (baselines.popularity, [{}]),
    "own most bought": (own_most_bought, [{}]),
    "recent popularity": (
        baselines.recent_popularity,
        [{"half_life": half_life} for half_life in (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)],
    ),
    "decayed EASE": (
        partial(baselines.decayed_ease, max_items=4_096),
        [
            {"half_life": half_life, "penalty": penalty}
            for half_life in (0.01, 0.03, 0.1, 0.3)
            for penalty in (10, 100, 1_000)
        ],
    ),
}


def run_peer(name: str, split: Split, setting: dict[str, float]) -> Result:
    return {
        "ndcg": split.ndcg(PEERS[name][0](split.log(split.train), split.task, **setting)),
        "setting": setting,
    }


@cache
def tuned(name: str, folder: Path, row: str) -> dict[str, float]:
    settings = PEERS[name][1]
    if len(settings) == 1:
        return settings[0]
    return max(
        settings, key=lambda setting: run_peer(name, split_of(folder, row, TUNING_CUT), setting)["ndcg"]
    )


def run(method: str, row: str, cut: float, given: argparse.Namespace) -> Result:
    split = split_of(given.data, row, cut)
    if method == "topickin":
        return run_topickin(split, given.options)
    if method == "SASRec":
        return run_sasrec(split, given.sasrec_python, given.sasrec_seconds)
    return run_peer(method, split, tuned(method, given.data, row))


def table_row(row: str, method: str, results: list[Result | None]) -> str:
    done = [result for result in results if result is not None]
    mean = f"{fmean(result['ndcg'] for result in done):.4f}" if len(done) == len(results) else ""
    cuts = ", ".join("not run" if result is None else f"{result['ndcg']:.4f}" for result in results)
    cpu = f"{fmean(result['cpu'] for result in done):.0f}" if "cpu" in done[0] else ""
    setting = done[0].get("setting") or {key: done[0][key] for key in ("epochs",) if key in done[0]}
    cells = [*row.split(":"), method, mean, cuts, cpu, ", ".join(f"{k} {v}" for k, v in setting.items())]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    methods = ["topickin", *PEERS, "SASRec"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("--only", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--methods", nargs="*", choices=methods, default=methods)
    parser.add_argument("--cuts", type=int, default=len(CUTS), help="use only the latest so many")
    parser.add_argument("--cache", type=Path, help="a JSON file that keeps the results between runs")
    parser.add_argument("--options", type=json.loads, default={}, help='for train, as in {"sweeps": 60}')
    parser.add_argument("--sasrec-python", default=sys.executable, help="one with rectools[torch]")
    parser.add_argument("--sasrec-seconds", type=float, default=600, help="CPU seconds for each training")
    given = parser.parse_args()
    logging.getLogger("topickin").setLevel(logging.ERROR)

    kept = json.loads(given.cache.read_text()) if given.cache and given.cache.exists() else {}
    print("| task | data | method | mean | each cut, latest first | CPU seconds to train | setting |")
    print("| --- " * 7 + "|")
    for row in given.only:
        cuts = CUTS[: 1 if row.startswith("next") else given.cuts]
        for method in ("topickin", *ROWS[row]):
            keys = {f"{row} {cut} {method}": cut for cut in cuts}
            if method in given.methods:
                kept |= {key: run(method, row, cut, given) for key, cut in keys.items()}
                if given.cache:
                    given.cache.write_text(json.dumps(kept, indent=1))
            if keys.keys() & kept.keys():
                print(table_row(row, method, [kept.get(key) for key in keys]), flush=True)


if __name__ == "__main__":
    main()
