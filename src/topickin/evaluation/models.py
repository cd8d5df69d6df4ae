"""How a trained model answers a task, and the plain LDA model that it is set beside."""

from dataclasses import replace

import numpy as np

from topickin.data.corpus import Corpus, Modality
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.evaluation.baselines import by_products
from topickin.evaluation.metrics import TOP
from topickin.evaluation.tasks import Task
from topickin.lda.options import TrainOptions
from topickin.progress import Monitor
from topickin.queries.histories import weighted
from topickin.queries.item_vectors import neighbour_index, percent_rows
from topickin.queries.recommender import also_lists, user_lists
from topickin.queries.view import View
from topickin.similarity.fitted import FittedSimilarity
from topickin.training import snapshots

REFERENCE = TrainOptions(topics=50, alpha=0.2, beta=0.01, sweeps=1_000, blend=False)

_QUERIES_AT_ONCE = 500


def model_lists(view: View, task: Task) -> SparseRows:
    """What `recommend` and `similar` answer."""

    def answer(rows: np.ndarray) -> SparseRows:
        some = task.take(rows)
        if task.name == "alike":
            return neighbour_index(view).of_items(some.queries, TOP, task.allowed)
        if task.name == "also":
            return also_lists(view, some.histories.items, TOP, task.allowed, some.known)
        return user_lists(view, weighted(view, some.histories), TOP, task.allowed, owned=some.known)

    return SparseRows.stacked(view.in_pieces(answer, np.arange(len(task)), _QUERIES_AT_ONCE))


def topics_alone(view: View) -> View:
    """The same model without the signals that are blended with its topics."""
    similarity = FittedSimilarity(shrinkage=view.trained.similarity.shrinkage)
    return View(replace(view.trained, recommender=None, similarity=similarity), view.threads)


def train_reference(corpus: Corpus, seed: int, sweeps: int | None, threads: int, monitor: Monitor) -> View:
    """Plain LDA's last sample, on the log if there is one and else on the text. No weights and no times."""
    if corpus.is_collective:
        assert corpus.user_ids is not None
        log = Interactions.of(corpus).matrix()
        corpus = Corpus(
            corpus.user_ids, (Modality("items", "items", corpus.item_ids),), log.indptr, log.columns
        )
    corpus = replace(corpus, values=None, times=None, time_format=None)
    options = replace(REFERENCE, seed=seed, sweeps=sweeps or REFERENCE.sweeps)
    assert options.sweeps is not None
    *_, last = snapshots.snapshots(corpus, options, options.sweeps, None, threads, monitor)
    return View(snapshots.adopt(corpus, last.assignments, options, threads, monitor), threads)


def reference_lists(view: View, task: Task) -> SparseRows:
    """A user's mixture times the topics, or the dot product of two items' topic shares."""
    return model_lists(view, task) if task.name == "user" else by_products(percent_rows(view)[0], task)
