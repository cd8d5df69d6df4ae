"""How close texts are: by their broad subjects, their fine topics and their words."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from topickin.data.arrays import count_ids, spans, starts_of
from topickin.data.corpus import ItemTable, user_token_count
from topickin.data.sparse_rows import SparseRows
from topickin.data.subsets import keep_documents, keep_words
from topickin.data.top_k import row_shares
from topickin.queries.item_vectors import text_vectors, without_hidden, word_idf
from topickin.queries.topic_tables import edited_counts, infer_counts, unscaled_counts
from topickin.queries.view import View, derived
from topickin.topics.embedding import embed_topics

_LEAST_PRIOR = 0.03  # under a smaller alpha, a short text falls into a single topic
_FINE_PART = 0.15  # of the score by topics
_VAGUE_LENGTH = 0.5  # of a usual topic's vector; a text with a shorter one has no clear subject
_STRONG_ASSOCIATION = 0.05  # a mean correlation between words that alone is worth half the score
_PRIOR_DOCUMENTS = 10  # a word in fewer documents meets others mostly by chance
_WORD_PAIRS = 1_000
_DENSE_SHARE = 0.1  # of the documents; for texts that share a word with more, a dense product is faster
_PASSAGES, _PASSAGE_TOKENS = (400, 4_000), 30_000
_LENGTHS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256, 512])


class TextVectors(NamedTuple):
    """Some texts at three levels of detail."""

    subjects: np.ndarray
    """Texts x dimensions of the topics' diffusion map. A text with no clear subject has a short vector."""
    topics: np.ndarray
    """Texts x chains x topics: square roots of shares, with a length of 1 over all chains."""
    words: Any
    """Texts x words, as a SciPy array: weights that sum to 1, less what is in hidden topics."""
    roots: Any
    """The square roots of `words`."""


def vectors_of(view: View, bags: SparseRows) -> TextVectors:
    """The vectors of bags of the model's words. Rare words weigh more than everyday ones."""
    coordinates, usual_length = _topic_map(view)
    bags = bags.with_values(bags.values * _word_weights(view)[bags.columns])
    shares = np.stack([_topic_shares(view, bags, chain) for chain in range(len(coordinates))], axis=1)
    shares /= len(coordinates)
    subjects = np.einsum("tck,ckd->td", shares, coordinates)
    subjects /= np.sqrt((subjects**2).sum(axis=1, keepdims=True) + (_VAGUE_LENGTH * usual_length) ** 2)
    words = without_hidden(view, row_shares(bags)).to_scipy()
    return TextVectors(subjects, np.sqrt(shares), words, words.sqrt())


def _topic_shares(view: View, bags: SparseRows, chain: int) -> np.ndarray:
    """Texts x topics: the mean of the words' own mixture and the inferred one, which picks one sense."""
    inferred = row_shares(SparseRows.from_dense(infer_counts(view, bags, chain, _LEAST_PRIOR))).dense()
    used, places = np.unique(bags.columns, return_inverse=True)
    words = SparseRows(bags.indptr, places.astype(np.uint32), row_shares(bags).values, len(used)).to_scipy()
    own = words @ row_shares(view.trained.chains[chain].word_counts.take(used)).dense()
    return edited_counts(view, chain, SparseRows.from_dense((inferred + own) / 2)).dense()


def associations(view: View, texts: TextVectors) -> np.ndarray:
    """Texts x words: each word's mean correlation over the documents with a text's other words.

    The unit is the correlation that counts as strong in this corpus.
    """
    by_document, by_word, means, own = _word_columns(view)
    documents = texts.words @ by_word
    if documents.nnz > _DENSE_SHARE * np.prod(documents.shape):
        products = (by_word @ documents.T.toarray(order="C")).T
    else:
        products = (documents @ by_document).toarray()
    products -= np.outer(texts.words @ means, means)
    entries = texts.words.tocoo()
    products[entries.row, entries.col] -= entries.data * own[entries.col]
    return products / _strong_association(view)


def pair_scores(firsts: TextVectors, associated: np.ndarray, seconds: TextVectors) -> np.ndarray:
    """The closeness of each first text to its own second one. `associated` belongs to the first texts."""
    return _closeness(
        (firsts.subjects * seconds.subjects).sum(axis=1),
        (firsts.topics * seconds.topics).sum(axis=(1, 2)),
        seconds.words.multiply(associated).sum(axis=1),
        firsts.roots.multiply(seconds.roots).sum(axis=1),
    )


def percentiles(
    view: View, firsts: TextVectors, associated: np.ndarray, scores: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """For each first text, the percentage of passages of the model's documents that score no higher.

    Scores depend on length, so the passages have about as many words as the second texts: `lengths`.
    """
    steps = np.abs(np.log(np.maximum(lengths, 1)[:, None] / _LENGTHS)).argmin(axis=1)
    below = np.zeros(len(scores))
    for step in np.unique(steps):
        rows, passages = np.flatnonzero(steps == step), _passages(view, int(_LENGTHS[step]))
        rivals = _closeness(
            firsts.subjects[rows] @ passages.subjects.T,
            np.tensordot(firsts.topics[rows], passages.topics, ([1, 2], [1, 2])),
            (passages.words @ associated[rows].T).T,
            (firsts.roots[rows] @ passages.roots.T).toarray(),
        )
        # A passage with the very words of the second text ties with it, whatever the rounding.
        below[rows] = (rivals <= scores[rows, None] * (1 + 1e-5)).mean(axis=1)
    return 100 * below


def _closeness(
    subjects: np.ndarray, topics: np.ndarray, association: np.ndarray, wording: np.ndarray
) -> np.ndarray:
    """From 0 to 1. Each of three kinds of evidence can make texts close alone, and they add as a noisy OR.

    The two that come from words are raised to a power, so that a chance meeting or one shared word is next to
    nothing.
    """
    by_topics = ((1 + subjects) / 2) ** 2 * (1 - _FINE_PART + _FINE_PART * np.minimum(topics, 1))
    strength = np.maximum(association, 0) ** 2
    return 1 - (1 - by_topics) * (1 - np.minimum(wording, 1) ** 4) / (1 + strength)


@derived()
def _topic_map(view: View) -> tuple[np.ndarray, float]:
    """Chains x topics x dimensions, and how far from the origin a usual token's topic lies."""
    coordinates, sizes = (
        embed_topics(view.trained.chains, steps=1),
        view.trained.chains[0].word_counts.column_sums(),
    )
    return coordinates, float(np.average(np.linalg.norm(coordinates[0], axis=1), weights=sizes)) + 1e-9


@derived()
def _word_weights(view: View) -> np.ndarray:
    """The square of each word's inverse document frequency, scaled so that the mean token weighs 1."""
    squares = word_idf(view) ** 2
    return squares / np.average(squares, weights=unscaled_counts(view).row_sums())


@derived()
def _word_columns(view: View) -> tuple[Any, Any, np.ndarray, np.ndarray]:
    """The documents' TF-IDF table, scaled so that the products of its columns are shrunk cosines.

    Return documents x words, its transpose, the factors whose products chance alone would give, and each
    word's correlation with itself.
    """
    texts = text_vectors(view)
    holders = count_ids(texts.columns, texts.width)
    lengths = np.sqrt(holders / (holders + _PRIOR_DOCUMENTS))
    norms = np.sqrt(np.maximum(texts.with_values(texts.values**2).column_sums(), 1e-30))
    table = texts.with_values(texts.values * (lengths / norms)[texts.columns])
    means = (table.column_sums() / np.sqrt(len(table))).astype(np.float32)
    return table.to_scipy(), table.to_scipy().T.tocsr(), means, lengths**2 - means**2


@derived()
def _strong_association(view: View) -> float:
    """In a few long documents any two words are somewhat correlated, so it takes more to be strong."""
    _, by_word, means, _ = _word_columns(view)
    weights = _word_weights(view) * unscaled_counts(view).row_sums()
    pairs = np.random.default_rng(0).choice(len(weights), (_WORD_PAIRS, 2), p=weights / weights.sum())
    a, b = pairs[pairs[:, 0] != pairs[:, 1]].T
    by_chance = np.abs(by_word[a].multiply(by_word[b]).sum(axis=1) - means[a] * means[b])
    return max(_STRONG_ASSOCIATION, 3 * float(by_chance.sum()) / _WORD_PAIRS)


@derived(len(_LENGTHS))
def _passages(view: View, length: int) -> TextVectors:
    """Random runs of so many words from the model's documents. A shorter document is taken whole."""
    corpus, generator = view.corpus, np.random.default_rng([length, 7])
    count = int(np.clip(_PASSAGE_TOKENS // length, *_PASSAGES))
    chosen = generator.choice(np.flatnonzero(text_vectors(view).sizes), count)
    wanted = np.bincount(chosen, minlength=len(corpus.documents)) > 0
    corpus = keep_documents(replace(corpus, items=ItemTable()), wanted)
    corpus = keep_words(corpus, np.arange(corpus.modality_starts[-1]) >= user_token_count(corpus))
    rows = wanted.cumsum()[chosen] - 1
    sizes = np.minimum(corpus.lengths[rows], length)
    firsts = corpus.indptr[rows] + generator.integers(corpus.lengths[rows] - sizes + 1)
    words = corpus.words[spans(firsts, sizes)]
    return vectors_of(view, SparseRows.summed(starts_of(sizes), words, None, len(view.shown.word_counts)))
