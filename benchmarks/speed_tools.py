"""What the speed benchmarks share: inputs, clocks, and the two samplers behind one interface."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from app_store_log import write_log
from datasets import DATASETS

from topickin.data.corpus import Corpus
from topickin.data.reading.read import read_corpus
from topickin.data.recipe import ReadOptions
from topickin.data.weighting import token_weights
from topickin.lda.backend import thread_backend
from topickin.lda.gibbs.plan import choose_plan
from topickin.lda.options import TrainOptions
from topickin.lda.run import Run, first_state

THREADS, BETA = 2, 0.01
HEADING = ("what", "topickin", "beside", "ratio", "target")
Rows = Iterator[tuple[str, ...]]

# As from a shell: importing Polars here has set the second, with which a child keeps freed memory for longer.
_NOT_INHERITED = ("PYTHONDONTWRITEBYTECODE", "_RJEM_MALLOC_CONF")

# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_MEASURE = (
    "import resource, subprocess, sys, time; began = time.perf_counter();"
    "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
    "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)"
)


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    release: Path | None = None
    """A virtual environment that holds an earlier topickin."""

    def log(self, scale: float = 1, seed: int = 0) -> Path:
        """The reference log, or a multiple of it."""
        path = self.work / f"log-{scale}-{seed}.tsv"
        if not path.exists():
            write_log(path, scale, seed)
        return path

    def reference_model(self) -> Path:
        """The default model of the reference log."""
        path = self.work / "reference.tk"
        if not path.exists():
            command("topickin", "train", self.log(), "-o", path)
        return path

    def corpus(self, name: str) -> Corpus:
        return (
            read_corpus(self.log(), ReadOptions())
            if name == "reference log"
            else DATASETS[name].corpus(self.data)
        )


def seconds(job: Callable[[], Any], repeats: int = 1) -> float:
    """The median time of `job`."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return median(times)


def program(name: str | Path) -> str:
    """A program of this environment, or the one at an absolute path."""
    return str(Path(sys.executable).parent / name)


def command(name: str | Path, *arguments: Any, **environment: str) -> tuple[float, float]:
    """The seconds and peak megabytes of an installed program."""
    variables = {key: value for key, value in os.environ.items() if key not in _NOT_INHERITED}
    call = [sys.executable, "-c", _MEASURE, program(name), *map(str, arguments)]
    ended = subprocess.run(call, capture_output=True, text=True, env=variables | environment, check=False)
    if ended.returncode:
        raise RuntimeError(ended.stderr)
    elapsed, megabytes = map(float, ended.stdout.split())
    return elapsed, megabytes


@contextmanager
def serving(model: Path, *options: str) -> Iterator[str]:
    call = [program("topickin"), "serve", str(model), "--host", "127.0.0.1", "--port", "0", *options]
    with subprocess.Popen(call, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0].rstrip("/")
        finally:
            server.terminate()


class Ours:
    """The loop that `train` runs, on one chain with fixed priors."""

    def __init__(
        self,
        corpus: Corpus,
        topics: int,
        alpha: float,
        seed=0,
        threads=THREADS,
        weighting="none",
        create_backend=thread_backend,
    ):
        options = TrainOptions(topics=topics, alpha=alpha, beta=BETA, sweeps=10_000)
        weights = token_weights(corpus, weighting)
        backend = create_backend(corpus, weights, choose_plan(corpus, topics), seed, threads)
        backend.start(1)
        if corpus.times is not None:  # the Beta parameters are refitted at the usual pace
            options = replace(options, sweeps=None)
        self._run = Run(
            backend,
            corpus,
            weights,
            options,
            replace(first_state(corpus, topics, 1, options), last_sweep=10_000),
        )
        self.tokens = len(corpus.words)

    def train(self, sweeps: int) -> None:
        for _ in range(sweeps):
            self._run.advance(averaging=False)

    def likelihood(self) -> float:
        self._run.check()
        return self._run.state.checks[-1][1][0]


class Tomotopy:
    def __init__(self, documents: list[list[str]], topics: int, alpha: float, seed=0, **options: Any):
        from tomotopy import LDAModel

        self.model = LDAModel(k=topics, alpha=alpha, eta=BETA, seed=seed, **options)
        self.model.optim_interval = 0
        for words in filter(None, documents):
            self.model.add_doc(words)
        self.model.train(0, workers=THREADS)
        self.tokens = self.model.num_words

    def train(self, sweeps: int) -> None:
        self.model.train(sweeps, workers=THREADS, callback_interval=0)

    def likelihood(self) -> float:
        return self.model.ll_per_word


def token_lists(corpus: Corpus) -> list[list[str]]:
    names = np.array([f"w{word}" for word in range(corpus.modality_starts[-1])], object)
    return [words.tolist() for words in np.split(names[corpus.words], corpus.indptr[1:-1])]


def rates(*samplers: Any, sweeps: int = 10, rounds: int = 3) -> list[float]:
    """Each sampler's million tokens a second, by its median round. They take turns, to share the noise."""
    times = [
        [seconds(lambda sampler=sampler: sampler.train(sweeps)) for sampler in samplers]
        for _ in range(rounds)
    ]
    return [
        sampler.tokens * sweeps / taken / 1e6
        for sampler, taken in zip(samplers, np.median(times, axis=0), strict=True)
    ]


def rate_row(what: str, ours: float, name: str, theirs: float, target: str) -> tuple[str, ...]:
    return what, f"{ours:.1f}M tokens/s", f"{name} {theirs:.1f}M", f"{ours / theirs:.2f}", target


def time_row(what: str, ours: float, name: str, theirs: float, target: str) -> tuple[str, ...]:
    return what, duration(ours), f"{name} {duration(theirs)}", f"{theirs / ours:.2f}", target


def lone_row(what: str, figure: str, target: str) -> tuple[str, ...]:
    return what, figure, "", "", target


def duration(elapsed: float) -> str:
    return f"{elapsed:.3g} s" if elapsed >= 0.1 else f"{elapsed * 1e3:.3g} ms"
