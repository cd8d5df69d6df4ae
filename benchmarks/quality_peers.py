"""The peers of the quality benchmark: each is a function that fits, and a grid of its settings."""

import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import inv

from topickin.data.bag_of_words import word_bags
from topickin.data.corpus import Corpus
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best
from topickin.evaluation import baselines
from topickin.evaluation.metrics import TOP
from topickin.evaluation.tasks import Task

Answer = Callable[[Task], SparseRows]

_TOMOTOPY_SWEEPS = 500  # more than topickin ever runs by default


class Peer(NamedTuple):
    fit: Callable[..., Any]
    """Takes the training corpus and one setting."""
    settings: list[dict[str, Any]]


def grid(**values: tuple[Any, ...]) -> list[dict[str, Any]]:
    return [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]


def als(corpus: Corpus, factors: int, alpha: float, regularization: float) -> Answer:
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors, regularization, alpha, random_state=0)
        model.fit(_log(corpus), show_progress=False)
    items = model.item_factors
    inverse = inv(items.T @ items + regularization * np.eye(factors, dtype=np.float32))

    def answer(task: Task) -> SparseRows:
        if task.name == "alike":
            return _by_cosine(items, task)
        if task.name == "also":  # a user folded in from one item points this way, whatever the confidence
            return by_scores(lambda some: items[some.asked.columns] @ inverse @ items.T, task)
        return by_scores(lambda some: model.user_factors[some.queries] @ items.T, task)

    return answer


def knn(corpus: Corpus, weighting: str, neighbours: int) -> Answer:
    from implicit import nearest_neighbours

    model = getattr(nearest_neighbours, f"{weighting}Recommender")(K=neighbours)
    with warnings.catch_warnings(action="ignore"):  # implicit warns of a conversion that it makes itself
        model.fit(_log(corpus).astype(np.float64), show_progress=False)
    return partial(by_scores, lambda some: (some.asked.to_scipy() @ model.similarity).toarray())


def ease(corpus: Corpus, penalty: float) -> Answer:
    """The full model (Steck, 2019), inverted over items or over users, whichever are fewer."""
    log = _log(corpus)
    over_items = log.shape[1] <= log.shape[0]
    gram = (log.T @ log if over_items else log @ log.T).toarray(order="F")
    gram[np.diag_indices_from(gram)] += penalty
    inverse = inv(gram, overwrite_a=True, check_finite=False, assume_a="pos")
    inverse = inverse if inverse.flags.c_contiguous else inverse.T
    if over_items:
        return partial(by_scores, lambda some: some.asked.to_scipy() @ inverse / -inverse.diagonal())

    # By Woodbury's identity the weights are S[i, j] / (1 - S[j, j]), where S = X' (X X' + penalty)^-1 X.
    users = log.T.tocsr()
    parts = (users[first : first + 2_000] for first in range(0, users.shape[0], 2_000))
    diagonal = np.concatenate([np.ravel(part.multiply(part @ inverse).sum(axis=1)) for part in parts])
    return partial(by_scores, lambda some: some.asked.to_scipy() @ users @ inverse @ log / (1 - diagonal))


def tfidf(corpus: Corpus, sublinear: bool) -> Answer:
    rows = _tfidf(corpus, sublinear)
    return partial(by_products, rows)


def lsa(corpus: Corpus, components: int) -> Answer:
    from sklearn.decomposition import TruncatedSVD

    return partial(_by_cosine, TruncatedSVD(components, random_state=0).fit_transform(_tfidf(corpus, True)))


def tomotopy(corpus: Corpus, topics: int, eta: float) -> tuple[np.ndarray, np.ndarray]:
    """p(word | topic), words x topics, and the alpha that it fits."""
    from tomotopy import LDAModel

    model = LDAModel(k=topics, eta=eta, seed=0)
    for words in np.split(corpus.words, corpus.indptr[1:-1]):
        if len(words):
            model.add_doc(words.astype(str).tolist())
    model.train(_TOMOTOPY_SWEEPS)
    fit = np.zeros((corpus.modality_starts[-1], topics), np.float32)
    fit[list(map(int, model.used_vocabs))] = np.transpose(
        [model.get_topic_word_dist(k) for k in range(topics)]
    )
    return fit, np.asarray(model.alpha, float)


def by_products(rows: sparse.csr_matrix, task: Task) -> SparseRows:
    """Every item's dot product with the sum of the query's rows."""
    return by_scores(lambda some: (some.asked.to_scipy() @ rows @ rows.T).toarray(), task)


def by_scores(score: Callable[[Task], np.ndarray], task: Task) -> SparseRows:
    """Lists from a function that gives queries x items, so that no peer loses by a shortcut."""

    def answer(some: Task) -> SparseRows:
        scores = np.ascontiguousarray(score(some), np.float32)
        scores[some.known.entry_rows(), some.known.columns] = 0
        return best(scores if task.allowed is None else scores * task.allowed, TOP)

    return SparseRows.stacked(answer(task.take(slice(at, at + 500))) for at in range(0, len(task), 500))


def _log(corpus: Corpus) -> sparse.csr_matrix:
    rows = Interactions.of(corpus).matrix()
    arrays = (np.ones_like(rows.values), rows.columns.astype(np.int32), rows.indptr.astype(np.int32))
    return sparse.csr_matrix(arrays, (len(rows), rows.width))


def _tfidf(corpus: Corpus, sublinear: bool) -> sparse.csr_matrix:
    from sklearn.feature_extraction.text import TfidfTransformer

    return TfidfTransformer(sublinear_tf=sublinear).fit_transform(word_bags(corpus).to_scipy())


def _by_cosine(vectors: np.ndarray, task: Task) -> SparseRows:
    units = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return by_scores(lambda some: units[some.queries] @ units.T, task)


def _unfitted(method: Callable[[Interactions, Task], SparseRows]) -> Peer:
    return Peer(lambda corpus: partial(method, Interactions.of(corpus)), grid())


_CONFIDENCES = ((2, 10), (5, 30), (15, 100), (40, 100))
PEERS = {
    "popularity": _unfitted(baselines.popularity),
    "co-occurrence": _unfitted(baselines.co_occurrence),
    "kNN": Peer(knn, grid(weighting=("Cosine", "TFIDF", "BM25"), neighbours=(50, 500))),
    "ALS": Peer(
        als,
        [
            {"factors": factors, "alpha": alpha, "regularization": regularization}
            for factors, (alpha, regularization) in product((48, 192), _CONFIDENCES)
        ],
    ),
    "EASE": Peer(ease, grid(penalty=(10, 30, 100, 400, 2_000))),
    "TF-IDF": Peer(tfidf, grid(sublinear=(False, True))),
    "LSA": Peer(lsa, grid(components=(50, 100, 200, 400))),
    "tomotopy": Peer(tomotopy, grid(eta=(0.01, 0.05))),
}
