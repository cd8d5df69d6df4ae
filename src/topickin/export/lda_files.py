"""The files of one `lda` snapshot, as pieces of bytes. No table of counts is ever built."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from topickin.data.arrays import starts_of
from topickin.data.building import group_by_document
from topickin.data.id_map import IdMap
from topickin.data.reading.lda_rows import LdaRows
from topickin.errors import DataError
from topickin.export.lda_lines import NUMBER_BYTES, count_lines, token_lines
from topickin.training.snapshots import Snapshot

Pieces = Iterator[memoryview | bytes]

_BUFFER_BYTES = 2**19  # stays in the processor's cache until the system has copied it


class LdaFiles:
    """Holds what all snapshots share: the text of the ids, and each file's order."""

    def __init__(self, rows: LdaRows, topics: int, *, with_modalities: bool) -> None:
        corpus, times = rows.corpus, rows.written_times
        vocabularies = [modality.vocabulary for modality in corpus.modalities]
        kinds = IdMap.of(modality.name for modality in corpus.modalities)
        _refuse_separators([corpus.documents, *vocabularies, kinds, times.labels if times else IdMap()])

        self._document_starts = corpus.indptr
        self._token_of_row = np.empty_like(rows.order)
        self._token_of_row[rows.order] = np.arange(len(rows.order), dtype=np.uint32)
        words, token_words = _words_with_kinds(rows) if with_modalities else (vocabularies[0], corpus.words)
        self._word_starts, self._tokens_by_word = group_by_document(token_words, len(words))

        columns = [(corpus.documents, corpus.token_documents()), (words, token_words)]
        columns += [(times.labels, times.numbers)] if times else []
        text = np.frombuffer(b"".join(labels.packed for labels, _ in columns), np.uint8).copy()
        self._label_starts = np.r_[0, np.flatnonzero(text == 0) + 1]
        text[self._label_starts[1:] - 1] = ord("\t")
        self._text, self._first_word = text, len(corpus.documents)
        self._row_labels = np.empty((len(rows.order), len(columns)), np.uint32)
        firsts = starts_of(np.array([len(labels) for labels, _ in columns])).tolist()
        for column, (_, numbers) in enumerate(columns):
            self._row_labels[rows.order, column] = numbers + firsts[column]

        self._longest_line = len(columns) * int(np.diff(self._label_starts).max()) + NUMBER_BYTES
        self._counts = np.zeros(topics, np.uint32)
        self._buffer = np.empty(_BUFFER_BYTES + self._longest_line + NUMBER_BYTES * topics, np.uint8)

    def of(self, snapshot: Snapshot) -> Iterator[tuple[str, Pieces]]:
        """Each file's name and its pieces. A piece is valid until the next one is asked for."""
        topics = snapshot.assignments
        yield "doc_topic", self._count_pieces(0, self._document_starts, topics)
        yield (
            "word_topic",
            self._count_pieces(self._first_word, self._word_starts, topics[self._tokens_by_word]),
        )
        rows = self._label_starts, self._row_labels, topics[self._token_of_row], self._longest_line
        yield "token_topic", self._pieces(token_lines, len(topics), *rows)
        if snapshot.time_shapes is not None:
            shapes = enumerate(snapshot.time_shapes.tolist(), 1)
            yield "topic_time", (f"{topic}\t{a:.6f}\t{b:.6f}\n".encode() for topic, (a, b) in shapes)

    def _count_pieces(self, first_label: int, starts: np.ndarray, topics: np.ndarray) -> Pieces:
        labels = self._label_starts[first_label:]
        return self._pieces(count_lines, len(starts) - 1, labels, starts, topics, self._counts)

    def _pieces(self, format_lines: Callable[..., tuple[int, Any]], rows: int, *arguments: Any) -> Pieces:
        row = 0
        while row < rows:
            row, size = format_lines(self._text, *arguments, row, self._buffer)
            yield self._buffer.data[:size]


def _words_with_kinds(rows: LdaRows) -> tuple[IdMap, np.ndarray]:
    """`word<TAB>kind` in order of first appearance, and each token's number among them."""
    corpus = rows.corpus
    first_rows = np.full(corpus.modality_starts[-1], len(rows.order), np.uint32)
    np.minimum.at(first_rows, corpus.words, rows.order)
    order = np.argsort(first_rows)
    packed = (
        modality.vocabulary.packed.replace(b"\0", f"\t{modality.name}\0".encode())
        for modality in corpus.modalities
    )
    words = IdMap.from_series(IdMap(b"".join(packed)).to_series().gather(order))
    return words, np.argsort(order).astype(np.uint32)[corpus.words]


def _refuse_separators(columns: Sequence[IdMap]) -> None:
    for labels in columns:
        for separator in (b"\t", b"\n", b"\r"):
            if (at := labels.packed.find(separator)) >= 0:
                raise DataError(
                    f"The id {labels[labels.packed.count(0, 0, at)][:50]!r} holds a tab or a line break, "
                    "which would shift the output's columns.\nRemove it from the input."
                )
