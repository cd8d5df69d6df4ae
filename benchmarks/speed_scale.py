"""Large logs and many topics."""

import re
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from speed_interfaces import write_texts
from speed_tools import (
    BETA,
    HEADING,
    THREADS,
    Bench,
    Ours,
    Rows,
    Tomotopy,
    command,
    duration,
    lone_row,
    rate_row,
    rates,
    seconds,
    time_row,
    token_lists,
)

from topickin.data.reading.read import read_corpus
from topickin.data.recipe import ReadOptions


class Race(NamedTuple):
    """MALLET's time for 200 sweeps, and its likelihood after 50 and after 200."""

    seconds: float
    early: float
    goal: float

    def is_lost(self, elapsed: float, reached: float) -> bool:
        """Past MALLET's time, or at half of it still short of where MALLET was a quarter of the way."""
        return elapsed > self.seconds or (elapsed > self.seconds / 2 and reached < self.early)


def _train(bench: Bench, scale: float, topics: int) -> tuple[float, float]:
    options = ("-k", topics, "--alpha", 10 / topics, "--beta", BETA, "--chains", 1, "--sweeps", 100)
    return command("topickin", "train", bench.log(scale), *options, "-o", bench.work / "scale.tk")


def scale(bench: Bench) -> Rows:
    yield HEADING
    _train(bench, 0.05, 1000)  # compiles
    (once, _), (tenfold, peak) = _train(bench, 1, 50), _train(bench, 10, 50)
    figure = f"{duration(tenfold)}, {peak:,.0f} MB"
    yield (
        "`train`, 10 times the log",
        figure,
        f"the log {duration(once)}",
        f"{tenfold / once:.2f}",
        "at most 11; 1,200 MB",
    )
    elapsed, peak = _train(bench, 10, 1000)
    yield lone_row("the same at K = 1000", f"{duration(elapsed)}, {peak:,.0f} MB", "2,000 MB")
    corpus = read_corpus(bench.log(10), ReadOptions())
    many, few = rates(Ours(corpus, 1000, 0.01), Ours(corpus, 50, 0.2), sweeps=4, rounds=5)
    yield rate_row("its sampling", many, "K = 50", few, "0.33")
    for name, alpha in (("reference log", 0.2), ("nips", 0.1)):
        corpus = bench.corpus(name)
        two, one = rates(
            *(Ours(corpus, 50, alpha, threads=threads) for threads in (2, 1)), sweeps=10, rounds=21
        )
        yield rate_row(f"two threads, {name}", two, "one", one, "1.8")
    texts, model = write_texts(bench.work / "200k.tsv", 200_000, 40), bench.work / "200k.tk"
    command(
        "topickin", "train", texts, "--text", "text", "-k", 50, "--chains", 1, "--sweeps", 100, "-o", model
    )
    elapsed, peak = command("topickin", "similar", model, "--all")
    yield lone_row(
        "`similar --all`, 200,000 documents", f"{duration(elapsed)}, {peak:,.0f} MB", "120 s; 2,000 MB"
    )


def huge(bench: Bench) -> Rows:
    yield HEADING
    elapsed, peak = _train(bench, 50, 50)
    yield lone_row("`train`, 50 times the log", f"{duration(elapsed)}, {peak:,.0f} MB", "6,000 MB")


def many_topics(bench: Bench) -> Rows:
    """The time to MALLET's likelihood after 200 sweeps. A peer that falls far behind is stopped."""
    yield HEADING
    if not shutil.which("mallet"):
        raise SystemExit("many-topics needs MALLET's `mallet` on the PATH.")
    corpus = bench.corpus("nips")
    documents = token_lists(corpus)
    (lines := bench.work / "nips.txt").write_text(
        "".join(f"{n} x {' '.join(words)}\n" for n, words in enumerate(documents))
    )
    _mallet(
        "import-file",
        "--input",
        lines,
        "--output",
        lines.with_suffix(".mallet"),
        "--keep-sequence",
        "--token-regex",
        r"\w+",
    )
    Ours(corpus, 1000, 0.005).train(1)  # compiles
    for topics, target in ((1000, "4"), (5000, "2")):
        race = _run_mallet(lines.with_suffix(".mallet"), topics)
        times = {
            "MALLET": race.seconds,
            "topica": _topica_time(documents, topics, race),
            "tomotopy": _time_to(lambda k=topics: Tomotopy(documents, k, 5 / k), race),
        }
        ours, fastest = _time_to(lambda k=topics: Ours(corpus, k, 5 / k), race), min(times, key=times.get)
        goal = race.goal
        yield time_row(
            f"nips, K = {topics}, to {goal:.3f} a token",
            ours,
            f"{fastest} (fastest of three)",
            times[fastest],
            target,
        )


def _mallet(*arguments: object) -> str:
    return subprocess.run(["mallet", *map(str, arguments)], capture_output=True, text=True, check=True).stderr


def _run_mallet(corpus: Path, topics: int) -> Race:
    began = time.perf_counter()
    printed = _mallet(
        "train-topics", "--input", corpus, "--num-topics", topics, "--alpha", 5, "--beta", BETA,
        "--num-iterations", 200, "--num-threads", THREADS, "--optimize-interval", 0,
        "--show-topics-interval", 0, "--random-seed", 1,
    )  # fmt: skip
    every_ten_sweeps = list(map(float, re.findall(r"LL/token: (\S+)", printed)))
    return Race(time.perf_counter() - began, every_ten_sweeps[4], every_ten_sweeps[-1])


def _time_to(make, race: Race) -> float:
    """Set-up and sweeps count; computing the likelihood does not."""
    began = time.perf_counter()
    sampler = make()
    elapsed = time.perf_counter() - began
    while (reached := sampler.likelihood()) < race.goal:
        if race.is_lost(elapsed, reached):
            return float("inf")
        elapsed += seconds(lambda: sampler.train(5))
    return elapsed


def _topica_time(documents: list[list[str]], topics: int, race: Race) -> float:
    from topica import LDA

    began, reached = time.perf_counter(), [float("inf")]

    def look(_: int, __: int, figures: dict[str, float]) -> None:
        if figures["ll"] >= race.goal:
            reached.append(time.perf_counter() - began)
        if figures["ll"] >= race.goal or race.is_lost(time.perf_counter() - began, figures["ll"]):
            raise KeyboardInterrupt

    model = LDA(topics, alpha_sum=5, beta=BETA, optimize_interval=0, num_threads=THREADS)
    with suppress(KeyboardInterrupt):
        model.fit(documents, iters=2_000, progress=look, progress_interval=10, keep_theta_draws=False)
    return min(reached)
