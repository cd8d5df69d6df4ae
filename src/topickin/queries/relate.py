"""The query `relate`: how close two texts are, and why."""

import numpy as np

from topickin.data.bag_of_words import tfidf
from topickin.data.sparse_rows import SparseRows
from topickin.queries.answer import Answer, rounded
from topickin.queries.item_vectors import neighbour_index, text_vectors, word_idf, word_norms
from topickin.queries.query_text import QUERY_PRIOR, query_bag, query_profile
from topickin.queries.topic_tables import infer_counts, shown_phi, word_labels
from topickin.queries.view import View

_LINKS, _LINKING_WORDS = 3, 8
_LEAST_COOCCURRENCE = 0.002
_LEAST_LINK = 0.1  # of the strongest


def relate(view: View, first: str, second: str) -> Answer:
    """How close two texts are, and the topics and words that link them."""
    view.require_words("relate")
    bags = SparseRows.stacked([query_bag(view, first), query_bag(view, second)])
    pair, words = query_profile(view, bags), tfidf(bags, word_idf(view)).dense()
    cooccurrence = _cooccurrence(view, words)
    score = _closeness(np.prod(pair.dense(), axis=0).sum(), (cooccurrence[0] * words[1]).sum())
    percentile = _share_below(view, score, pair.take(slice(1)), cooccurrence[0])

    counts = infer_counts(view, bags, least_prior=QUERY_PRIOR)
    overlap = np.sqrt(counts[0] * counts[1])
    links = np.argsort(-overlap, kind="stable")[:_LINKS]
    links = links[overlap[links] >= _LEAST_LINK * overlap.max()]
    topical = (shown_phi(view)[:, links] * overlap[links]).sum(axis=1)
    linking = np.argsort(-topical * np.prod(cooccurrence + _LEAST_COOCCURRENCE, axis=0), kind="stable")[
        :_LINKING_WORDS
    ]
    return Answer(
        {
            "score": rounded(np.array([score])),
            "percentile": np.array([100 * percentile]).round(2),
            "topics": [", ".join(str(link + 1) for link in links)],
            "words": [", ".join(dict.fromkeys(word_labels(view.corpus).take(linking)))],
        }
    )


def _cooccurrence(view: View, words: np.ndarray) -> np.ndarray:
    """How much each word appears together with each text's words: cosines over the documents, summed."""
    entries = np.flatnonzero(np.take(words.sum(axis=0) > 0, text_vectors(view).columns))
    rows = np.searchsorted(text_vectors(view).indptr, entries, "right") - 1
    holders = text_vectors(view).take(rows[np.diff(rows, prepend=-1) > 0])
    norms = word_norms(view)
    return np.array([holders.scaled(holders.matvec(text / norms)).column_sums() for text in words]) / norms


def _share_below(view: View, score: np.ndarray, profile: SparseRows, cooccurrence: np.ndarray) -> float:
    """The share of the documents that are less close than `score` to a text."""
    affinities, filled = neighbour_index(view).affinities(profile)[0], text_vectors(view).sizes > 0
    rivals = np.flatnonzero(
        filled & (_closeness(affinities, np.ones(1)) >= score)
    )  # with the highest co-occurrence
    reached = _closeness(affinities[rivals], text_vectors(view).take(rivals).matvec(cooccurrence)) >= score
    return 1 - np.count_nonzero(reached) / np.count_nonzero(filled)


def _closeness(affinity: np.ndarray, cooccurrence: np.ndarray) -> np.ndarray:
    """A few words fix their topics poorly, so co-occurrence counts too. Longer texts reach its cap of 1."""
    return np.sqrt(np.minimum(affinity, 1) * np.minimum(cooccurrence + _LEAST_COOCCURRENCE, 1))
