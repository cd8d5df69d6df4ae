"""The tables of an export, each as pieces of a bounded size."""

from collections.abc import Iterator

import numpy as np

from topickin.queries.answer import Answer, Column, Lookup
from topickin.queries.mixtures import mixtures
from topickin.queries.similar import similar
from topickin.queries.themes import themes
from topickin.queries.topic_tables import shown_phi, top_items, word_labels
from topickin.queries.topics import MOST_WORD_TOPICS, items_by_word, topic_summary, topics, word_kinds
from topickin.queries.view import View

CELLS_AT_ONCE = 2**19


def tables_of(view: View, n: int, users: bool) -> dict[str, Iterator[Answer]]:
    """The pieces of each table, by its name. A log has `doc_topic`, its users, only with `users`."""
    small = {"topics": topics(view, n), "topic_summary": topic_summary(view), "themes": themes(view)}
    tables = {name: iter([table]) for name, table in small.items()} | {"word_topic": _word_topic(view)}
    if users or not view.corpus.is_log:
        tables["doc_topic"] = _doc_topic(view)
    return tables | {"word_topic_item": _word_topic_item(view, n), "similar": _similar(view, n)}


def _word_topic(view: View) -> Iterator[Answer]:
    words, probabilities = word_labels(view.corpus), shown_phi(view)

    def answer(table_rows: np.ndarray) -> Answer:
        about = _described(view, table_rows) if view.corpus.is_log else _kinds(view, table_rows)
        by_topic = enumerate(np.ascontiguousarray(probabilities[table_rows].T), 1)
        return Answer(
            {"word": Lookup(words, table_rows), **about, **{f"topic_{k}": row for k, row in by_topic}}
        )

    return view.in_pieces(answer, np.arange(len(words)), CELLS_AT_ONCE // view.trained.topics)


def _doc_topic(view: View) -> Iterator[Answer]:
    for table in mixtures(view, None):
        ids = table.columns["id"]
        assert isinstance(ids, Lookup)
        yield (
            table
            if view.corpus.is_log
            else Answer({"id": ids} | _described(view, ids.positions) | table.columns)
        )


def _word_topic_item(view: View, n: int) -> Iterator[Answer]:
    """The rows of the `word` query for every word."""
    words = word_labels(view.corpus)

    def answer(table_rows: np.ndarray) -> Answer:
        owners, columns = items_by_word(view, view.shown.word_counts.take(table_rows), n)
        names = {"topic_name": columns.pop("topic_name")}
        word = {"word": Lookup(words, table_rows[owners])}
        return Answer({**word, **columns, **_kinds(view, table_rows[owners]), **names})

    rows_of_a_word = MOST_WORD_TOPICS * int(top_items(view, n).sizes.max())
    return view.in_pieces(answer, np.arange(len(words)), CELLS_AT_ONCE // (8 * rows_of_a_word))


def _similar(view: View, n: int) -> Iterator[Answer]:
    for table in similar(view, None, n):
        queries = table.columns["query"]
        assert isinstance(queries, Lookup)
        about = _described(view, queries.positions)
        yield Answer(table.columns | {f"query_{heading}": column for heading, column in about.items()})


def _described(view: View, items: np.ndarray) -> dict[str, Column]:
    """`name`, then `package` where there is one."""
    packages = view.corpus.items.packages
    return {"name": view.names(items)} | ({} if packages is None else {"package": Lookup(packages, items)})


def _kinds(view: View, table_rows: np.ndarray) -> dict[str, Column]:
    """The text column that each word came from. A log has none."""
    return {} if view.corpus.is_log else {"kind": word_kinds(view.corpus, table_rows)}
