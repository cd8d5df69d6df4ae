"""Lists in bulk and under rules, and `evaluate` on a large catalogue."""

from pathlib import Path

import polars as pl
from speed_interfaces import _write_log
from speed_tools import HEADING, Bench, Rows, command, duration, lone_row, seconds

import topickin


def lists(bench: Bench) -> Rows:
    """On the reference log, with its row numbers as times."""
    yield HEADING
    path = bench.work / "reference-dated.tk"
    if not path.exists():
        command("topickin", "train", _dated(bench.log()), "-o", path)
    elapsed, peak = command("topickin", "recommend", path, "--all")
    yield lone_row("`recommend --all`, with times", f"{duration(elapsed)}, {peak:.0f} MB", "20 s")
    model = topickin.load(path)
    item, user = model.view.corpus.item_ids[0], model.view.user_ids[0]
    calls = {
        "one `similar` in Python": (lambda: model.similar(item), "0.2 ms"),
        "one `popular`": (model.popular, ""),
        "one `recommend`": (lambda: model.recommend(user), ""),
        "the same with `diversity`": (lambda: model.recommend(user, diversity=0.3), ""),
        "the same with `explain`, 100 items": (lambda: model.recommend(user, 100, explain=True), ""),
        "the same with 1,000 items": (lambda: model.recommend(user, 1_000, explain=True), "10 times that"),
    }
    for what, (call, target) in calls.items():
        yield lone_row(what, duration(seconds(call, 101)), target)


def evaluation(bench: Bench) -> Rows:
    """The whole command with default options, training and all baselines included."""
    yield HEADING
    log = _write_log(bench.work / "catalogue.tsv", 200_000, 10, 200_000)
    elapsed, peak = command("topickin", "evaluate", log)
    yield lone_row("`evaluate`, 200,000 items", f"{duration(elapsed)}, {peak:.0f} MB", "120 s")


def _dated(log: Path) -> Path:
    rows = pl.read_csv(
        log, separator="\t", has_header=False, columns=[0, 1], new_columns=["user_id", "item_id"]
    )
    dated = log.with_suffix(".dated.tsv")
    rows.with_row_index("timestamp").select("user_id", "item_id", "timestamp").write_csv(
        dated, separator="\t"
    )
    return dated
