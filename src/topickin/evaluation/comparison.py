"""Train for each trial, and score every method that applies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from topickin.data.bag_of_words import word_bags
from topickin.data.sparse_rows import SparseRows
from topickin.evaluation import baselines, metrics, models
from topickin.evaluation.metrics import Measured
from topickin.evaluation.perplexity import perplexity
from topickin.evaluation.trials import Trial
from topickin.lda.coherence import npmi
from topickin.lda.options import TrainOptions
from topickin.lda.posterior import item_probabilities
from topickin.progress import Monitor
from topickin.queries.topic_tables import shown_phi
from topickin.queries.topics import likeliest_words
from topickin.queries.view import View
from topickin.training.trainer import Trainer


class Result(NamedTuple):
    task: str
    method: str
    topics: int | None
    metrics: dict[str, Measured]


@dataclass(frozen=True)
class Comparison:
    variants: Sequence[TrainOptions]
    """They differ in the number of topics."""
    threads: int
    monitor: Monitor

    def results(self, trial: Trial) -> Iterator[Result]:
        for options in self.variants:
            yield from self._of_model(trial, options)
        for task in trial.tasks:
            for name, method in baselines.baselines(trial.train, task, trial.by_time).items():
                self.monitor.report(f"Scoring {name}")
                yield Result(task.name, name, None, task.measure(method(task)))
        yield from self._of_reference(trial)

    def _of_model(self, trial: Trial, options: TrainOptions) -> Iterator[Result]:
        options = options if trial.tasks else replace(options, blend=False)
        view = View(Trainer(trial.train, options, self.threads, self.monitor).train(), self.threads)
        views = {"topickin": view} | ({"topics alone": models.topics_alone(view)} if options.blend else {})
        for name, each in views.items():
            for task in trial.tasks:
                self.monitor.report(f"Scoring {name}")
                yield Result(
                    task.name, name, view.trained.topics, task.measure(models.model_lists(each, task))
                )
        if trial.completion is not None:
            yield Result("topics", "topickin", view.trained.topics, judge_topics(view, *trial.completion))

    def _of_reference(self, trial: Trial) -> Iterator[Result]:
        tasks = [task for task in trial.tasks if task.name not in ("cold", "newcomer")]
        if not tasks and trial.completion is None:
            return
        seed, sweeps = self.variants[0].seed, self.variants[0].sweeps
        view = models.train_reference(trial.train, seed, sweeps, self.threads, self.monitor)
        for task in tasks:
            self.monitor.report("Scoring the reference method")
            lists = models.reference_lists(view, task)
            yield Result(task.name, "reference", view.trained.topics, task.measure(lists))
        if trial.completion is not None and not trial.train.is_collective:  # there its topics have no words
            yield Result("topics", "reference", view.trained.topics, judge_topics(view, *trial.completion))


def judge_topics(view: View, known: SparseRows, hidden: SparseRows) -> dict[str, Measured]:
    """The topics that users see. Where there are users, the rows are theirs and the words are items."""
    users, top = view.trained.item_users, likeliest_words(view)
    phi = shown_phi(view) if users is None else item_probabilities(view.corpus, view.shown, users)
    return topic_metrics(phi, view.shown.priors.alpha, top, word_bags(view.corpus), known, hidden)


def topic_metrics(
    phi: np.ndarray,
    alpha: np.ndarray,
    top_words: SparseRows,
    documents: SparseRows,
    known: SparseRows,
    hidden: SparseRows,
) -> dict[str, Measured]:
    """For any topic model: `phi` is words x topics, and coherence is counted in `documents`."""
    return {
        "perplexity": perplexity(known, hidden, phi, alpha),
        "npmi": metrics.mean(npmi(top_words, documents), within=(-1.0, 1.0)),
        "diversity": metrics.distinct_share(top_words, len(top_words.columns)),
    }
