"""Fit what `alike` uses beside the topics: smoothed mixtures, and the weight of shared words."""

from dataclasses import replace

import numpy as np

from topickin.data.arrays import pair_keys
from topickin.data.bag_of_words import lead_bags, smoothed_idf, tfidf, weighted_rows, word_bags
from topickin.data.corpus import Corpus, ItemTable, user_token_count
from topickin.data.scattered import by_pieces, collected, joined
from topickin.data.sparse_rows import SparseRows
from topickin.data.subsets import keep_documents
from topickin.data.vocabulary import word_frequencies
from topickin.lda.inference import fold_in, pad_topics
from topickin.lda.posterior import word_probabilities
from topickin.progress import Monitor
from topickin.similarity.fitted import FittedSimilarity
from topickin.similarity.neighbours import Neighbours, profiles, topic_focus
from topickin.similarity.smoothing import smoothed_shares, word_weights
from topickin.storage.schema import Trained

_SHRINKAGE = 10.0
_TEXT_WEIGHTS = (0.0, 0.1, 0.2, 0.3)  # words predict words, so the test flatters them and needs a cap
_TOP, _LEAST_WORDS, _CLEARLY = 10, 8, 2.0  # the last in standard errors
_TEXT_QUERIES, _TEXT_POOL, _HIDDEN_WORDS = 300, 3_000, 0.25
_MOST_SMOOTHED_TEXTS, _MOST_SMOOTHED_CELLS, _MOST_SMOOTHING_WORK = 2**18, 2**25, 2**32
_GROWTH_TO_REFIT = 1.25


def fit_similarity(
    model: Trained, earlier: Trained | None, threads: int, monitor: Monitor
) -> FittedSimilarity:
    """An update keeps the weight of text until the items have grown by a quarter."""
    corpus, chains = model.corpus, model.chains
    if corpus.is_log:
        return FittedSimilarity(shrinkage=_SHRINKAGE)
    if not model.options.blend:
        return FittedSimilarity()
    monitor.report("Comparing texts")
    counts = [chain.item_counts for chain in chains]
    focus = [topic_focus(own) for own in counts]
    if _suits_smoothing(model):
        bags = lead_bags(collected(corpus))
        weights = word_weights(bags, counts, focus, threads)
        shares = smoothed_shares(counts, weighted_rows(bags, weights), chains, focus, threads)
        # The mixtures already hold the words, so the weight matters little and a fit would be noise.
        return FittedSimilarity(_TEXT_WEIGHTS[-1], word_weights=weights, item_shares=shares)
    if earlier is not None and len(corpus.documents) < _GROWTH_TO_REFIT * earlier.similarity.fitted_items:
        return earlier.similarity
    return FittedSimilarity(_fit_text_weight(model, focus), len(corpus.documents))


def _suits_smoothing(model: Trained) -> bool:
    """Smoothing holds dense tables of texts x topics, and each update repeats it, so it has to be cheap.

    In a collective model, users say more than words.
    """
    corpus, width = model.corpus, model.topics * len(model.chains)
    return (
        not corpus.is_collective
        and len(corpus.documents) <= _MOST_SMOOTHED_TEXTS
        and len(corpus.documents) * width <= _MOST_SMOOTHED_CELLS
        and len(corpus.words) * width <= _MOST_SMOOTHING_WORK
    )


def _fit_text_weight(model: Trained, focus: list[np.ndarray]) -> float:
    """Hide some words of some documents, and take the highest weight that no other clearly beats.

    A weight does well if its neighbours have the hidden words. That tells nothing where an item has only a
    few tags, since the items that match the rest exactly are those without the hidden one.
    """
    corpus, generator = model.corpus, np.random.default_rng([model.options.seed, 5])
    chosen = generator.permutation(np.flatnonzero(_count_words(corpus) >= _LEAST_WORDS))[:_TEXT_POOL]
    queries = min(_TEXT_QUERIES, len(chosen) // 2)
    if queries < _TOP:
        return _TEXT_WEIGHTS[-1]
    wanted = np.isin(np.arange(len(corpus.documents)), chosen)
    sample = collected(keep_documents(replace(corpus, items=ItemTable()), wanted))
    bags = word_bags(sample).take(chosen.argsort().argsort())
    hides = (generator.random(len(bags.columns)) < _HIDDEN_WORDS) & (bags.entry_rows() < queries)
    known, hidden = bags.keep(~hides), bags.keep(hides).keys()

    counts = []
    for chain in model.chains:
        phi = pad_topics(word_probabilities(corpus, chain.word_counts, chain.priors.beta))
        folded = SparseRows.from_dense(fold_in(known.take(slice(queries)), phi, chain.priors.alpha))
        counts.append(SparseRows.stacked([folded, chain.item_counts.take(chosen[queries:])]))
    idf = smoothed_idf(word_frequencies(corpus)[0, user_token_count(corpus) :], len(corpus.documents))
    index = Neighbours(profiles(counts, focus=focus), tfidf(known, idf))

    def recalls(weight: float) -> np.ndarray:
        index.text_weight = weight
        nearest = index.of_items(np.arange(queries), _TOP)
        theirs = known.take(nearest.columns)
        found = np.sort(pair_keys(nearest.entry_rows().repeat(theirs.sizes), theirs.columns))
        return np.log1p(np.searchsorted(found, hidden, "right") - np.searchsorted(found, hidden))

    results = np.array([recalls(weight) for weight in _TEXT_WEIGHTS])
    losses = results[results.sum(axis=1).argmax()] - results
    is_good = losses.sum(axis=1) <= _CLEARLY * np.sqrt(np.square(losses).sum(axis=1))
    return _TEXT_WEIGHTS[np.flatnonzero(is_good)[-1]]


@by_pieces(joined)
def _count_words(corpus: Corpus) -> np.ndarray:
    return word_bags(corpus).sizes
