"""Read documents that are already tokenised: lines of tokens, LDA-C, word tables, lists and matrices."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from topickin.data.building import Tokens, repeat_counts
from topickin.data.corpus import Modality
from topickin.data.id_map import IdMap
from topickin.data.numbering import Numbering
from topickin.data.reading.columns import Coded, Gatherer, refuse_mangled
from topickin.data.reading.distributed import read_in_runs, united
from topickin.data.reading.logs import pair_columns
from topickin.data.recipe import ReadOptions
from topickin.data.scattered import Host, take
from topickin.errors import DataError, UsageError
from topickin.io import files
from topickin.io.cells import NULLS, Locate, as_weights
from topickin.io.headings import plain
from topickin.io.sources import Layout, open_tables, split_text
from topickin.io.tables import Table

WORDS = "words"
"""The name of the modality that these inputs give."""
Bags = tuple[IdMap, Tokens]
"""The documents' ids, and their tokens."""


def flatten(lists: pl.Series, vocabulary: Numbering) -> tuple[np.ndarray, np.ndarray]:
    """The row and the number of each word in a column of lists."""
    rows = np.arange(len(lists), dtype=np.uint32).repeat(lists.list.len().fill_null(0).to_numpy())
    return rows, vocabulary.number(lists.explode(empty_as_null=False, keep_nulls=False))


def read_token_lines(data: Any, options: ReadOptions, host: Host | None = None) -> Bags:
    """`doc<TAB>word<TAB>word...`. Lines with the same id are one document."""
    layout = ReadOptions(sep=options.sep, encoding=options.encoding, header=options.header)
    runs = read_in_runs(host, _token_lines, data, layout)
    if runs is None:
        raise files.no_rows(files.name_of(data))
    documents, words = united(take(runs, 0)), united(take(runs, 1))
    return documents.labels, _tokens(words.labels, documents.numbers, words.numbers)


def _token_lines(data: Any, parts: slice, options: ReadOptions) -> tuple[Coded, Coded] | None:
    ids, vocabulary, documents, words = Numbering(), Numbering(), [], []
    for name, blocks in _text_parts(data, options, parts):
        for at, records in enumerate(split_text(blocks, name, Layout(options.sep, is_log=True))):
            fields = pl.col("fields").list.eval(pl.element().str.strip_chars()).list
            rows = records.fields().select("line", id=fields.first(), words=_present(fields.slice(1)))
            rows = rows.filter((pl.col("id") != "") | (pl.col("words").list.len() > 0))
            if at == 0 and _has_header(rows, options.header):
                rows = rows.slice(1)
            for line in rows.filter(pl.col("id").is_in(NULLS))["line"].head(1):
                raise DataError(f"{name}, line {line}: the document has no id. Put one before its words.")
            refuse_mangled(IdMap.from_series(rows["id"]), _lines(name, rows["line"]))
            owners, numbers = flatten(rows["words"], vocabulary)
            documents.append(ids.number(rows["id"])[owners])
            words.append(numbers)
    if not len(ids):
        return None
    return Coded(ids.labels(), np.concatenate(documents)), Coded(vocabulary.labels(), np.concatenate(words))


def read_ldac(data: Any, options: ReadOptions) -> Bags:
    """`size word:count word:count...`, with words numbered from 0. Documents are numbered from 1."""
    names = None if options.vocab is None else _vocabulary(options)
    total, pieces = 0, []
    for name, blocks in _text_parts(data, options, slice(None)):
        for first_line, text in blocks:
            lines = pl.Series([text]).str.split("\n").item().str.strip_chars()
            rows = lines.to_frame("text").with_row_index("line", first_line).filter(pl.col("text") != "")
            entries = _ldac_entries(rows.with_row_index("document", total), name)
            if names is not None and len(beyond := entries.filter(pl.col("word") >= len(names))):
                raise DataError(
                    f"{name}, line {beyond['line'][0]}: word {beyond['word'][0]} is past the end of `vocab`, "
                    "whose words count from 0.\nGive the vocabulary that was written with this file."
                )
            pieces.append(entries.drop("line"))
            total += len(rows)
    if not total:
        raise files.no_rows(files.name_of(data))
    entries, vocabulary = pl.concat(pieces), Numbering()
    words = vocabulary.number(
        entries["word"].cast(pl.String) if names is None else names.gather(entries["word"])
    )
    tokens = _tokens(vocabulary.labels(), entries["document"].to_numpy(), words)
    return _numbered(total), repeat_counts(tokens, entries["count"].to_numpy(), _numbered(total))


def read_word_table(data: Any) -> Bags:
    """`item_id, word[, count]` rows."""
    rows = Gatherer(("id", "word"), NULLS)

    def count(table: Table, piece: pl.DataFrame) -> pl.DataFrame:
        if "count" not in piece:
            return piece.with_columns(count=1.0)
        counts = as_weights(piece["count"], lambda row: table.place(piece["line"][row]), "count")
        return piece.with_columns(count=counts).filter(counts > 0)

    for table in open_tables(data, Layout(prefix=None, is_log=True)):
        columns = pair_columns(table, {}, ("id", "word"))
        counts = table.usual("count", columns.values())
        if counts is None and len(table.headings) == 3 + table.has_index:
            counts = table.free(columns.values())[0]
        rows.add(table, columns if counts is None else columns | {"count": counts}, count)
    rows.report_skipped()
    if not len(rows.places):
        raise files.no_rows(files.name_of(data))
    ids, words = rows.ids("id"), rows.coded("word")
    tokens = _tokens(words.labels, ids.numbers, words.numbers)
    return ids.labels, repeat_counts(tokens, rows.numbers("count", np.float64), ids.labels)


def read_token_lists(documents: Sequence[Any]) -> Bags:
    """A list of words for each document. Documents are numbered from 1."""
    if any(isinstance(words, str | bytes) or not hasattr(words, "__len__") for words in documents):
        raise UsageError("A list of documents holds either only strings or only lists of words.")
    owners = np.arange(len(documents), dtype=np.uint32).repeat([len(words) for words in documents])
    spelled = [None if word is None else str(word) for words in documents for word in words]
    try:
        words = pl.Series(spelled, dtype=pl.String)
    except UnicodeError as error:
        raise DataError(f"A word is not valid Unicode: {error}. Decode its source again.") from None
    present = (words.fill_null("") != "").to_numpy()
    vocabulary = Numbering()
    numbers = vocabulary.number(words.filter(present))
    return _numbered(len(documents)), _tokens(vocabulary.labels(), owners[present], numbers)


def read_matrix(matrix: Any, options: ReadOptions) -> Bags:
    """Documents by words, sparse or dense. Every column is a word, in order; rows count from 1."""
    from scipy import sparse

    entries = sparse.csr_array(matrix).tocoo()
    height, width = entries.shape
    counts = entries.data.astype(np.float64)
    for at in np.flatnonzero(~((counts >= 0) & np.isfinite(counts)))[:1]:
        raise DataError(
            f"The matrix holds {counts[at]} at [{entries.row[at]}, {entries.col[at]}]; counts are 0 or more."
        )
    names = pl.int_range(width, eager=True).cast(pl.String) if options.vocab is None else _vocabulary(options)
    if len(names) != width or names.n_unique() != width:
        raise UsageError(f"vocab has {names.n_unique():,} distinct words for the matrix's {width:,} columns.")
    tokens = _tokens(IdMap.from_series(names), entries.row.astype(np.uint32), entries.col.astype(np.uint32))
    return _numbered(height), repeat_counts(tokens, counts, _numbered(height))


def _ldac_entries(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    text = pl.col("text").str
    rows = rows.with_columns(entry=text.extract_all(r"\d+:[\d.]+"))
    size = text.extract(r"^(\d+)").cast(pl.Int64, strict=False)
    is_sound = text.contains(r"^[0-9]+(\s+[0-9]{1,9}:[0-9]+(\.[0-9]+)?)*$") & size.eq_missing(
        pl.col("entry").list.len()
    )
    for line in rows.filter(~is_sound)["line"].head(1):
        raise DataError(
            f"{name}, line {line}: not LDA-C, or cut short. A line is a number N, then N of word:count."
        )
    halves = pl.col("entry").str.split_exact(":", 1).struct
    return (
        rows.drop("text")
        .explode("entry", empty_as_null=False)
        .select("line", "document", word=halves[0].cast(pl.UInt32), count=halves[1].cast(pl.Float64))
    )


def _text_parts(
    data: Any, options: ReadOptions, parts: slice
) -> Iterator[tuple[str, Iterator[files.TextBlock]]]:
    if not files.is_path(data):
        raise UsageError(
            f'`format="{options.format}"` reads a file. In Python, pass lists of words or a matrix.'
        )
    for path in files.parts_of(data)[parts]:
        with files.opened(path) as stream:
            yield files.name_of(path), files.blocks_of(stream, path, options.encoding, "encoding")


def _has_header(rows: pl.DataFrame, header: bool | None) -> bool:
    if header is not None or rows.is_empty():
        return bool(header)
    return plain(rows["id"][0]) in ("id", "docid", "documentid", "itemid", "userid")


def _present(words: pl.Expr) -> pl.Expr:
    return words.list.filter(pl.element() != "")


def _lines(name: str, lines: pl.Series) -> Locate:
    return lambda row: f"{name}, line {lines[row]}"


def _vocabulary(options: ReadOptions) -> pl.Series:
    return pl.Series(files.read_lines(options.vocab), dtype=pl.String)


def _tokens(vocabulary: IdMap, documents: np.ndarray, words: np.ndarray) -> Tokens:
    return Tokens(Modality(WORDS, "words", vocabulary), documents, words)


def _numbered(count: int) -> IdMap:
    return IdMap.from_series(pl.int_range(1, count + 1, eager=True).cast(pl.String))
