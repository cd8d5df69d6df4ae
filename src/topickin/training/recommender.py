"""Fitting how far direct evidence counts beside the topics, on held-out parts of the user's own data."""

from collections.abc import Callable
from itertools import product

import numpy as np

from topickin.data.arrays import pair_keys, pieces
from topickin.data.corpus import Corpus
from topickin.data.interactions import histories
from topickin.data.scattered import collected
from topickin.data.sparse_rows import SparseRows
from topickin.data.subsets import sample_users
from topickin.data.vocabulary import count_item_users
from topickin.lda.pilots import HeldOut, Pilots
from topickin.lda.posterior import Estimate
from topickin.parallel import release_memory, run_all
from topickin.progress import Watch
from topickin.recommend.evidence import gather_evidence
from topickin.recommend.fitted import Evidence, FittedRecommender, Reranker
from topickin.recommend.recommender import CANDIDATES, RIDGE_FEATURE, Recommender
from topickin.recommend.reranker import Candidates, fit_reranker
from topickin.storage.schema import Trained

_PENALTIES = (30.0, 120.0, 500.0)
_ITEMS_TO_CHOOSE_PENALTY = 1_200
_EVIDENCE_TOKENS = 3_000_000
_TOP, _QUERIES_AT_ONCE = 10, 250


def fit_recommender(
    model: Trained, earlier: Trained | None, pilots: Callable[[], Pilots], threads: int, watch: Watch
) -> FittedRecommender:
    """The recommender of a model with users. After an update it keeps the rerankers of `earlier`."""
    seed = model.options.seed
    if earlier is not None and earlier.recommender is not None:
        kept = earlier.recommender
        penalty, for_users, for_also = kept.ridge_penalty, kept.for_users, kept.for_also
    else:
        chains = pilots().estimates(model.topics, "Holding out rows")
        watch.report("Fitting the blend")
        penalty, for_users, for_also = fit_rerankers(pilots().split, chains, seed, threads)
        del chains
    watch.report("Gathering direct evidence")
    release_memory()
    return FittedRecommender(evidence_of(model.corpus, penalty, seed, threads), penalty, for_users, for_also)


def evidence_of(corpus: Corpus, penalty: float, seed: int, threads: int) -> Evidence:
    tokens = max(_EVIDENCE_TOKENS, 30 * len(corpus.item_ids))
    sample = sample_users(corpus, tokens, np.random.default_rng([seed, 3]), words=False)
    return gather_evidence(histories(collected(sample)), penalty, threads)


def fit_rerankers(
    split: HeldOut, chains: tuple[Estimate, ...], seed: int, threads: int
) -> tuple[float, Reranker | None, Reranker | None]:
    """Choose the ridge penalty, then fit one ranker for whole histories and one for single items."""
    known, hidden, users = split.known, split.hidden, count_item_users(split.corpus)
    assert users is not None
    if not len(known):
        return _PENALTIES[0], None, None
    log, recommender = histories(split.corpus), Recommender(split.corpus, chains, users, None)

    def ridge_gain(penalty: float) -> float:
        recommender.evidence = gather_evidence(log, penalty, threads, _ITEMS_TO_CHOOSE_PENALTY)
        some = slice(0, 2_000)
        lists = recommender.candidates(known.take(some), CANDIDATES, None, None)
        top = np.argsort(-lists.features[RIDGE_FEATURE], axis=1, kind="stable")[:, :_TOP]
        gains = np.take_along_axis(_gains(lists, hidden.take(some)), top, axis=1)
        return float((gains / np.log2(2 + np.arange(top.shape[1]))).sum())

    penalty = max(_PENALTIES, key=ridge_gain)
    recommender.evidence = None  # or two would be held at the peak
    recommender.evidence = gather_evidence(log, penalty, threads)
    picks = known.indptr[:-1] + np.random.default_rng([seed, 4]).integers(known.sizes)
    single = SparseRows.singles(known.columns[picks], known.width)
    # A list of new items alone teaches their order, which they would seldom show among the others.
    offers = [None, users == 0] if split.corpus.is_collective else [None]

    def fit(queries: SparseRows) -> Reranker | None:
        def batch(task: tuple[slice, np.ndarray | None]) -> tuple[Candidates, np.ndarray]:
            rows, allowed = task
            lists = recommender.candidates(queries.take(rows), CANDIDATES, allowed, known.take(rows))
            gains = _gains(lists, hidden.take(rows))
            useful = gains.any(axis=1)
            return Candidates(*(field[..., useful, :] for field in lists)), gains[useful]

        release_memory()
        tasks = list(product(pieces(known.indptr, 2**20, _QUERIES_AT_ONCE), offers))
        return fit_reranker(run_all(batch, tasks, threads), threads)

    return penalty, fit(known), fit(single)


def _gains(lists: Candidates, hidden: SparseRows) -> np.ndarray:
    """Where a shortlist holds a hidden item: its share of the query's ideal list."""
    listed = pair_keys(np.arange(len(hidden))[:, None], lists.items)
    wanted = hidden.keys()
    hits = (wanted.take(wanted.searchsorted(listed), mode="clip") == listed) & (lists.retrieval_score > 0)
    return hits / np.minimum(hidden.sizes, _TOP)[:, None].astype(np.float32)
