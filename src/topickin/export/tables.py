"""The tables of an export, each as pieces of a bounded size."""

from collections.abc import Iterator

import numpy as np

from topickin.queries.mixtures import mixtures
from topickin.queries.similar import similar
from topickin.queries.table import Column, Lookup, Table
from topickin.queries.topics import MOST_WORD_TOPICS, items_by_word, topics, word_kinds, word_labels
from topickin.queries.view import View

CELLS_AT_ONCE = 2**19


def tables_of(view: View, n: int, users: bool) -> dict[str, Iterator[Table]]:
    """By name. A log's documents are its users, so it has `doc_topic` only if they are asked for."""
    tables = {"topics": iter([topics(view, n)]), "word_topic": _word_topic(view)}
    if users or not view.corpus.is_log:
        tables["doc_topic"] = _doc_topic(view)
    return tables | {"word_topic_item": _word_topic_item(view, n), "similar": _similar(view, n)}


def _word_topic(view: View) -> Iterator[Table]:
    words, probabilities = word_labels(view.corpus), view.word_probabilities

    def answer(lines: np.ndarray) -> Table:
        about = _described(view, lines) if view.corpus.is_log else _kinds(view, lines)
        by_topic = enumerate(np.ascontiguousarray(probabilities[lines].T), 1)
        return Table({"word": Lookup(words, lines), **about, **{f"topic_{k}": row for k, row in by_topic}})

    return view.in_pieces(answer, np.arange(len(words)), CELLS_AT_ONCE // view.trained.topics)


def _doc_topic(view: View) -> Iterator[Table]:
    for table in mixtures(view, None):
        ids = table.columns["id"]
        assert isinstance(ids, Lookup)
        yield (
            table
            if view.corpus.is_log
            else Table({"id": ids} | _described(view, ids.positions) | table.columns)
        )


def _word_topic_item(view: View, n: int) -> Iterator[Table]:
    """The rows of the `word` query for every word."""
    words = word_labels(view.corpus)

    def answer(lines: np.ndarray) -> Table:
        owners, columns = items_by_word(view, view.shown.word_counts.take(lines), n)
        return Table({"word": Lookup(words, lines[owners]), **columns, **_kinds(view, lines[owners])})

    rows_of_a_word = MOST_WORD_TOPICS * int(view.top_items(n).sizes.max())
    return view.in_pieces(answer, np.arange(len(words)), CELLS_AT_ONCE // (8 * rows_of_a_word))


def _similar(view: View, n: int) -> Iterator[Table]:
    for table in similar(view, None, n):
        queries = table.columns["query"]
        assert isinstance(queries, Lookup)
        about = _described(view, queries.positions)
        yield Table(table.columns | {f"query_{heading}": column for heading, column in about.items()})


def _described(view: View, items: np.ndarray) -> dict[str, Column]:
    """`name`, then `package` where there is one."""
    packages = view.corpus.items.packages
    return {"name": view.names(items)} | ({} if packages is None else {"package": Lookup(packages, items)})


def _kinds(view: View, lines: np.ndarray) -> dict[str, Column]:
    """The text column that each word came from. A log has none."""
    return {} if view.corpus.is_log else {"kind": word_kinds(view.corpus, lines)}
