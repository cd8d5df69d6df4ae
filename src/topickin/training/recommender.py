"""Fitting the recommender: its signals on the whole log, and its rerankers on held-out parts of it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from topickin.data.arrays import pair_keys, pieces
from topickin.data.interactions import Interactions
from topickin.data.scattered import collected
from topickin.data.sparse_rows import SparseRows
from topickin.data.subsets import sample_users
from topickin.data.vocabulary import count_item_users
from topickin.lda.pilots import Pilots
from topickin.parallel import release_memory, run_all
from topickin.progress import Monitor
from topickin.recommend.candidates import POOL, Candidates, Retriever, fit_signals
from topickin.recommend.fitted import FittedRecommender, FittedSignal, Reranker
from topickin.recommend.histories import Histories
from topickin.recommend.reranker import Examples, examples_of, fit_reranker
from topickin.recommend.signals.base import FitOptions, TopicModel
from topickin.storage.schema import Trained

_SIGNAL_ROWS = 3_000_000
_TOP, _QUERIES_AT_ONCE = 10, 250


def fit_recommender(
    model: Trained, earlier: Trained | None, pilots: Callable[[], Pilots], threads: int, monitor: Monitor
) -> FittedRecommender:
    """The recommender of a model with users. After an update it keeps the rerankers of `earlier`."""
    options = FitOptions(threads, has_text=model.corpus.is_collective)
    with _repeatable_blas():
        if earlier is not None and earlier.recommender is not None:
            fitted = earlier.recommender
        else:
            chains = pilots().estimates(model.topics, "Holding out rows")
            monitor.report("Fitting the reranker")
            split, users = pilots().split, count_item_users(pilots().split.corpus)
            assert users is not None
            fitted = FittedRecommender(())
            if len(split.known):
                signals = fit_signals(Interactions.of(split.corpus), options)
                retriever = Retriever(FittedRecommender(signals), TopicModel(split.corpus, chains, users))
                known, seed = split.known, model.options.seed
                picks = known.indptr[:-1] + np.random.default_rng([seed, 4]).integers(known.sizes)
                single = SparseRows.singles(known.columns[picks], known.width)
                # A list of new items alone teaches their order, which they seldom show among the others.
                offers = [None, users == 0] if split.corpus.is_collective else [None]

                def fit(queries: SparseRows) -> Reranker | None:
                    def batch(task: tuple[slice, np.ndarray | None]) -> Examples:
                        rows, allowed = task
                        asked = Histories(Interactions.from_matrix(queries.take(rows)))
                        found = retriever.candidates(asked, POOL, known.take(rows), allowed)
                        generator = np.random.default_rng([seed, 5, rows.start])
                        return examples_of(found, _gains(found, split.hidden.take(rows)), generator)

                    tasks = list(product(pieces(known.indptr, 2**20, _QUERIES_AT_ONCE), offers))
                    return fit_reranker(
                        [each for each in run_all(batch, tasks, threads) if len(each.gains)], threads
                    )

                fitted = FittedRecommender((), fit(known), fit(single))
                del signals, retriever
        monitor.report("Fitting the signals")
        release_memory()
        return replace(fitted, signals=_signals_of(model, options))


def _signals_of(model: Trained, options: FitOptions) -> tuple[FittedSignal, ...]:
    rows, generator = (
        max(_SIGNAL_ROWS, 30 * len(model.corpus.item_ids)),
        np.random.default_rng([model.options.seed, 3]),
    )
    return fit_signals(
        Interactions.of(collected(sample_users(model.corpus, rows, generator, words=False))), options
    )


@contextmanager
def _repeatable_blas() -> Iterator[None]:
    """The rounding of BLAS follows its number of threads. SciPy's must be loaded before it can be limited."""
    import scipy.linalg  # noqa: F401

    with threadpool_limits(1, "blas"):
        yield


def _gains(candidates: Candidates, hidden: SparseRows) -> np.ndarray:
    """Where a list holds a hidden item: its share of the query's ideal list."""
    listed, wanted = pair_keys(np.arange(len(hidden))[:, None], candidates.items), hidden.keys()
    hits = (wanted.take(wanted.searchsorted(listed), mode="clip") == listed) & (
        candidates.retrieval_score > 0
    )
    return hits / np.minimum(hidden.sizes, _TOP)[:, None].astype(np.float32)


def public_recommender(model: Trained, min_users: int, threads: int) -> FittedRecommender | None:
    """The model's recommender, with signals that keep only what rests on `min_users` users or more."""
    if model.recommender is None:
        return None
    with _repeatable_blas():
        signals = _signals_of(model, FitOptions(threads, min_users, model.corpus.is_collective))
    return replace(model.recommender, signals=signals)
