"""The query `compare`: what moved between two models."""

from typing import Any

import numpy as np

from topickin.data.arrays import pair_keys
from topickin.data.sparse_rows import SparseRows
from topickin.errors import DataError
from topickin.lda.posterior import topic_shares
from topickin.queries.answer import Answer, rounded
from topickin.queries.item_vectors import neighbour_index
from topickin.queries.topic_labels import topic_names
from topickin.queries.topic_tables import relevant_words, visible_topics
from topickin.queries.view import View
from topickin.topics.matching import id_sources, match_topics, topic_similarities, word_sources

_TOP = 10
_MOST_ITEMS = 2_000


def compare(old: View, new: View) -> Answer:
    """A row with the status `all`, then one for each visible topic: `kept`, `came` or `went`.

    `similarity` is the Hellinger affinity of the two topics' words, and `shared_words` how many of their top
    ten they share. `neighbours_kept` is the share of the ten nearest items that stayed, for the items that
    mostly belong to the topic. The first row holds means, and the share of each model that was kept.
    """
    old_counts, new_counts, sources = _comparable_counts(old, new)
    olds, news = visible_topics(old), visible_topics(new)
    similarities = topic_similarities(old_counts, new_counts, sources)
    matches = match_topics(similarities[np.ix_(olds, news)])
    source_of = dict(zip(news[matches[matches >= 0]].tolist(), olds[matches >= 0].tolist(), strict=True))
    before = np.array([*(source_of.get(topic, -1) for topic in news.tolist()), *olds[matches < 0]], int)
    after = np.r_[news, np.full((matches < 0).sum(), -1)]
    kept = (before >= 0) & (after >= 0)

    def column(values: np.ndarray, known: np.ndarray, overall: Any) -> np.ndarray:
        return np.ma.masked_array(np.r_[overall or 0, values], np.r_[overall is None, ~known])

    def means(values: np.ndarray) -> np.ndarray:
        return column(rounded(values), kept, rounded(values[kept].mean()) if kept.any() else None)

    def shares(view: View, topics: np.ndarray) -> np.ndarray:
        found = topic_shares(view.shown)[topics]
        return column(rounded(found), topics >= 0, rounded(found[kept].sum()))

    tops = [relevant_words(counts, _TOP) for counts in (old_counts, new_counts)]
    main_topics, stayed = _neighbours_kept(old, new)
    items, sums = (np.bincount(main_topics, its, new.trained.topics)[after] for its in (None, stayed))
    old_names, new_names = topic_names(old), topic_names(new)
    return Answer(
        {
            "status": ["all", *np.where(kept, "kept", np.where(after < 0, "went", "came")).tolist()],
            "old_topic": column(before + 1, before >= 0, None),
            "new_topic": column(after + 1, after >= 0, None),
            "name": [
                "",
                *(new_names[b] if b >= 0 else old_names[a] for a, b in zip(before, after, strict=True)),
            ],
            "similarity": means(similarities[before, after]),
            "shared_words": means(_shared(tops[0].take(before), tops[1].take(after), sources)),
            "old_share": shares(old, before),
            "new_share": shares(new, after),
            "neighbours_kept": column(
                rounded(sums / np.maximum(items, 1)),
                (after >= 0) & (items > 0),
                rounded(stayed.mean()) if len(stayed) else None,
            ),
        }
    )


def _comparable_counts(old: View, new: View) -> tuple[SparseRows, SparseRows, np.ndarray]:
    """Each model's words x topics, and each new word's old row. With no word in common, items stand in."""
    if ((sources := word_sources(old.corpus, new.corpus)) >= 0).any():
        return old.shown.word_counts, new.shown.word_counts, sources
    if ((sources := id_sources(old.corpus.item_ids, new.corpus.item_ids)) >= 0).any():
        return old.shown.item_counts, new.shown.item_counts, sources
    raise DataError("The two models share no word or item, so their topics cannot be compared.")


def _neighbours_kept(old: View, new: View) -> tuple[np.ndarray, np.ndarray]:
    """For items of both models: each one's main new topic, and the share of its neighbours that stayed.

    Of many items, those with most users are taken, or without users an even sample.
    """
    sources, counts = id_sources(old.corpus.item_ids, new.corpus.item_ids), new.shown.item_counts
    items = np.flatnonzero((sources >= 0) & (counts.sizes > 0))
    if new.trained.item_users is None:
        items = items[:: max(1, -(-len(items) // _MOST_ITEMS))]
    else:
        items = items[np.argsort(-new.trained.item_users[items], kind="stable")[:_MOST_ITEMS]]
    if not len(items):
        return items, np.zeros(0)
    before, after = _neighbours(old, sources[items]), _neighbours(new, items)
    listed = before.sizes > 0
    stayed = _shared(before, after, sources)[listed] / before.sizes[listed]
    return counts.take(items[listed]).dense().argmax(axis=1), stayed


def _neighbours(view: View, items: np.ndarray) -> SparseRows:
    return SparseRows.stacked(
        view.in_pieces(lambda some: neighbour_index(view).of_items(some, _TOP), items, 250)
    )


def _shared(old: SparseRows, new: SparseRows, sources: np.ndarray) -> np.ndarray:
    """For each row, how many of its columns in `new` it has in `old`. `sources` gives their old numbers."""
    rows, columns = new.entry_rows()[sources[new.columns] >= 0], sources[new.columns]
    return np.bincount(rows[np.isin(pair_keys(rows, columns[columns >= 0]), old.keys())], minlength=len(new))
