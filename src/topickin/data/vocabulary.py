"""Dropping words that are too rare or too common to tell topics apart."""

import numpy as np

from topickin.compiling import kernel
from topickin.data.corpus import Corpus
from topickin.data.scattered import added, by_pieces, joined
from topickin.data.sparse_rows import SparseRows
from topickin.data.subsets import keep_words
from topickin.errors import DataError
from topickin.notes import counted, note

FEWEST_DOCUMENTS_TO_FILTER = 100
_DEFAULT_MIN_DOCS = ((100_000, 5), (1_000, 3), (FEWEST_DOCUMENTS_TO_FILTER, 2))
_COMMON_SHARE = 0.9
_LARGEST_VOCABULARY = 100_000
_LARGEST_LOSS = 1 / 3
"""A default rule that would take more than this share of a modality's tokens does not suit the data."""


def drop_rare_and_common(corpus: Corpus, min_docs: int | None) -> Corpus:
    """Filter each modality of words; users and items are never touched. `min_docs=1` keeps everything."""
    wanted = frequency_mask(corpus, min_docs)
    kept = keep_words(corpus, wanted)
    if kept is not corpus:
        lost = len(corpus.words) - len(kept.words)
        note(
            f"Dropped {counted(int((~wanted).sum()), 'word')} found in very few or nearly all documents "
            f"({lost:,} of {counted(len(corpus.words), 'token')}). `min_docs=1` keeps every word."
        )
    return kept


def frequency_mask(corpus: Corpus, min_docs: int | None) -> np.ndarray:
    """The mask of the words that `drop_rare_and_common` keeps."""
    starts = corpus.modality_starts
    wanted = np.ones(starts[-1], bool)
    if corpus.is_log or (min_docs is not None and min_docs <= 1):
        return wanted
    doc_freq, term_freq = word_frequencies(corpus)
    documents = np.count_nonzero(corpus.lengths)
    for modality, start, end in zip(corpus.modalities, starts, starts[1:], strict=False):
        if modality.role == "words" and end > start:
            wanted[start:end] = _within_bounds(
                doc_freq[start:end], term_freq[start:end], int(documents), min_docs
            )
    if len(corpus.words) and not term_freq[wanted].any():
        raise DataError(f"No word is in {min_docs} documents or more.\nLower `min_docs`.")
    return wanted


@by_pieces(added)
def word_frequencies(corpus: Corpus) -> np.ndarray:
    """2 x words: the number of documents that hold each word, and the number of its tokens."""
    counts = np.zeros((2, corpus.modality_starts[-1]), np.int64)
    _count(corpus.indptr, corpus.words, counts[0], counts[1], np.zeros_like(counts[0]))
    return counts


def users_per_item(corpus: Corpus) -> np.ndarray:
    """The number of distinct users of each item, in a log or a collective corpus."""
    return word_frequencies(corpus)[0].copy() if corpus.is_log else _distinct_users(corpus)


@by_pieces(joined)
def _distinct_users(corpus: Corpus) -> np.ndarray:
    bags = SparseRows.summed(corpus.indptr, corpus.words, None, int(corpus.modality_starts[-1]))
    return bags.keep(bags.columns < corpus.modality_starts[1]).sizes


def _within_bounds(
    doc_freq: np.ndarray, term_freq: np.ndarray, documents: int, min_docs: int | None
) -> np.ndarray:
    largest_loss = _LARGEST_LOSS * term_freq.sum()
    if min_docs is not None:
        wanted = doc_freq >= min_docs
    else:
        least = next((least for size, least in _DEFAULT_MIN_DOCS if documents >= size), 0)
        while term_freq[doc_freq < least].sum() > largest_loss:
            least -= 1
        wanted = doc_freq >= least
        wanted[np.argsort(-doc_freq, kind="stable")[_LARGEST_VOCABULARY:]] = False
    common = doc_freq > _COMMON_SHARE * documents
    if documents >= FEWEST_DOCUMENTS_TO_FILTER and term_freq[common].sum() <= largest_loss:
        wanted &= ~common
    return wanted


@kernel
def _count(
    starts: np.ndarray,
    words: np.ndarray,
    doc_freq: np.ndarray,
    term_freq: np.ndarray,
    last_document: np.ndarray,
) -> None:
    for document in range(1, len(starts)):
        for token in range(starts[document - 1], starts[document]):
            word = words[token]
            term_freq[word] += 1
            if last_document[word] != document:
                last_document[word] = document
                doc_freq[word] += 1


def count_item_users(corpus: Corpus) -> np.ndarray | None:
    """`users_per_item`, or None for a corpus without users."""
    return None if corpus.user_ids is None else users_per_item(corpus)
