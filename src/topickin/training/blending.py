"""Fitting how far direct evidence counts beside the topics, on held-out parts of the user's own data."""

from dataclasses import replace
from itertools import product

import numpy as np

from topickin.corpus.arrays import pair_keys, pieces
from topickin.corpus.corpus import Corpus
from topickin.corpus.editing import keep_documents
from topickin.corpus.frequency import word_frequencies
from topickin.corpus.items import ItemTable
from topickin.corpus.scattered import by_pieces, collected, joined
from topickin.corpus.sparse_rows import SparseRows
from topickin.model.estimates import histories, rarity, tfidf, word_bags, word_probabilities
from topickin.model.trained import Blend, Estimate, Evidence, Ranker, first_public_word
from topickin.parallel import release_memory, run_all
from topickin.ranking.alike import Neighbours, profiles
from topickin.ranking.evidence import gather_evidence
from topickin.ranking.ranker import Shortlists, fit_ranker
from topickin.ranking.recommender import RIDGE_FEATURE, SHORTLIST, Recommender
from topickin.sampler.folding import fold_in, widen
from topickin.training.estimating import count_item_users
from topickin.training.pilots import HeldOut
from topickin.training.samples import sample_users

_PENALTIES = (30.0, 120.0, 500.0)
_ITEMS_TO_CHOOSE_PENALTY = 1_200
_EVIDENCE_TOKENS = 3_000_000
_TEXT_WEIGHTS = (0.0, 0.2, 0.35, 0.5)  # words predict words, so the test flatters them: they get half at most
_TEXT_QUERIES, _TEXT_POOL, _HIDDEN_WORDS = 300, 5_000, 0.25
_TOP, _QUERIES_AT_ONCE = 10, 250


def evidence_of(corpus: Corpus, penalty: float, seed: int, threads: int) -> Evidence:
    tokens = max(_EVIDENCE_TOKENS, 30 * len(corpus.item_ids))
    sample = sample_users(corpus, tokens, np.random.default_rng([seed, 3]), words=False)
    return gather_evidence(histories(collected(sample)), penalty, threads)


def fit_rankers(split: HeldOut, chains: tuple[Estimate, ...], seed: int, threads: int) -> Blend:
    """Choose the ridge penalty, then fit one ranker for whole histories and one for single items."""
    known, hidden, users = split.known, split.hidden, count_item_users(split.corpus)
    assert users is not None
    if not len(known):
        return Blend(ridge_penalty=_PENALTIES[0])
    log, recommender = histories(split.corpus), Recommender(split.corpus, chains, users, None)

    def ridge_gain(penalty: float) -> float:
        recommender.evidence = gather_evidence(log, penalty, threads, _ITEMS_TO_CHOOSE_PENALTY)
        some = slice(0, 2_000)
        lists = recommender.shortlists(known.take(some), SHORTLIST, None, None)
        top = np.argsort(-lists.features[RIDGE_FEATURE], axis=1, kind="stable")[:, :_TOP]
        gains = np.take_along_axis(_gains(lists, hidden.take(some)), top, axis=1)
        return float((gains / np.log2(2 + np.arange(top.shape[1]))).sum())

    penalty = max(_PENALTIES, key=ridge_gain)
    recommender.evidence = None  # or two would be held at the peak
    recommender.evidence = gather_evidence(log, penalty, threads)
    picks = known.starts[:-1] + np.random.default_rng([seed, 4]).integers(known.sizes)
    single = SparseRows.singles(known.columns[picks], known.width)
    # A list of new items alone teaches their order, which they would seldom show among the others.
    offers = [None, users == 0] if split.corpus.is_collective else [None]

    def fit(queries: SparseRows) -> Ranker | None:
        def lesson(task: tuple[slice, np.ndarray | None]) -> tuple[Shortlists, np.ndarray]:
            rows, allowed = task
            lists = recommender.shortlists(queries.take(rows), SHORTLIST, allowed, known.take(rows))
            gains = _gains(lists, hidden.take(rows))
            useful = gains.any(axis=1)
            return Shortlists(*(field[..., useful, :] for field in lists)), gains[useful]

        release_memory()
        tasks = list(product(pieces(known.starts, 2**20, _QUERIES_AT_ONCE), offers))
        return fit_ranker(run_all(lesson, tasks, threads), threads)

    return Blend(ridge_penalty=penalty, for_users=fit(known), for_also=fit(single))


def _gains(lists: Shortlists, hidden: SparseRows) -> np.ndarray:
    """Where a shortlist holds a hidden item: its share of the query's ideal list."""
    listed = pair_keys(np.arange(len(hidden))[:, None], lists.items)
    wanted = hidden.keys()
    hits = (wanted.take(wanted.searchsorted(listed), mode="clip") == listed) & (lists.rough > 0)
    return hits / np.minimum(hidden.sizes, _TOP)[:, None].astype(np.float32)


def fit_text_weight(corpus: Corpus, chains: tuple[Estimate, ...], seed: int) -> float:
    """Hide some words of some documents, and take the weight whose neighbours have most of them."""
    generator = np.random.default_rng([seed, 5])
    chosen = generator.permutation(np.flatnonzero(_count_words(corpus) > 1))[:_TEXT_POOL]
    queries = min(_TEXT_QUERIES, len(chosen) // 2)
    if queries < _TOP:
        return _TEXT_WEIGHTS[1]
    wanted = np.isin(np.arange(len(corpus.documents)), chosen)
    sample = collected(keep_documents(replace(corpus, items=ItemTable()), wanted))
    bags = word_bags(sample).take(chosen.argsort().argsort())
    idf = rarity(word_frequencies(corpus)[0, first_public_word(corpus) :], len(corpus.documents))
    asked, others = bags.take(slice(queries)), bags.take(slice(queries, None))
    hides = generator.random(len(asked.columns)) < _HIDDEN_WORDS
    known, hidden = asked.keep(~hides), asked.keep(hides)
    counts = []
    for chain in chains:
        fit = widen(word_probabilities(corpus, chain.word_counts, chain.priors.beta))
        folded = SparseRows.from_dense(fold_in(known, fit, chain.priors.alpha))
        counts.append(SparseRows.stacked([folded, chain.item_counts.take(chosen[queries:])]))
    pool = SparseRows.stacked([known, others])
    neighbours = Neighbours(profiles(counts), tfidf(pool, idf))
    sought = hidden.keys()

    def recovered(weight: float) -> float:
        neighbours.text_weight = weight
        nearest = neighbours.of_items(np.arange(queries), _TOP)
        texts = pool.take(nearest.columns)
        offered = np.sort(pair_keys(nearest.entry_rows().repeat(texts.sizes), texts.columns))
        holders = np.searchsorted(offered, sought, "right") - np.searchsorted(offered, sought)
        return float(np.log1p(holders).sum())

    return max(_TEXT_WEIGHTS, key=recovered)


@by_pieces(joined)
def _count_words(corpus: Corpus) -> np.ndarray:
    return word_bags(corpus).sizes
