"""The ways to answer a task: a trained model, and the baselines that it is set beside."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from topickin.data.arrays import count_ids
from topickin.data.bag_of_words import inverse_frequencies, tfidf, word_bags
from topickin.data.corpus import Corpus, Modality
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best
from topickin.evaluation.metrics import TOP
from topickin.evaluation.tasks import Task
from topickin.lda.options import TrainOptions
from topickin.progress import Monitor
from topickin.queries.item_vectors import neighbour_index, percent_rows
from topickin.queries.recommender import also_lists, user_histories, user_lists
from topickin.queries.view import View
from topickin.similarity.fitted import FittedSimilarity
from topickin.training import snapshots

REFERENCE = TrainOptions(topics=50, alpha=0.2, beta=0.01, sweeps=1_000, blend=False)

_CELLS_AT_ONCE, _LEAST_BATCH = 2**23, 8
_MOST_PRODUCTS_KEPT = 2**25


def model_lists(view: View, task: Task) -> SparseRows:
    """What `recommend` and `similar` answer."""

    def answer(rows: np.ndarray) -> SparseRows:
        some = task.take(rows)
        if task.name == "alike":
            return neighbour_index(view).of_items(some.queries, TOP, task.allowed)
        if task.name == "also":
            return also_lists(view, some.asked, TOP, task.allowed, some.known)
        return user_lists(view, user_histories(view).take(some.queries), TOP, task.allowed)

    size = _batch_size(task, view.trained.topics)
    return SparseRows.stacked(list(view.in_pieces(answer, np.arange(len(task)), size)))


def topics_alone(view: View) -> View:
    """The same model without the signals that are blended with its topics."""
    return View(replace(view.trained, recommender=None, similarity=FittedSimilarity()), view.threads)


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


def baselines(corpus: Corpus, task: Task) -> dict[str, Callable[[Task], SparseRows]]:
    """The baselines that have a meaning for the task, by name."""
    methods: dict[str, Callable[[Task], SparseRows]] = {}
    if corpus.user_ids is not None and task.name != "cold":
        log = Interactions.of(corpus)
        if task.name != "alike":
            methods["popularity"] = partial(popularity, log)
        methods["co-occurrence"] = partial(co_occurrence, log)
    if not corpus.is_log:
        methods["tf-idf"] = partial(shared_words, word_bags(corpus))
    return methods


def popularity(log: Interactions, task: Task) -> SparseRows:
    """Each item's number of users."""
    users = count_ids(log.matrix().columns, log.item_count).astype(np.float32)
    return by_scores(lambda some: np.tile(users, (len(some), 1)), task)


def co_occurrence(log: Interactions, task: Task) -> SparseRows:
    """The users that two items share, summed over the query's items. For `alike`, their cosine."""
    users = log.matrix().transposed()
    users = users.with_values(np.ones_like(users.values))
    return by_products(users.unit_rows() if task.name == "alike" else users, task)


def shared_words(bags: SparseRows, task: Task) -> SparseRows:
    """TF-IDF cosine, summed over the query's items. `bags` is items x words."""
    return by_products(tfidf(bags, inverse_frequencies(bags)), task)


def by_products(rows: SparseRows, task: Task) -> SparseRows:
    """Rank items by the dot product of their `rows` with the sum of the query's."""
    offered = rows if task.allowed is None else rows.keep(task.allowed.repeat(rows.sizes))
    is_asked = task.asked.column_sums() > 0
    asked = rows.keep(is_asked.repeat(rows.sizes))
    terms = asked.with_values(count_ids(offered.columns, rows.width)[asked.columns]).row_sums()
    left, right = asked.to_scipy(), offered.to_scipy()
    if np.minimum(terms, len(rows)).sum() > _MOST_PRODUCTS_KEPT:
        return by_scores(
            lambda some: (right @ (some.asked.to_scipy() @ left).T.toarray()).T, task, rows.width
        )
    products = left @ right.T  # once for each item, in place of a pass over all rows for each query
    return by_scores(lambda some: (some.asked.to_scipy() @ products).toarray(), task)


def by_scores(score: Callable[[Task], np.ndarray], task: Task, width: int = 0) -> SparseRows:
    """Lists from a function that gives queries x items. `width` is that of any wider table that it needs."""

    def answer(some: Task) -> SparseRows:
        scores = np.ascontiguousarray(score(some), np.float32)
        scores[some.known.entry_rows(), some.known.columns] = 0
        return best(scores if task.allowed is None else scores * task.allowed, TOP)

    size = _batch_size(task, width)
    return SparseRows.stacked([answer(task.take(slice(at, at + size))) for at in range(0, len(task), size)])


def _batch_size(task: Task, width: int) -> int:
    return max(_LEAST_BATCH, _CELLS_AT_ONCE // max(width, task.asked.width))
