"""Build a corpus by sorting tokens by their document."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np

from topickin.compiling import kernel
from topickin.data.arrays import count_ids, starts_of
from topickin.data.corpus import Corpus, ItemTable, Modality, TimeFormat
from topickin.data.id_map import IdMap
from topickin.data.scattered import Host, Scattered, added, by_pieces, even_cuts, joined, take
from topickin.errors import DataError
from topickin.limits import MAX_DOCUMENT_TOKENS, MAX_TOKENS


@dataclass(frozen=True, eq=False)
class Tokens:
    """The tokens of one modality, in any order. The arrays are as in `Corpus`; words count from 0."""

    modality: Modality
    documents: np.ndarray
    words: np.ndarray
    values: np.ndarray | None = None
    times: np.ndarray | None = None


class _Unsorted(NamedTuple):
    """Tokens with their numbers in the whole vocabulary."""

    documents: np.ndarray
    words: np.ndarray
    values: np.ndarray | None
    times: np.ndarray | None


def build_corpus(
    documents: IdMap,
    modalities: Sequence[Tokens],
    items: ItemTable | None = None,
    time_format: TimeFormat | None = None,
) -> Corpus:
    """Group the tokens by document, keeping their order. Tokens without values count 1 each."""
    check_size(sum(len(tokens.words) for tokens in modalities))
    has_values, has_times = any(tokens.values is not None for tokens in modalities), time_format is not None
    first_words = np.cumsum([0, *(len(tokens.modality.vocabulary) for tokens in modalities)]).tolist()
    unsorted: list[Any] = [
        _in_whole_vocabulary(
            t.documents, t.words, t.values, t.times if has_times else None, first, has_values
        )
        for t, first in zip(modalities, first_words, strict=False)
    ]
    if hosts := [tokens.host for tokens in unsorted if isinstance(tokens, Scattered)]:
        starts = starts_of(added(count_ids(tokens.documents, len(documents)) for tokens in modalities))
        runs = _shuffled(hosts[0], unsorted, starts)
    else:
        runs = _sorted(len(documents), *unsorted)
        starts = runs[0]
    check_lengths(np.diff(starts), documents)
    words, values, times = (
        take(runs, at) if has else None for at, has in enumerate((True, has_values, has_times), 1)
    )
    described = tuple(tokens.modality for tokens in modalities)
    return Corpus(
        documents,
        described,
        starts,
        cast(np.ndarray, words),
        values,
        times,
        time_format,
        items or ItemTable(),
    )


def group_by_document(owners: np.ndarray, documents: int) -> tuple[np.ndarray, np.ndarray]:
    """A stable counting sort: each document's start, and the uint32 source of each sorted token."""
    starts = np.zeros(documents + 2, np.int64)
    order = np.empty(len(owners), np.uint32)
    _counting_sort(np.require(owners, np.uint32, ["C", "W"]), starts, order)
    return starts[:-1], order


def repeat_counts(tokens: Tokens, counts: np.ndarray, documents: IdMap) -> Tokens:
    """Whole counts become repeated tokens; if any is a fraction, all become the tokens' values."""
    if (counts % 1).any():
        kept = counts > 0
        return Tokens(
            tokens.modality, tokens.documents[kept], tokens.words[kept], counts[kept].astype(np.float32)
        )
    check_size(counts.sum(dtype=float))
    check_lengths(np.bincount(tokens.documents, counts), documents)
    repeats = counts.astype(np.int64)
    return Tokens(tokens.modality, tokens.documents.repeat(repeats), tokens.words.repeat(repeats))


def check_size(tokens: float) -> None:
    if tokens > MAX_TOKENS:
        raise DataError(f"The input has more than {MAX_TOKENS:,} tokens, the limit. Train on a sample of it.")


def check_lengths(lengths: np.ndarray, documents: IdMap) -> None:
    if lengths.max(initial=0) > MAX_DOCUMENT_TOKENS:
        raise DataError(
            f"The document {documents[int(lengths.argmax())]!r} has {int(lengths.max()):,} tokens; "
            f"the limit is {MAX_DOCUMENT_TOKENS:,}. Split it or leave it out."
        )


@by_pieces()
def _in_whole_vocabulary(
    documents: np.ndarray,
    words: np.ndarray,
    values: np.ndarray | None,
    times: np.ndarray | None,
    first_word: int,
    needs_values: bool,
) -> _Unsorted:
    if needs_values and values is None:
        values = np.ones(len(words), np.float32)
    return _Unsorted(documents, words + first_word if first_word else words, values, times)


def _sorted(documents: int, *unsorted: _Unsorted) -> tuple[Any, ...]:
    """The starts, words, values and times of a corpus."""
    owners, *columns = zip(*unsorted, strict=True)
    starts, order = group_by_document(joined(owners), documents)
    return starts, *(take(joined(column), order) for column in columns)


def _shuffled(host: Host, modalities: list[Any], starts: np.ndarray) -> Any:
    """Send each token to the piece of its document, and sort them there."""
    modalities = [
        modality if isinstance(modality, Scattered) else Scattered.of(host, [modality])
        for modality in modalities
    ]
    runs = []
    for piece, (first, end) in enumerate(pairwise(even_cuts(starts, host.pieces))):
        arriving = [handle for modality in modalities for handle in _between(modality, first, end).handles]
        runs.append(host.submit(piece, _sorted, end - first, *arriving))
    return Scattered(host, runs)


@by_pieces()
def _between(unsorted: _Unsorted, first: int, end: int) -> Any:
    wanted = np.flatnonzero((first <= unsorted.documents) & (unsorted.documents < end))
    documents, *others = (take(column, wanted) for column in unsorted)
    return _Unsorted(documents - first, *others)


@kernel
def _counting_sort(owners: np.ndarray, starts: np.ndarray, order: np.ndarray) -> None:
    # Entry d + 1 serves as document d's cursor, so it ends as the start of document d + 1.
    for owner in owners:
        starts[owner + 2] += 1
    for document in range(2, len(starts)):
        starts[document] += starts[document - 1]
    for token in range(len(owners)):
        cursor = owners[token] + 1
        order[starts[cursor]] = token
        starts[cursor] += 1
