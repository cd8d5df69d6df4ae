"""What topics and themes are called, and which theme each topic is in."""

import numpy as np

from topickin.data.corpus import word_rows
from topickin.data.id_map import IdMap
from topickin.data.sparse_rows import SparseRows
from topickin.queries.answer import Lookup
from topickin.queries.topic_tables import relevant_words, values_at, visible_topics, word_labels
from topickin.queries.view import View, derived
from topickin.topics.edits import regrouped
from topickin.topics.labels import CANDIDATES, label_all

_WELL_KNOWN = 5  # users. Labels appear in reports, where a rarer item could point to a person
_SUMMARY_WORDS = 10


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


def theme_words(view: View, n: int) -> SparseRows:
    """Themes x words, or items for a log, most relevant first, with their shares of the theme."""
    return _leading(view, theme_counts(view), n)


@derived()
def topic_names(view: View) -> list[str]:
    """Each topic's name from `edit` or `seeds`, else its label. A merged topic has that of its whole."""
    names = _names(view, view.shown.word_counts, dict(view.trained.edits.names))
    return [names[topic] for topic in view.trained.edits.merged_into(len(names))]


@derived()
def theme_names(view: View) -> list[str]:
    """Each theme's name from `edit`, else its label."""
    return _names(view, theme_counts(view), dict(view.trained.edits.theme_names))


def named_topics(view: View, topics: np.ndarray) -> Lookup:
    """A column with the names of these topics."""
    return Lookup(_name_map(view), topics)


def word_lists(view: View, counts: SparseRows) -> list[str]:
    """For each column of a words x topics table, its leading words or item titles in one string."""
    separator = "; " if view.corpus.is_log else ", "
    return [separator.join(terms) for terms in _terms(view, counts, _SUMMARY_WORDS)]


@derived()
def _name_map(view: View) -> IdMap:
    return IdMap.of(topic_names(view))


def _names(view: View, counts: SparseRows, given: dict[int, str]) -> list[str]:
    terms = _terms(view, counts, CANDIDATES)
    unnamed = [at for at in np.argsort(-counts.column_sums(), kind="stable").tolist() if at not in given]
    labels = label_all([terms[at] for at in unnamed], view.corpus.is_log, given.values())
    names = given | dict(zip(unnamed, labels, strict=True))
    return [names[at] for at in range(counts.width)]


def _terms(view: View, counts: SparseRows, n: int) -> list[list[str]]:
    """Each column's leading words as text. Of a log's items, only the well-known ones if it has any."""
    users = view.trained.item_users
    if view.corpus.is_log and users is not None:
        known = (users >= _WELL_KNOWN).repeat(counts.sizes)
        has_known = np.bincount(counts.columns[known], minlength=counts.width) > 0
        counts = counts.keep(known | ~has_known[counts.columns])
    leading = _leading(view, counts, n)
    texts = (
        view.titles(leading.columns) if view.corpus.is_log else word_labels(view.corpus).take(leading.columns)
    )
    return [texts[first:end] for first, end in zip(leading.indptr[:-1], leading.indptr[1:], strict=True)]


def _leading(view: View, counts: SparseRows, n: int) -> SparseRows:
    """Columns x words of the first modality, with each word's share of its column."""
    counts = counts.take(next(iter(word_rows(view.corpus).values())))
    leading = relevant_words(counts, n)
    return leading.with_values(values_at(counts, leading) / counts.column_sums()[leading.entry_rows()])
