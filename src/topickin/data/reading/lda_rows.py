"""The input of the `lda` command: one token a line, `doc, word[, kind or time][, topic]`.

Tab-separated ids are taken as they stand, as the C program takes them: its output is joined to other tables
by them, and may be the input of the next run.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from topickin.data.arrays import pair_keys
from topickin.data.building import check_lengths, group_by_document
from topickin.data.corpus import Corpus, Modality
from topickin.data.id_map import IdMap
from topickin.data.reading.gathering import Coded, Gatherer
from topickin.errors import DataError
from topickin.io import files
from topickin.io.cells import NULLS
from topickin.io.outputs import PathLike
from topickin.io.sources import Layout, open_tables
from topickin.io.tables import Table
from topickin.notes import note

_COLUMNS = {1: ("doc", "word"), 2: ("doc", "word", "kind"), 3: ("doc", "word", "time")}
_NO_TOPIC = -1
_ANY_LAYOUT = Layout()


class TopicColumnError(DataError):
    """The input's column of topics cannot be the starting state. The message's last line is the remedy."""


@dataclass(frozen=True, eq=False)
class LdaRows:
    corpus: Corpus
    order: np.ndarray
    """uint32: the input row of each token of the corpus. Blank and skipped rows are not counted."""
    start_topics: np.ndarray | None
    """int32 for each token of the corpus, from 0; -1 where its row has none."""
    written_times: Coded | None = None
    """With `-t 3`: the time of each token of the corpus as the input spells it."""


def read_lda_rows(
    path: PathLike, mode: int, topics: int, resume: int | None, layout: Layout = _ANY_LAYOUT
) -> LdaRows:
    """`mode` is `-t` and `resume` is `-r`."""
    rows = _gather(path, layout, _COLUMNS[mode], wants_topics=resume != 1)
    documents, words = rows.coded("doc"), rows.coded("word")
    _point_out_nulls(rows, documents, words)
    starts, order = group_by_document(documents.numbers, len(documents.labels))
    check_lengths(np.diff(starts), documents.labels)
    modalities: tuple[Modality, ...] = (Modality("items", "items", words.labels),)
    numbers = words.numbers
    if mode == 2:
        modalities, numbers = _split_by_kind(words, rows.coded("kind"))
    corpus, written = Corpus(documents.labels, modalities, starts, numbers[order]), None
    if mode == 3:
        written = rows.coded("time")
        times, time_format = written.times(rows.places, None)
        corpus, written = (
            replace(corpus, times=times[order], time_format=time_format),
            Coded(written.labels, written.numbers[order]),
        )
    start = None if resume == 1 else _start_topics(rows, files.name_of(path), topics, required=resume == 2)
    return LdaRows(corpus, order, None if start is None else start[order], written)


def _gather(path: PathLike, layout: Layout, needed: tuple[str, ...], *, wants_topics: bool) -> Gatherer:
    rows = None

    def check(table: Table, piece: pl.DataFrame) -> pl.DataFrame:
        for column in needed[2:]:
            for line in piece.filter(pl.col(column).is_in(_missing(table)))["line"].head(1):
                raise DataError(f"{table.place(line)}: the row has no {column}. Give it {', '.join(needed)}.")
        return piece

    names = (*needed, "topic") if wants_topics else needed
    for table in open_tables(path, replace(layout, is_log=True, literal=True)):
        rows = rows or Gatherer(("doc", "word"), _missing(table), ids=("doc", "word"))
        width = len(table.headings) - len(table.partitions)
        if width < len(needed):
            raise DataError(f"{table.name}: each row needs {', '.join(needed)}, separated by tabs.")
        if width > len(needed) + 2 and not table.has_header and not len(rows.places):
            note(
                f"{table.name} has {width} columns, but lda reads one token a line: "
                f"{', '.join(needed)}. For a document on each line, see topickin train --format tokens."
            )
        past_partitions = len(table.headings)  # an empty column: a partition is never the topic
        columns = {name: past_partitions if at in table.partitions else at for at, name in enumerate(names)}
        rows.add(table, columns, check)
    if rows is None or not len(rows.places):
        raise files.no_rows(files.name_of(path))
    rows.report_skipped()
    return rows


def _missing(table: Table) -> tuple[str, ...]:
    return ("",) if table.is_literal else NULLS


def _point_out_nulls(rows: Gatherer, *columns: Coded) -> None:
    for column in columns:
        for marker in NULLS:
            if (at := column.labels.find(marker)) >= 0:
                place = column.first_place(rows.places)(at)
                note(f"{place}: {marker} is taken as an id, as the C program takes it.")


def _start_topics(rows: Gatherer, name: str, topics: int, *, required: bool) -> np.ndarray | None:
    written = rows.coded("topic")
    text = written.labels.to_series().str.strip_chars()
    absent = text.is_in(NULLS).to_numpy()
    numbers = text.cast(pl.Float64, strict=False).to_numpy()
    wrong = ~absent & ~np.isin(numbers, np.arange(1, topics + 1))
    if required and absent.all():
        raise TopicColumnError(
            f"{name}: the last column should hold a topic, but no row has one.\nStart afresh with -r 1."
        )
    if required and wrong.any():
        label = int(wrong.argmax())
        place = written.first_place(rows.places)(label)
        raise TopicColumnError(
            f"{place}: the topic {text[label][:40]!r} is not from 1 to {topics}.\n"
            "Give -k the number of topics that wrote this file, or start afresh with -r 1."
        )
    if absent.all():
        return None
    if not required:
        if wrong.any():
            note(f"{name}: the extra column is ignored, as not all its values are topics from 1 to {topics}.")
            return None
        note(f"{name}: the extra column has topics from 1 to {topics} and is the starting state (see -r).")
    return np.where(absent, _NO_TOPIC, numbers - 1).astype(np.int32)[written.numbers]


def _split_by_kind(words: Coded, kinds: Coded) -> tuple[tuple[Modality, ...], np.ndarray]:
    """A vocabulary for each kind, in order of first appearance, and each row's word among them all."""
    pairs = pair_keys(kinds.numbers, words.numbers)
    distinct, first_rows, rows = np.unique(pairs, return_index=True, return_inverse=True)
    order = np.lexsort((first_rows, distinct >> 32))
    spelled = words.labels.to_series().gather(distinct[order] & 0xFFFFFFFF)
    sizes = np.bincount(distinct >> 32).tolist()
    vocabularies = (
        spelled.slice(end - size, size) for end, size in zip(np.cumsum(sizes), sizes, strict=True)
    )
    described = zip(kinds.labels, map(IdMap.from_series, vocabularies), strict=True)
    modalities = tuple(Modality(name, "words", labels) for name, labels in described)
    return modalities, np.argsort(order).astype(np.uint32)[rows]
