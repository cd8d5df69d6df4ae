"""Read documents that are already tokenised: word tables, and Python's lists, gensim corpora and matrices."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from topickin.data.building import Tokens, repeat_counts
from topickin.data.corpus import Modality
from topickin.data.id_map import IdMap
from topickin.data.numbering import Numbering
from topickin.data.reading.column_choice import id_columns
from topickin.data.reading.distributed import read_tables
from topickin.data.reading.gathering import Gatherer
from topickin.data.reading.python_objects import Documents
from topickin.data.recipe import ReadOptions
from topickin.errors import DataError, UsageError
from topickin.io import files
from topickin.io.cells import NULLS, as_weights
from topickin.io.ids import as_id
from topickin.io.layout import Layout
from topickin.io.tables import Table

WORDS = "words"
"""The name of the modality that tokenised input gives."""
Bags = tuple[IdMap, Tokens]
"""The documents' ids, and their tokens."""


def read_word_table(data: Any) -> Bags:
    """`item_id, word[, count]` rows."""
    return read_tables(None, data, Layout(prefix=None, is_log=True), _word_columns, _word_rows)[1]


def read_token_lists(documents: Documents, options: ReadOptions, first_number: int) -> Bags:
    """For each document a list of words, or as in gensim a list of (word's number, count)."""
    if any(isinstance(words, str | bytes) or not hasattr(words, "__len__") for words in documents):
        raise UsageError("A list of documents holds either only strings or only lists of words.")
    ids = documents.ids or numbered(first_number, len(documents))
    owners = np.arange(len(documents), dtype=np.uint32).repeat([len(words) for words in documents])
    entries, counts = [word for words in documents for word in words], None
    if entries and _is_counted(entries[0]):
        entries, counts = _words_and_counts(entries, vocabulary_of(options))
    spell = as_id if options.format == "sequences" else str
    try:
        words = pl.Series([None if word is None else spell(word) for word in entries], dtype=pl.String)
    except UnicodeError as error:
        raise DataError(f"A word is not valid Unicode: {error}. Decode its source again.") from None
    present, vocabulary = (words.fill_null("") != "").to_numpy(), Numbering()
    numbers = vocabulary.number(words.filter(present))
    tokens = word_tokens(vocabulary.labels(), owners[present], numbers)
    return ids, tokens if counts is None else repeat_counts(tokens, counts[present], ids)


def read_matrix(matrix: Any, options: ReadOptions, first_number: int) -> Bags:
    """Documents by words, sparse or dense. Every column is a word, in order."""
    from scipy import sparse

    entries = sparse.csr_array(matrix).tocoo()
    height, width = entries.shape
    counts = entries.data.astype(np.float64)
    for at in np.flatnonzero(~((counts >= 0) & np.isfinite(counts)))[:1]:
        raise DataError(
            f"The matrix holds {counts[at]} at [{entries.row[at]}, {entries.col[at]}]; counts are 0 or more."
        )
    names = vocabulary_of(options)
    if names is not None and (len(names) != width or names.n_unique() != width):
        raise UsageError(
            f"`vocab` has {names.n_unique():,} distinct words for the matrix's {width:,} columns."
        )
    words, ids = (
        numbered(0, width) if names is None else IdMap.from_series(names),
        numbered(first_number, height),
    )
    tokens = word_tokens(words, entries.row.astype(np.uint32), entries.col.astype(np.uint32))
    return ids, repeat_counts(tokens, counts, ids)


def flatten(lists: pl.Series, vocabulary: Numbering) -> tuple[np.ndarray, np.ndarray]:
    """The row and the number of each word in a column of lists."""
    rows = np.arange(len(lists), dtype=np.uint32).repeat(lists.list.len().fill_null(0).to_numpy())
    return rows, vocabulary.number(lists.explode(empty_as_null=False, keep_nulls=False))


def vocabulary_of(options: ReadOptions) -> pl.Series | None:
    return None if options.vocab is None else pl.Series(files.read_lines(options.vocab), dtype=pl.String)


def word_tokens(vocabulary: IdMap, documents: np.ndarray, words: np.ndarray) -> Tokens:
    return Tokens(Modality(WORDS, "words", vocabulary), documents, words)


def numbered(first: int, count: int) -> IdMap:
    return IdMap.from_series(pl.int_range(first, first + count, eager=True).cast(pl.String))


def _word_columns(table: Table) -> dict[str, int]:
    columns = id_columns(table, ("id", "word"), {}, ask=False)
    counts = table.usual("count", columns.values())
    if (
        counts is None
        and len(others := [at for at in table.free(columns.values()) if at != table.index]) == 1
    ):
        counts = others[0]
    return columns if counts is None else columns | {"count": counts}


def _word_rows(tables: Iterable[Table], columns: dict[str, int]) -> Bags | None:
    def count(table: Table, piece: pl.DataFrame) -> pl.DataFrame:
        if "count" not in piece:
            return piece.with_columns(count=1.0)
        counts = as_weights(piece["count"], lambda row: table.place(piece["line"][row]), "count")
        return piece.with_columns(count=counts).filter(counts > 0)

    rows = Gatherer(("id", "word"), NULLS, ids=("id",))
    for table in tables:
        rows.add(table, columns, count)
    rows.report_skipped()
    if not len(rows.places):
        return None
    ids, words = rows.coded("id"), rows.coded("word")
    tokens = word_tokens(words.labels, ids.numbers, words.numbers)
    return ids.labels, repeat_counts(tokens, rows.numbers("count", np.float64), ids.labels)


def _is_counted(entry: Any) -> bool:
    return isinstance(entry, tuple | list) and len(entry) == 2 and isinstance(entry[1], Real)


def _words_and_counts(entries: list[Any], names: pl.Series | None) -> tuple[list[Any], np.ndarray]:
    for entry in entries:
        if not _is_counted(entry) or not 0 <= entry[1] < np.inf:
            raise DataError(f"A document holds {entry!r:.50}, not a word's number and a count of 0 or more.")
        if names is not None and not (isinstance(entry[0], Integral) and 0 <= int(entry[0]) < len(names)):
            raise DataError(
                f"`vocab` has no word {entry[0]!r:.50}. Give the dictionary that made this corpus."
            )
    words, counts = zip(*entries, strict=True)
    return list(words) if names is None else names.gather(np.array(words)).to_list(), np.array(counts, float)
