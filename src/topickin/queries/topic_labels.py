"""What topics and themes are called, and which theme each topic is in."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from topickin.data.corpus import word_rows
from topickin.data.id_map import IdMap
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import column_leaders
from topickin.lda.posterior import topic_shares
from topickin.queries.answer import Lookup
from topickin.queries.topic_tables import (
    RELEVANCE,
    item_mixtures,
    item_relevance,
    relevant_words,
    visible_topics,
    word_labels,
)
from topickin.queries.view import View, derived
from topickin.topics.edits import regrouped
from topickin.topics.labels import Terms, label_all

_WELL_KNOWN = 5  # users. A rarer item tells a reader little, and could point to a person
_FEW_WORDS = 0.5  # of those that a topic of its size has on average
_LABEL_RELEVANCE = 0.4  # three words leave no room for an everyday one, so lift counts for more
_SUMMARY_WORDS = 10
_TOPIC_TERMS, _THEME_TERMS = 10, 30  # how many leading words or items a label is made from


@derived()
def topic_themes(view: View) -> np.ndarray:
    """Each topic's theme. A model that was saved without themes gets them here."""
    themes = view.trained.themes
    if themes is None:
        from topickin.topics.themes import fit_themes

        themes = fit_themes(view.trained.chains)
    return themes[view.trained.edits.merged_into(view.trained.topics)]


def theme_count(view: View) -> int:
    return int(topic_themes(view).max()) + 1


def visible_themes(view: View) -> np.ndarray:
    """The themes that have a visible topic."""
    return np.unique(topic_themes(view)[visible_topics(view)])


def counted_themes(view: View) -> np.ndarray:
    """`topic_themes`, with -1 for a hidden topic."""
    return np.where(view.trained.edits.counted_as(view.trained.topics) < 0, -1, topic_themes(view))


@derived()
def theme_counts(view: View) -> SparseRows:
    """Words x themes, without the hidden topics."""
    return regrouped(view.shown.word_counts, counted_themes(view), theme_count(view))


@derived(2)
def topic_names(view: View, min_users: int = 1) -> list[str]:
    """Each topic's name from `edit` or `seeds`, else its label. A merged topic has that of its whole.

    No label tells of an item with fewer than `min_users` users.
    """
    counts = view.shown.word_counts
    terms = _terms(view, counts, _TOPIC_TERMS, _LABEL_RELEVANCE, min_users)
    if view.corpus.is_collective and view.corpus.items.names is not None:
        items = _well_known(
            view, item_relevance(view, item_mixtures(view, view.shown.item_counts)), min_users
        )
        titles = _listed(column_leaders(items, _TOPIC_TERMS), view.titles, are_titles=True)
        for topic in np.flatnonzero(_has_few_words(view)):
            terms[topic] = titles[topic] if titles[topic].weighted else terms[topic]
    names = _names(terms, counts.column_sums(), dict(view.trained.edits.names))
    return [names[topic] for topic in view.trained.edits.merged_into(len(names))]


@derived(2)
def theme_names(view: View, min_users: int = 1) -> list[str]:
    """Each theme's name from `edit`, else its label."""
    counts = theme_counts(view)
    terms = _terms(view, counts, _THEME_TERMS, _LABEL_RELEVANCE, min_users)
    return _names(terms, counts.column_sums(), dict(view.trained.edits.theme_names))


def named_topics(view: View, topics: np.ndarray) -> Lookup:
    """A column with the names of these topics."""
    return Lookup(_name_map(view), topics)


def word_lists(view: View, counts: SparseRows) -> list[str]:
    """For each column of a words x topics table, its leading words or item titles in one string."""
    separator = "; " if view.corpus.is_log else ", "
    return [separator.join(terms.texts) for terms in _terms(view, counts, _SUMMARY_WORDS, RELEVANCE)]


@derived()
def _name_map(view: View) -> IdMap:
    return IdMap.of(topic_names(view))


def _names(terms: list[Terms], sizes: np.ndarray, given: dict[int, str]) -> list[str]:
    """The given names, else labels. The largest choose first, named or not, so a name moves no label."""
    order = np.argsort(-sizes, kind="stable").tolist()
    names = dict(zip(order, label_all([terms[at] for at in order], given.values()), strict=True)) | given
    return [names[at] for at in range(len(terms))]


def _terms(view: View, counts: SparseRows, n: int, word_relevance: float, min_users: int = 1) -> list[Terms]:
    """Each column's most relevant items for a log, else words of the first modality."""
    if view.corpus.is_log:
        return _listed(relevant_words(_well_known(view, counts, min_users), n), view.titles, are_titles=True)
    return _listed(
        relevant_words(_first_words(view, counts), n, word_relevance), word_labels(view.corpus).take
    )


def _listed(
    leading: SparseRows, texts_of: Callable[[np.ndarray], list[str]], are_titles: bool = False
) -> list[Terms]:
    weighted = list(zip(texts_of(leading.columns), leading.values.tolist(), strict=True))
    return [Terms(weighted[start:end], are_titles) for start, end in pairwise(leading.indptr)]


def _well_known(view: View, table: SparseRows, min_users: int) -> SparseRows:
    """Items x topics without the rare items. A topic that has no others keeps those with `min_users`."""
    assert view.trained.item_users is not None
    users = view.trained.item_users.repeat(table.sizes)
    known = users >= max(_WELL_KNOWN, min_users)
    has_known = np.bincount(table.columns[known], minlength=table.width) > 0
    return table.keep(known | ((users >= min_users) & ~has_known[table.columns]))


def _has_few_words(view: View) -> np.ndarray:
    """The mask of the collective topics that are nearly all users. What words they have are chance."""
    words = _first_words(view, view.shown.word_counts).column_sums()
    return words < _FEW_WORDS * words.sum() * topic_shares(view.shown)


def _first_words(view: View, counts: SparseRows) -> SparseRows:
    first, *others = word_rows(view.corpus).values()
    return counts.take(first) if others else counts
