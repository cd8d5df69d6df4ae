"""Tables about a model's topics, each built when a query first needs it."""

import numpy as np

from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import column_leaders, row_shares
from topickin.lda import posterior
from topickin.limits import MAX_CHAINS
from topickin.queries.view import View, derived


@derived()
def shown_phi(view: View) -> np.ndarray:
    """p(word | topic) in the shown chain, words x topics."""
    return posterior.word_probabilities(view.corpus, view.shown.word_counts, view.shown.priors.beta)


@derived()
def word_totals(view: View) -> np.ndarray:
    """Each word's total weight."""
    return view.shown.word_counts.row_sums()


@derived(4)
def top_items(view: View, n: int) -> SparseRows:
    """Topics x items, best first: p(item | topic) for a log, else how much of the item the topic is."""
    counts = view.shown.item_counts
    if not view.corpus.is_log:
        return column_leaders(item_mixtures(view, counts), n)
    return column_leaders(counts.with_values(shown_phi(view)[counts.entry_rows(), counts.columns]), n)


def item_mixtures(view: View, counts: SparseRows) -> SparseRows:
    """p(topic | item) for some items' counts. Topics that an item has only by the prior are left out."""
    if view.corpus.is_log:
        return row_shares(counts)
    alpha = view.shown.priors.alpha
    smoothed = counts.with_values(counts.values + alpha[counts.columns])
    return smoothed.scaled(1 / (counts.row_sums() + alpha.sum()))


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
