"""A default `train` beside an earlier release, and how much of it is serial."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from datasets import DATASETS
from speed_tools import BETA, HEADING, Bench, Rows, command, duration, rate_row, time_row

_ROUNDS = 2
_RATE = """
import sys, time, statistics, topickin
ticks = []
def tick(step):
    if step.stage == "Sampling":
        ticks.append((time.perf_counter(), step.tokens_per_sweep))
topickin.train(
    sys.argv[1], text=sys.argv[3] or None, topics=200, alpha=0.05, beta=float(sys.argv[4]), chains=2,
    sweeps=60, blend=False, progress=tick,
)
sweeps = [after[0] - before[0] for before, after in zip(ticks[20:], ticks[21:])]
open(sys.argv[2], "w").write(str(ticks[0][1] / statistics.median(sweeps) / 1e6))
"""


def _jobs(bench: Bench) -> Iterator[tuple[str, list[str | Path]]]:
    yield "reference log", [bench.log()]
    for name in ("steam", "app-descriptions", "headlines", "sotu-dates"):
        dataset = DATASETS[name]
        yield name, [dataset.path(bench.data), *(f"--{flag}={to}" for flag, to in dataset.reading.items())]


def defaults(bench: Bench) -> Rows:
    """The two programs take turns, and each counts its best round: the first may compile."""
    if bench.release is None:
        raise SystemExit("defaults needs --release, an environment with an earlier topickin.")
    yield HEADING
    programs = "topickin", bench.release / "bin/topickin"
    for name, data in _jobs(bench):
        rounds = [
            [
                command(program, "train", *data, "-o", bench.work / f"default-{at}.tk")[0]
                for at, program in enumerate(programs)
            ]
            for _ in range(_ROUNDS)
        ]
        ours, theirs = map(min, zip(*rounds, strict=True))
        yield time_row(f"default `train`, {name}", ours, "the release", theirs, "2.5")
    texts = DATASETS["app-descriptions"].path(bench.data)
    for name, data, column in (
        ("reference log", bench.log(), ""),
        ("app-descriptions", texts, "description"),
    ):
        rounds = [
            [_rate(bench, python, data, column) for python in ("python", bench.release / "bin/python")]
            for _ in range(_ROUNDS)
        ]
        ours, theirs = map(median, zip(*rounds, strict=True))
        yield rate_row(f"sampling at K = 200, {name}", ours, "the release", theirs, "1.6")


def _rate(bench: Bench, python: str | Path, data: Path, column: str) -> float:
    command(python, "-c", _RATE, data, bench.work / "rate.txt", column, BETA)
    return float((bench.work / "rate.txt").read_text())


def serial_paths(bench: Bench) -> Rows:
    yield "default `train`", "work", "longest serial path", "its share", "16 cores, projected"
    script, result = Path(__file__).with_name("serial_path.py"), bench.work / "serial.json"
    for name, data in _jobs(bench):
        command("python", script, result, "train", *data, "-o", bench.work / "default-0.tk")
        work, path, projected = json.loads(result.read_text())
        yield name, duration(work), duration(path), f"{path / work:.0%}", duration(projected)
