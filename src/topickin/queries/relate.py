"""The query `relate`: how close two texts are, and why."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best
from topickin.errors import UnknownIdError, UsageError
from topickin.notes import counted, note
from topickin.queries.answer import Answer, Column, joined, rounded
from topickin.queries.query_text import query_bag, query_bags
from topickin.queries.text_closeness import associations, pair_scores, percentiles, vectors_of
from topickin.queries.topic_labels import theme_count, theme_names, topic_names, topic_themes
from topickin.queries.topic_tables import shown_phi, word_labels
from topickin.queries.view import View, derived

_LINKS, _LINKING_WORDS = 3, 8
_LEAST_LINK = 0.1  # of the strongest
_LEAST_ASSOCIATION = 0.04
_LEAST_THEME = 0.25  # the share of each text that a theme must have to be called common to both
_PAIRS_AT_ONCE, _CELLS_AT_ONCE = 256, 2**22


def relate(view: View, first: str | Sequence[str], second: str | Sequence[str]) -> Answer:
    """A row for each pair of texts: how close they are, and the topics, words and theme that link them.

    Two lists are paired in order, and one text is paired with every text of a list. In a list, a text with no
    known word is no error: its pair gets the score 0 and no links.
    """
    view.require_words("relate")
    firsts, seconds = _bags(view, first, "first"), _bags(view, second, "second")
    count = len(seconds if isinstance(first, str) else firsts)
    if not isinstance(second, str) and len(seconds) != count:
        raise UsageError(
            f"`first` has {counted(count, 'text')} and `second` has {len(seconds):,}. Give as many of each."
        )

    def answer(pairs: np.ndarray) -> Answer:
        return _related(view, firsts.take(pairs % len(firsts)), seconds.take(pairs % len(seconds)))

    size = min(_PAIRS_AT_ONCE, _CELLS_AT_ONCE // max(firsts.width, view.trained.topics))
    return joined(list(view.in_pieces(answer, np.arange(count), size)))


def read_pairs(table: Any) -> tuple[list[str], list[str]]:
    """The first and the second text of each row of a table."""
    from topickin.data.reading.two_columns import read_two_columns

    rows = list(read_two_columns(table, "pairs", ("first", "text1"), ("second", "text2")))
    return [row.first for row in rows], [row.second for row in rows]


def _bags(view: View, given: Any, option: str) -> SparseRows:
    if isinstance(given, str):
        return query_bag(view, given)
    texts = list(given) if isinstance(given, Iterable) else []
    if not texts or not all(isinstance(text, str) for text in texts):
        raise UsageError(f"`{option}` must be a text or a list of texts, not {str(given)[:80]}.")
    bags = query_bags(view, texts)
    unknown = np.flatnonzero(bags.sizes == 0)
    if len(unknown) == len(texts):
        raise UnknownIdError(f"The topics have no word of any text in `{option}`, such as {texts[0][:80]!r}.")
    if len(unknown):
        example = texts[unknown[0]][:80]
        note(f"No known word in {counted(len(unknown), 'text')}, such as {example!r}: such a pair scores 0.")
    return bags


def _related(view: View, first_bags: SparseRows, second_bags: SparseRows) -> Answer:
    firsts, seconds = vectors_of(view, first_bags), vectors_of(view, second_bags)
    known = firsts.topics.any(axis=(1, 2)) & seconds.topics.any(axis=(1, 2))
    associated = associations(view, firsts)
    scores = pair_scores(firsts, associated, seconds)
    below = percentiles(view, firsts, associated, scores, second_bags.row_sums())

    roots = firsts.topics[:, 0], seconds.topics[:, 0]
    overlap = roots[0] * roots[1]
    links = best(overlap * (overlap >= _LEAST_LINK * overlap.max(axis=1, keepdims=True)), _LINKS)
    linking = links.to_scipy() @ _topic_words(view)
    for texts, its in ((firsts, associated), (seconds, associations(view, seconds))):
        linking *= np.maximum(its, 0) + texts.roots.toarray() + _LEAST_ASSOCIATION
    words, topics = best(linking.astype(np.float32), _LINKING_WORDS), links.columns.tolist()
    columns: dict[str, Column] = {
        "score": rounded(scores * known),
        "percentile": (below * known).round(2),
        "topics": _listed(links, [str(topic + 1) for topic in topics], ", "),
        "words": _listed(words, word_labels(view.corpus).take(words.columns), ", "),
        "topic_names": _listed(links, [topic_names(view)[topic] for topic in topics], "; "),
        "theme": _common_themes(view, roots[0] ** 2, roots[1] ** 2),
    }
    return Answer(columns)


def _common_themes(view: View, firsts: np.ndarray, seconds: np.ndarray) -> list[str]:
    """For pairs x topics weights, the name of the theme that both texts have most of, if there is one."""
    membership = np.eye(theme_count(view), dtype=np.float32)[topic_themes(view)]
    shares = [
        each @ membership / np.maximum(each.sum(axis=1, keepdims=True), 1e-30) for each in (firsts, seconds)
    ]
    return [
        theme_names(view)[both.argmax()] if both.max() >= _LEAST_THEME else "" for both in np.minimum(*shares)
    ]


def _listed(rows: SparseRows, texts: list[str], separator: str) -> list[str]:
    """One string for each row, from a text for each entry."""
    spans = zip(rows.indptr[:-1].tolist(), rows.indptr[1:].tolist(), strict=True)
    return [separator.join(dict.fromkeys(texts[first:end])) for first, end in spans]


@derived()
def _topic_words(view: View) -> np.ndarray:
    """p(word | topic), topics x words."""
    return np.ascontiguousarray(shown_phi(view).T)
