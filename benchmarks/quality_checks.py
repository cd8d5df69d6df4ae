"""What a model with default options must show on real text. A check gives the lines of a Markdown table."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from datasets import DATASETS
from quality_contests import TOPICS, held_out_texts

import topickin
from topickin.data.bag_of_words import word_bags
from topickin.evaluation.perplexity import perplexity

_TIMES_AS_FAST = 20
_ERAS = {"rebellion": (1860, 1869), "soviet": (1946, 1991)}


def sotu_peaks(folder: Path) -> Iterator[str]:
    """The topics of the Civil War and of the Cold War peak in their own decades."""
    yield "| seed | word | top words of its main topic | peak | span | wanted | met |"
    yield "| --- " * 7 + "|"
    for seed in range(3):
        model = _train("sotu-dates", folder, seed)
        for word, (first, last) in _ERAS.items():
            rows = model.topics(6, kind="text").filter(pl.col("topic") == model.word(word, 1)["topic"][0])
            peak, start, end = (int(rows[name][0][:4]) for name in ("peak", "start", "end"))
            met = "yes" if first <= peak <= last else "NO"
            words = ", ".join(rows["word"])
            yield f"| {seed} | {word} | {words} | {peak} | {start}-{end} | {first}-{last} | {met} |"


def estimator_speed(folder: Path) -> Iterator[str]:
    """How soon the estimator reaches the held-out perplexity that scikit-learn's own has by default."""
    from sklearn.decomposition import LatentDirichletAllocation

    from topickin.sklearn import LDA

    contest = held_out_texts(DATASETS["ap"].corpus(folder), 0)
    counts = word_bags(contest.train).to_scipy().astype(float)

    def timed(model: Any) -> tuple[float, float]:
        start = time.perf_counter()
        model.fit(counts)
        seconds = time.perf_counter() - start
        fit = (model.components_.T / model.components_.sum(axis=1)).astype(np.float32)
        return seconds, perplexity(
            contest.known, contest.hidden, fit, np.ones(TOPICS) * model.doc_topic_prior_
        ).value

    LDA(TOPICS, max_iter=20).fit(counts)  # compiles the kernels, or loads them
    their_seconds, goal = min(
        timed(LatentDirichletAllocation(TOPICS, random_state=0, n_jobs=jobs)) for jobs in (1, -1)
    )
    for sweeps in range(5, 500, 5):
        seconds, reached = timed(LDA(TOPICS, max_iter=sweeps, random_state=0))
        if reached <= goal:
            break
    met = "yes" if reached <= goal and their_seconds >= _TIMES_AS_FAST * seconds else "NO"
    yield "| estimator | seconds | perplexity | times as fast | met |"
    yield "| --- " * 5 + "|"
    yield f"| LatentDirichletAllocation | {their_seconds:.2f} | {goal:,.0f} | 1 | |"
    times = their_seconds / seconds
    yield f"| topickin, {sweeps} sweeps | {seconds:.2f} | {reached:,.0f} | {times:.1f} | {met} |"


def _train(name: str, folder: Path, seed: int) -> topickin.Model:
    return topickin.train(DATASETS[name].path(folder), seed=seed, **DATASETS[name].options(folder))


CHECKS = {"peaks:sotu": sotu_peaks, "sklearn:ap": estimator_speed}
