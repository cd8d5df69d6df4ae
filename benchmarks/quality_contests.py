"""The contests of the quality benchmark: a data set's split, its tasks, and how each side is scored."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from datasets import DATASETS
from quality_peers import Peer

from topickin.data.bag_of_words import word_bags
from topickin.data.corpus import Corpus
from topickin.data.interactions import Interactions
from topickin.data.recipe import ReadOptions
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best
from topickin.evaluation import models, splits, tasks
from topickin.evaluation.comparison import judge_topics, topic_metrics
from topickin.evaluation.labels import read_labels
from topickin.evaluation.tasks import Task
from topickin.lda.coherence import TOP_WORDS
from topickin.lda.options import TrainOptions
from topickin.machine import available_cores
from topickin.progress import Monitor
from topickin.queries.view import View
from topickin.training.trainer import Trainer

Scores = dict[str, float]
"""By task."""

TOPICS = 50
"""For both sides, where the topics themselves are compared."""

_VALIDATION_SEED = 1_000
_VALIDATION_SHARE = 0.2


@dataclass(eq=False)
class Lists:
    """Tasks that one training run answers."""

    train: Corpus
    tasks: list[Task]
    validation: Callable[[], "Lists"] = field(init=False)

    def peer(self, peer: Peer, setting: dict[str, Any]) -> Scores:
        return self._scores(peer.fit(self.train, **setting))

    def ours(self, seed: int) -> dict[str, Scores]:
        view, seconds = _train(self.train, TrainOptions(seed=seed))
        alone = models.topics_alone(view)
        scores = {
            "topickin": self._scores(lambda task: models.model_lists(view, task)),
            "topics alone": self._scores(lambda task: models.model_lists(alone, task)),
            "seconds": {task.name: seconds for task in self.tasks},
        }
        if self.tasks[0].name != "cold":
            plain = models.train_reference(self.train, seed, None, available_cores(), Monitor())
            scores["reference"] = self._scores(lambda task: models.reference_lists(plain, task))
        return scores

    def _scores(self, answer: Callable[[Task], SparseRows]) -> Scores:
        return {task.name: next(iter(task.measure(answer(task)).values())).value for task in self.tasks}


@dataclass(eq=False)
class Topics:
    """Held-out perplexity and coherence, by the same code for every model."""

    train: Corpus
    known: SparseRows
    hidden: SparseRows
    validation: Callable[[], "Topics"] = field(init=False)

    def peer(self, peer: Peer, setting: dict[str, Any]) -> Scores:
        fit, alpha = peer.fit(self.train, TOPICS, **setting)
        top = best(np.ascontiguousarray(fit.T), TOP_WORDS)
        return _values(topic_metrics(fit, alpha, top, word_bags(self.train), self.known, self.hidden))

    def ours(self, seed: int) -> dict[str, Scores]:
        view, seconds = _train(self.train, TrainOptions(seed=seed, topics=TOPICS))
        plain = models.train_reference(self.train, seed, None, available_cores(), Monitor())
        scores = _values(judge_topics(view, self.known, self.hidden))
        return {
            "topickin": scores,
            "reference": _values(judge_topics(plain, self.known, self.hidden)),
            "seconds": dict.fromkeys(scores, seconds),
        }


Contest = Lists | Topics


def hidden_rows(corpus: Corpus, seed: int) -> Lists:
    pairs = Interactions.of(corpus).matrix()
    split = splits.hide_rows(replace(corpus, indptr=pairs.indptr, words=pairs.columns), seed)
    users = tasks.user_task(split, seed)
    contest = Lists(split.train, [users, tasks.also_task(users, seed)])
    contest.validation = lambda: hidden_rows(split.train, _VALIDATION_SEED)
    return contest


def new_items(corpus: Corpus, seed: int) -> Lists:
    split, new = splits.hide_items(corpus, seed)
    contest = Lists(split.train, [tasks.cold_task(split, new, seed)])
    contest.validation = lambda: new_items(split.train, _VALIDATION_SEED)
    return contest


def held_out_texts(corpus: Corpus, seed: int) -> Topics:
    split = splits.hold_out_documents(corpus, seed)
    rows = tasks.testable_rows(split, seed, None)
    contest = Topics(split.train, split.known.take(rows), split.hidden.take(rows))
    contest.validation = lambda: held_out_texts(split.train, _VALIDATION_SEED)
    return contest


def labelled_items(corpus: Corpus, seed: int, labels: SparseRows) -> Lists:
    """No method trains on labels, so peers are tuned on a fifth of the queries and tested on the rest."""
    task = tasks.alike_task(corpus, labels, seed)
    cut = int(len(task) * _VALIDATION_SHARE)
    contest = Lists(corpus, [task.take(slice(cut, None))])
    contest.validation = lambda: Lists(corpus, [task.take(slice(cut))])
    return contest


def labels_of(folder: Path, name: str, column: str, corpus: Corpus) -> SparseRows:
    dataset = DATASETS[name]
    labels, _ = read_labels(dataset.path(folder), ReadOptions(**dataset.options(folder)), column)
    return labels.of_items(corpus.item_ids)


def _train(corpus: Corpus, options: TrainOptions) -> tuple[View, float]:
    start = time.perf_counter()
    trained = Trainer(corpus, options, available_cores()).train()
    return View(trained), time.perf_counter() - start


def _values(metrics: dict[str, Any]) -> Scores:
    return {name: metrics[name].value for name in ("perplexity", "npmi")}
