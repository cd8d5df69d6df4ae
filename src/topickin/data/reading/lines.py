"""Read files with a document or a user on each line: tokens, sequences and LDA-C."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from topickin.data.building import repeat_counts
from topickin.data.numbering import Numbering
from topickin.data.reading.bags import Bags, flatten, numbered, vocabulary_of, word_tokens
from topickin.data.reading.distributed import read_in_runs, united
from topickin.data.reading.gathering import Coded
from topickin.data.recipe import ReadOptions
from topickin.data.scattered import Host, take
from topickin.errors import DataError, UsageError
from topickin.io import files
from topickin.io.arrays import as_lists
from topickin.io.cells import MISSING, NULLS, Locate, checked_ids
from topickin.io.headings import is_usual, plain
from topickin.io.layout import Layout
from topickin.io.sources import split_text

_LDAC_LINE = r"^[0-9]+(\s+[0-9]{1,9}:[0-9]+(\.[0-9]+)?)*$"


def read_token_lines(data: Any, layout: Layout, host: Host | None, *, holds_items: bool = False) -> Bags:
    """`doc<TAB>word<TAB>word...`. Lines with the same id are one document.

    With `holds_items` each line is a user's sequence, whose tokens follow the rule for ids.
    """
    runs = read_in_runs(host, _token_lines, data, layout, holds_items)
    if runs is None:
        raise files.no_rows(files.name_of(data))
    documents, words = united(take(runs, 0)), united(take(runs, 1))
    return documents.labels, word_tokens(words.labels, documents.numbers, words.numbers)


def read_ldac(data: Any, options: ReadOptions, first_number: int) -> Bags:
    """`size word:count word:count...`, with words numbered from 0."""
    names = vocabulary_of(options)
    total, pieces = 0, []
    for name, blocks in _text_parts(data, Layout(encoding=options.encoding)):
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
    entries, vocabulary, ids = pl.concat(pieces), Numbering(), numbered(first_number, total)
    words = vocabulary.number(
        entries["word"].cast(pl.String) if names is None else names.gather(entries["word"])
    )
    tokens = word_tokens(vocabulary.labels(), entries["document"].to_numpy(), words)
    return ids, repeat_counts(tokens, entries["count"].to_numpy(), ids)


def is_ldac(data: Any) -> bool:
    """Whether a file on disk begins like LDA-C."""
    for _, blocks in _text_parts(data, Layout(encoding="latin-1")):
        for block in blocks:
            return bool(re.match(_LDAC_LINE, block.text.lstrip().partition("\n")[0].strip()))
    return False


def _token_lines(data: Any, parts: slice, layout: Layout, holds_items: bool) -> tuple[Coded, Coded] | None:
    ids, vocabulary, documents, words = Numbering(), Numbering(), [], []
    fields = pl.col("fields").list.eval(pl.element().str.strip_chars()).list
    for name, blocks in _text_parts(data, replace(layout, parts=parts)):
        for at, records in enumerate(split_text(blocks, name, layout)):
            rest = fields.slice(1).list.filter(pl.element() != "")
            rows = records.fields().select("line", id=fields.first(), words=rest)
            rows = rows.filter((pl.col("id") != "") | (pl.col("words").list.len() > 0))
            if at == 0 and _has_header(rows, layout.header):
                rows = rows.slice(1)
            for line in rows.filter(pl.col("id").is_in(NULLS))["line"].head(1):
                owner, tokens = ("user", "items") if holds_items else ("document", "words")
                raise DataError(f"{name}, line {line}: the {owner} has no id. Put one before the {tokens}.")
            if holds_items:
                rows = _item_rows(rows)
                owners = np.arange(len(rows))
                numbers = vocabulary.number(checked_ids(rows["words"], _lines(name, rows["line"])))
            else:
                owners, numbers = flatten(rows["words"], vocabulary)
            documents.append(ids.number(checked_ids(rows["id"], _lines(name, rows["line"])))[owners])
            words.append(numbers)
    if not len(ids):
        return None
    return Coded(ids.labels(), np.concatenate(documents)), Coded(vocabulary.labels(), np.concatenate(words))


def _item_rows(lines: pl.DataFrame) -> pl.DataFrame:
    """A row for each item. A field may be an array, as Hive's `collect_list` gives."""
    rows = lines.explode("words", empty_as_null=False)
    if rows["words"].str.contains(r"^\[|\x02").any():
        rows = rows.with_columns(words=as_lists(rows["words"], "\x02")).explode("words", empty_as_null=False)
    return rows.filter(~pl.col("words").is_in(MISSING))


def _ldac_entries(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    text = pl.col("text").str
    rows = rows.with_columns(entry=text.extract_all(r"\d+:[\d.]+"))
    size = text.extract(r"^(\d+)").cast(pl.Int64, strict=False)
    is_sound = text.contains(_LDAC_LINE) & size.eq_missing(pl.col("entry").list.len())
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


def _text_parts(data: Any, layout: Layout) -> Iterator[tuple[str, Iterator[files.TextBlock]]]:
    if not files.is_path(data):
        raise UsageError("This `format` is that of a file. In Python, pass a list or a dict of lists.")
    for path in files.parts_of(data)[layout.parts]:
        with files.opened(path) as stream:
            yield files.name_of(path), layout.blocks(stream, path)


def _has_header(rows: pl.DataFrame, header: bool | None) -> bool:
    if header is not None or rows.is_empty():
        return bool(header)
    first, others = rows["id"][0], rows["words"][0]
    is_plain_user = is_usual(first, "user") and len(others) == 1 and is_usual(others[0], "item")
    return is_plain_user or plain(first) in ("id", "docid", "documentid", "itemid", "userid")


def _lines(name: str, lines: pl.Series) -> Locate:
    return lambda row: f"{name}, line {lines[row]}"
