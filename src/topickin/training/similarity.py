"""Fit how much shared words count beside the topics when items are compared."""

from dataclasses import replace

import numpy as np

from topickin.data.arrays import pair_keys
from topickin.data.bag_of_words import smoothed_idf, tfidf, word_bags
from topickin.data.corpus import Corpus, ItemTable, user_token_count
from topickin.data.scattered import by_pieces, collected, joined
from topickin.data.sparse_rows import SparseRows
from topickin.data.subsets import keep_documents
from topickin.data.vocabulary import word_frequencies
from topickin.lda.inference import fold_in, pad_topics
from topickin.lda.posterior import Estimate, word_probabilities
from topickin.progress import Watch
from topickin.similarity.fitted import FittedSimilarity
from topickin.similarity.neighbours import Neighbours, profiles
from topickin.storage.schema import Trained

_TEXT_WEIGHTS = (0.0, 0.2, 0.35, 0.5)  # words predict words, so the test flatters them: they get half at most
_TOP = 10
_TEXT_QUERIES, _TEXT_POOL, _HIDDEN_WORDS = 300, 5_000, 0.25


def fit_similarity(model: Trained, earlier: Trained | None, threads: int, watch: Watch) -> FittedSimilarity:
    """After an update, the weight of `earlier` is kept."""
    if earlier is not None:
        return earlier.similarity
    if model.corpus.is_log or not model.options.blend:
        return FittedSimilarity()
    return FittedSimilarity(fit_text_weight(model.corpus, model.chains, model.options.seed))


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
    idf = smoothed_idf(word_frequencies(corpus)[0, user_token_count(corpus) :], len(corpus.documents))
    query_bags, others = bags.take(slice(queries)), bags.take(slice(queries, None))
    hides = generator.random(len(query_bags.columns)) < _HIDDEN_WORDS
    known, hidden = query_bags.keep(~hides), query_bags.keep(hides)
    counts = []
    for chain in chains:
        fit = pad_topics(word_probabilities(corpus, chain.word_counts, chain.priors.beta))
        folded = SparseRows.from_dense(fold_in(known, fit, chain.priors.alpha))
        counts.append(SparseRows.stacked([folded, chain.item_counts.take(chosen[queries:])]))
    pool = SparseRows.stacked([known, others])
    neighbours = Neighbours(profiles(counts), tfidf(pool, idf))
    hidden_pairs = hidden.keys()

    def recall(weight: float) -> float:
        neighbours.text_weight = weight
        nearest = neighbours.of_items(np.arange(queries), _TOP)
        texts = pool.take(nearest.columns)
        found_pairs = np.sort(pair_keys(nearest.entry_rows().repeat(texts.sizes), texts.columns))
        hits = np.searchsorted(found_pairs, hidden_pairs, "right") - np.searchsorted(
            found_pairs, hidden_pairs
        )
        return float(np.log1p(hits).sum())

    return max(_TEXT_WEIGHTS, key=recall)


@by_pieces(joined)
def _count_words(corpus: Corpus) -> np.ndarray:
    return word_bags(corpus).sizes
