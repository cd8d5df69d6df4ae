"""Tables about a model's topics, each built when a query first needs it."""

import numpy as np

from topickin.data.corpus import Corpus, word_rows
from topickin.data.id_map import IdMap
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import column_leaders, row_shares
from topickin.lda import posterior
from topickin.limits import MAX_CHAINS
from topickin.queries.view import View, derived
from topickin.topics.edits import regrouped
from topickin.topics.matching import root_distributions

RELEVANCE = 0.6
"""The weight of a word's probability against its lift (Sievert and Shirley, 2014)."""
_TRACE = 0.1  # of the largest share that a topic has of any item
_LEAST_MATCH = 0.3  # affinity. A topic of another chain that matches none so well follows no edit


@derived()
def visible_topics(view: View) -> np.ndarray:
    """The topics that are neither hidden nor merged into another."""
    topics = view.trained.topics
    return np.flatnonzero(view.trained.edits.counted_as(topics) == np.arange(topics))


def word_labels(corpus: Corpus) -> IdMap:
    """The label of each row of a table of words."""
    vocabularies = [corpus.modalities[at].vocabulary for at in word_rows(corpus)]
    return (
        vocabularies[0] if len(vocabularies) == 1 else IdMap(b"".join(each.packed for each in vocabularies))
    )


def relevant_words(counts: SparseRows, n: int, relevance: float = RELEVANCE) -> SparseRows:
    """Topics x words: each column's `n` most relevant rows of a table of counts, best first."""
    discounts = (counts.row_sums() ** (1 - relevance)).repeat(counts.sizes)
    return column_leaders(counts.with_values(counts.values / discounts), n)


@derived()
def shown_phi(view: View) -> np.ndarray:
    """p(word | topic) in the shown chain, words x topics."""
    return posterior.word_probabilities(view.corpus, view.shown.word_counts, view.shown.priors.beta)


@derived()
def unscaled_counts(view: View) -> SparseRows:
    """Words x topics as the data has them, without the factors of TF-IDF and of the balance of modalities."""
    counts, scales = view.shown.word_counts, view.trained.word_scales
    return counts if scales is None else counts.scaled(1 / scales)


@derived()
def word_totals(view: View) -> np.ndarray:
    """Each word's count in the data, or its total weight where rows have weights."""
    return unscaled_counts(view).row_sums()


@derived(4)
def top_items(view: View, n: int) -> SparseRows:
    """Topics x items, best first: p(item | topic) for a log, else how much of the item the topic is.

    A collective topic's items are ranked by their relevance among its users, so that well-known ones lead.
    """
    counts = view.shown.item_counts
    if view.corpus.is_log:
        return with_probabilities(view, 0, counts, column_leaders(counts, n))
    shares = item_mixtures(view, counts)
    if not view.corpus.is_collective:
        return column_leaders(shares, n)
    leaders = column_leaders(item_relevance(view, shares), n)
    return leaders.with_values(values_at(shares, leaders))


def item_relevance(view: View, shares: SparseRows) -> SparseRows:
    """Items x topics of a collective model. A hit has a trace of many topics, and comes last in those."""
    assert view.trained.item_users is not None
    largest = np.zeros(shares.width, np.float32)
    np.maximum.at(largest, shares.columns, shares.values)
    is_trace = shares.values < _TRACE * largest[shares.columns]
    shares = shares.with_values(np.where(is_trace, shares.values * _TRACE**3, shares.values))
    return shares.scaled(np.maximum(view.trained.item_users, 1) ** RELEVANCE)


def with_probabilities(view: View, modality: int, counts: SparseRows, leaders: SparseRows) -> SparseRows:
    """Topics x some words of a modality's `counts`, with p(word | topic). It needs no dense table."""
    beta = view.shown.priors.beta[modality]
    totals = counts.column_sums() + beta * len(counts)
    return leaders.with_values((values_at(counts, leaders) + beta) / totals[leaders.entry_rows()])


def values_at(table: SparseRows, leaders: SparseRows) -> np.ndarray:
    """The value of `table` for each entry of `leaders`, which lists rows of it column by column."""
    rows = table.take(leaders.columns)
    return rows.values[rows.columns == leaders.entry_rows().repeat(rows.sizes)]


def item_mixtures(view: View, counts: SparseRows) -> SparseRows:
    """p(topic | item) for some items' counts. Topics that an item has only by the prior are left out."""
    if view.corpus.is_log:
        return row_shares(counts)
    alpha = view.shown.priors.alpha
    smoothed = counts.with_values(counts.values + alpha[counts.columns])
    return smoothed.scaled(1 / (counts.row_sums() + alpha.sum()))


def edited_counts(view: View, chain: int, counts: SparseRows) -> SparseRows:
    """Rows x topics of a chain, without its hidden topics and with its merged ones added up."""
    edits = view.trained.edits
    return regrouped(counts, _counted_as(view, chain)) if edits.hidden or edits.merges else counts


def counted_topics(view: View, chain: int) -> np.ndarray:
    """The mask of a chain's topics that are not hidden."""
    if not view.trained.edits.hidden:
        return np.ones(view.trained.topics, bool)
    return _counted_as(view, chain) >= 0


@derived(MAX_CHAINS)
def _counted_as(view: View, chain: int) -> np.ndarray:
    """`Edits.counted_as` for any chain. A topic follows the edits of the shown topic that it matches best."""
    targets = view.trained.edits.counted_as(view.trained.topics)
    if chain == 0:
        return targets
    edited = np.flatnonzero((targets < 0) | np.isin(targets, [into for _, into in view.trained.edits.merges]))
    shown, other = (root_distributions(view.trained.chains[at].word_counts) for at in (0, chain))
    by_topic, own = other.transposed(), np.arange(view.trained.topics)
    groups: dict[int, int] = {}
    for topic in np.flatnonzero(
        _affinities(shown.transposed().take(edited), other).max(axis=0) > _LEAST_MATCH
    ):
        match = int(_affinities(by_topic.take(slice(topic, topic + 1)), shown).argmax())
        if match in edited:
            own[topic] = -1 if targets[match] < 0 else groups.setdefault(targets[match], int(topic))
    return own


def _affinities(topics: SparseRows, roots: SparseRows) -> np.ndarray:
    """A few topics x words times words x topics, without SciPy, which `similar` must not load."""
    return np.array(
        [
            roots.take(words).scaled(values).column_sums()
            for words, values in map(topics.row, range(len(topics)))
        ]
    )


def infer_counts(view: View, bags: SparseRows, chain: int = 0, least_prior: float = 0.0) -> np.ndarray:
    """Expected counts, documents x topics, for bags of the model's words, weighted as in training."""
    from topickin.lda.inference import fold_in

    alpha, scales = view.trained.chains[chain].priors.alpha, view.trained.word_scales
    bags = bags if scales is None else bags.with_values(bags.values * scales[bags.columns])
    return fold_in(bags, _padded_phi(view, chain), alpha * max(1, least_prior / alpha.mean()))


@derived(MAX_CHAINS)
def _padded_phi(view: View, chain: int) -> np.ndarray:
    from topickin.lda.inference import pad_topics

    estimate = view.trained.chains[chain]
    return pad_topics(posterior.word_probabilities(view.corpus, estimate.word_counts, estimate.priors.beta))
