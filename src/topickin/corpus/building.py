"""Put loose tokens in document order, which makes them a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from topickin.compiling import kernel
from topickin.corpus.corpus import Clock, Corpus, Kind
from topickin.corpus.items import ItemTable
from topickin.corpus.labels import Labels
from topickin.errors import DataError
from topickin.limits import MAX_DOCUMENT_TOKENS, MAX_TOKENS


@dataclass(frozen=True, eq=False)
class Tokens:
    """The tokens of one kind, in any order. The arrays are as in `Corpus`; words count from 0."""

    kind: Kind
    documents: np.ndarray
    words: np.ndarray
    values: np.ndarray | None = None
    times: np.ndarray | None = None


def build_corpus(
    documents: Labels, kinds: Sequence[Tokens], items: ItemTable | None = None, clock: Clock | None = None
) -> Corpus:
    """Group the tokens by document, keeping their order. A kind without values counts 1 for each token."""
    check_size(sum(len(tokens.words) for tokens in kinds))
    owners = _joined([tokens.documents for tokens in kinds])
    starts, order = group_by_document(owners, len(documents))
    check_lengths(np.diff(starts), documents)
    first_words = np.cumsum([0, *(len(tokens.kind.vocabulary) for tokens in kinds)]).tolist()
    words = [t.words + first if first else t.words for t, first in zip(kinds, first_words, strict=False)]
    values = times = None
    if any(tokens.values is not None for tokens in kinds):
        given = [np.ones(len(t.words), np.float32) if t.values is None else t.values for t in kinds]
        values = _joined(given)[order]
    if clock is not None:
        times = _joined([tokens.times for tokens in kinds if tokens.times is not None])[order]
    described = tuple(tokens.kind for tokens in kinds)
    return Corpus(
        documents, described, starts, _joined(words)[order], values, times, clock, items or ItemTable()
    )


def group_by_document(owners: np.ndarray, documents: int) -> tuple[np.ndarray, np.ndarray]:
    """A stable counting sort: each document's start, and the uint32 source of each sorted token."""
    starts = np.zeros(documents + 2, np.int64)
    order = np.empty(len(owners), np.uint32)
    _counting_sort(np.require(owners, np.uint32, ["C", "W"]), starts, order)
    return starts[:-1], order


def repeat_counts(tokens: Tokens, counts: np.ndarray, documents: Labels) -> Tokens:
    """Whole counts become repeated tokens; if any is a fraction, all become the tokens' values."""
    if (counts % 1).any():
        kept = counts > 0
        return Tokens(
            tokens.kind, tokens.documents[kept], tokens.words[kept], counts[kept].astype(np.float32)
        )
    check_size(counts.sum(dtype=float))
    check_lengths(np.bincount(tokens.documents, counts), documents)
    repeats = counts.astype(np.int64)
    return Tokens(tokens.kind, tokens.documents.repeat(repeats), tokens.words.repeat(repeats))


def check_size(tokens: float) -> None:
    if tokens > MAX_TOKENS:
        raise DataError(f"The input has more than {MAX_TOKENS:,} tokens, the limit. Train on a sample of it.")


def check_lengths(lengths: np.ndarray, documents: Labels) -> None:
    if lengths.max(initial=0) > MAX_DOCUMENT_TOKENS:
        raise DataError(
            f"The document {documents[int(lengths.argmax())]!r} has {int(lengths.max()):,} tokens; "
            f"the limit is {MAX_DOCUMENT_TOKENS:,}. Split it or leave it out."
        )


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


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
