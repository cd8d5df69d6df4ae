"""norm-csv, for scripts written for the C `lda`: package, name, id, topic shares in percent, their sum."""

import re

import numpy as np
import polars as pl

from topickin.errors import UsageError
from topickin.export.tables import CELLS_AT_ONCE
from topickin.export.writers import on_one_line, without_formulas
from topickin.io.outputs import FileKind, PathLike, replacing
from topickin.notes import counted, note
from topickin.queries.answer import Answer, Column, Lookup
from topickin.queries.item_vectors import percent_rows
from topickin.queries.view import View

NORM_CSV = FileKind.starting("a norm-csv file", rb"([^,\n]*,){3}([0-9.]+,)+(100|99\.9)[0-9.]*\n")

_TOPICS = 50
_NOT_AN_INTEGER = re.compile(rb"(?<![^\0])(?!-?\d+\0)[^\0]+")


def write_norm_csv(view: View, path: PathLike, any_topics: bool) -> None:
    topics, ids, packages = view.trained.topics, view.corpus.item_ids, view.corpus.items.packages
    if topics != _TOPICS and not any_topics:
        raise UsageError(
            f"norm-csv has {_TOPICS} topics, and this model has {topics}: its reader would skip every line.\n"
            f"Train with `topics={_TOPICS}`, or add `any_topics=True` to write {topics + 4} columns."
        )
    rows, _ = percent_rows(view)
    # By the L1 measure, a row of zeros would be close to every item.
    if empty := int((rows.sizes == 0).sum()):
        note(f"Left out {counted(empty, 'item')} with no tokens, and so no topics.")
    if found := _NOT_AN_INTEGER.search(ids.packed):
        note(f"The reader of norm-csv expects integer ids, and some are not, such as {found[0].decode()!r}.")

    def answer(items: np.ndarray) -> Answer:
        shares = rows.take(items).dense()
        about: dict[str, Column] = {
            "package": [""] * len(items) if packages is None else Lookup(packages, items),
            "name": view.names(items),
            "id": Lookup(ids, items),
        }
        by_topic = {str(topic): row for topic, row in enumerate(np.ascontiguousarray(shares.T))}
        return Answer(about | by_topic | {"sum": shares.sum(axis=1, dtype=float).round(3)})

    # The reader splits at every comma and knows no quotes.
    text = without_formulas(on_one_line(pl.col(pl.String))).str.replace_all(",", "，", literal=True)
    with replacing(path, private=False) as file:
        for table in view.in_pieces(answer, np.flatnonzero(rows.sizes), CELLS_AT_ONCE // topics):
            frame = table.to_polars().with_columns(text)
            file.write(
                frame.write_csv(include_header=False, quote_style="never", float_scientific=False).encode()
            )
