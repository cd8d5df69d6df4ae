"""Which words take part in the topics. The others are set aside, for search and for later updates."""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from topickin.compiling import kernel
from topickin.data.arrays import count_ids
from topickin.data.corpus import Corpus, Modality
from topickin.data.id_map import IdMap
from topickin.data.scattered import added, by_pieces, collected, joined
from topickin.data.sparse_rows import SparseRows
from topickin.data.subsets import keep_words
from topickin.errors import DataError
from topickin.notes import counted, note
from topickin.text.tokeniser import tokeniser_for

FEWEST_DOCUMENTS_TO_FILTER = 100
_DEFAULT_MIN_DOCS = ((100_000, 5), (1_000, 3), (FEWEST_DOCUMENTS_TO_FILTER, 2))
_COMMON_SHARE, _PASSAGE_TOKENS = 0.9, 100
_LARGEST_VOCABULARY = 100_000
_LARGEST_LOSS = 1 / 3
"""A default rule that would take more than this share of a modality's tokens does not suit the data."""
_NAMED_IN_NOTE = 12


class _Exclusions(NamedTuple):
    """Masks over all words. No word is in two."""

    numbers: np.ndarray
    rare: np.ndarray
    common: np.ndarray
    boilerplate: np.ndarray

    @property
    def wanted(self) -> np.ndarray:
        return ~np.logical_or.reduce(self)


def choose_vocabulary(corpus: Corpus, min_docs: int | None, max_docs: float | None = None) -> Corpus:
    """Move the words that say nothing about topics to `left_out`, and say which they were."""
    exclusions = _exclusions(corpus, min_docs, max_docs)
    _explain(corpus, exclusions)
    return _set_aside(corpus, exclusions.wanted)


def split_vocabulary(
    corpus: Corpus, min_docs: int | None, max_docs: float | None
) -> tuple[Corpus, np.ndarray]:
    """`choose_vocabulary` for an update: without a note, and with the positions of the tokens that stay."""
    wanted = frequency_mask(corpus, min_docs, max_docs)
    return _set_aside(corpus, wanted), np.flatnonzero(wanted[corpus.words])


def frequency_mask(corpus: Corpus, min_docs: int | None, max_docs: float | None = None) -> np.ndarray:
    """The mask of the words that `choose_vocabulary` keeps."""
    return _exclusions(corpus, min_docs, max_docs).wanted


def with_all_words(corpus: Corpus) -> tuple[Corpus, np.ndarray]:
    """The corpus with its `left_out` words back, and each token's position in `corpus`, or -1.

    They follow the other words of their modality, and their tokens follow the others of their document.
    """
    aside, origins = corpus.left_out, np.arange(len(corpus.words))
    if aside is None:
        return corpus, origins
    own_starts, aside_starts = corpus.modality_starts, aside.modality_starts
    own_numbers = np.arange(own_starts[-1]) + aside_starts[:-1].repeat(np.diff(own_starts))
    aside_numbers = np.arange(aside_starts[-1]) + own_starts[1:].repeat(np.diff(aside_starts))
    at = corpus.indptr[1:].repeat(aside.lengths)

    def inserted(own: np.ndarray | None, more: np.ndarray | None) -> np.ndarray | None:
        return None if own is None or more is None else np.insert(own, at, more)

    full = replace(
        corpus,
        modalities=tuple(
            replace(own, vocabulary=IdMap(own.vocabulary.packed + more.vocabulary.packed))
            for own, more in zip(corpus.modalities, aside.modalities, strict=True)
        ),
        indptr=corpus.indptr + aside.indptr,
        words=np.insert(own_numbers.astype(np.uint32)[corpus.words], at, aside_numbers[aside.words]),
        values=inserted(corpus.values, aside.values),
        times=inserted(corpus.times, aside.times),
        left_out=None,
    )
    return full, np.insert(origins, at, -1)


def _set_aside(corpus: Corpus, wanted: np.ndarray) -> Corpus:
    if wanted.all():
        return corpus
    rest = collected(keep_words(corpus, ~wanted))
    modalities = tuple(replace(modality, text=None) for modality in rest.modalities)
    aside = Corpus(rest.documents, modalities, rest.indptr, rest.words, rest.values, rest.times)
    return replace(keep_words(corpus, wanted), left_out=aside)


def _exclusions(corpus: Corpus, min_docs: int | None, max_docs: float | None) -> _Exclusions:
    """The rule looks at counts alone, so the order in which the documents came does not matter."""
    starts = corpus.modality_starts
    out = _Exclusions(*np.zeros((4, starts[-1]), bool))
    has_prose = any(modality.text and modality.text.separator is None for modality in corpus.modalities)
    if corpus.is_log or not (has_prose or min_docs is not None or max_docs is not None):
        return out
    doc_freq, term_freq = word_frequencies(corpus)
    documents = int(np.count_nonzero(corpus.lengths))
    keeps_all = max_docs == 1 or (min_docs is not None and min_docs <= 1)
    is_default = has_prose or min_docs is not None
    common = doc_freq > (_COMMON_SHARE if max_docs is None else max_docs) * documents
    if max_docs is None:
        common &= not keeps_all and documents >= FEWEST_DOCUMENTS_TO_FILTER
        common = _in_most_passages(corpus, common)
    for modality, start, end in zip(corpus.modalities, starts, starts[1:], strict=False):
        if modality.role != "words":
            continue
        span = slice(start, end)
        is_word, is_boilerplate = _kinds_of_word(modality)
        uses = term_freq[span] * is_word
        out.numbers[span] = ~is_word
        if is_default:
            out.rare[span] = is_word & _are_rare(doc_freq[span] * is_word, uses, documents, min_docs)
        if max_docs is not None or uses[common[span]].sum() <= _LARGEST_LOSS * uses.sum():
            out.common[span] = common[span] & out.wanted[span]
        if not keeps_all:
            out.boilerplate[span] = is_boilerplate & out.wanted[span]
    if len(corpus.words) and not term_freq[out.wanted].any():
        raise _no_word_left(out, min_docs)
    return out


def _kinds_of_word(modality: Modality) -> tuple[np.ndarray, np.ndarray]:
    """Two masks: the words that are no numbers or lone letters, and those that are boilerplate."""
    count, settings = len(modality.vocabulary), modality.text
    if settings is None:
        return np.ones(count, bool), np.zeros(count, bool)
    tests = tokeniser_for(settings).is_topical, set(settings.boilerplate).__contains__
    is_word, is_boilerplate = (np.fromiter(map(test, modality.vocabulary), bool, count) for test in tests)
    return is_word, is_boilerplate


def _are_rare(
    doc_freq: np.ndarray, term_freq: np.ndarray, documents: int, min_docs: int | None
) -> np.ndarray:
    if min_docs is not None:
        return doc_freq < min_docs
    least = next((least for size, least in _DEFAULT_MIN_DOCS if documents >= size), 0)
    while term_freq[doc_freq < least].sum() > _LARGEST_LOSS * term_freq.sum():
        least -= 1
    if len(doc_freq) > _LARGEST_VOCABULARY:
        least = max(least, np.sort(doc_freq)[-_LARGEST_VOCABULARY - 1] + 1)
    return doc_freq < least


def _in_most_passages(corpus: Corpus, candidates: np.ndarray) -> np.ndarray:
    """A long document counts as several passages: `war` is in every speech, but not all through each."""
    if not candidates.any():
        return candidates
    return _passages_filled(corpus, candidates) > _COMMON_SHARE * _passages(corpus).sum()


def _passages(corpus: Corpus) -> np.ndarray:
    return np.maximum(corpus.lengths // _PASSAGE_TOKENS, corpus.lengths > 0)


@by_pieces(added)
def _passages_filled(corpus: Corpus, candidates: np.ndarray) -> np.ndarray:
    """For each candidate word, how many passages its tokens could fill if they were spread evenly."""
    chosen = np.flatnonzero(candidates[corpus.words])
    bags = SparseRows.summed(
        np.searchsorted(chosen, corpus.indptr), corpus.words[chosen], None, len(candidates)
    )
    return count_ids(bags.columns, bags.width, np.minimum(bags.values, _passages(corpus).repeat(bags.sizes)))


def _no_word_left(out: _Exclusions, min_docs: int | None) -> DataError:
    if out.common.any():
        return DataError("Every word that is not rare is in too many documents.\nRaise `max_docs`.")
    if min_docs is not None and min_docs > 1:
        return DataError(f"No word is in {min_docs} documents or more.\nLower `min_docs`.")
    return DataError("No document has a word, other than numbers and lone letters. Check the column.")


def _explain(corpus: Corpus, out: _Exclusions) -> None:
    def named(mask: np.ndarray) -> str:
        words = list(compress((w for modality in corpus.modalities for w in modality.vocabulary), mask))
        order = np.argsort(-count_ids(corpus.words, len(mask))[mask], kind="stable")
        return ", ".join(words[at] for at in order[:_NAMED_IN_NOTE]) + ", ..." * (len(words) > _NAMED_IN_NOTE)

    reasons = [counted(int(out.rare.sum()), "rare word")] if out.rare.any() else []
    for mask, reason in ((out.common, "found in too many documents"), (out.boilerplate, "of boilerplate")):
        if mask.any():
            reasons.append(f"{counted(int(mask.sum()), 'word')} {reason} ({named(mask)})")
    if reasons:
        note(
            f"The topics leave out {' and '.join(reasons)}. "
            "Search still finds them. `min_docs=1` keeps every word."
        )


@by_pieces(added)
def word_frequencies(corpus: Corpus) -> np.ndarray:
    """2 x words: the number of documents that hold each word, and the number of its tokens."""
    counts = np.zeros((2, corpus.modality_starts[-1]), np.int64)
    _count(corpus.indptr, corpus.words, counts[0], counts[1], np.zeros_like(counts[0]))
    return counts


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


def users_per_item(corpus: Corpus) -> np.ndarray:
    """The number of distinct users of each item, in a log or a collective corpus."""
    return word_frequencies(corpus)[0].copy() if corpus.is_log else _distinct_users(corpus)


@by_pieces(joined)
def _distinct_users(corpus: Corpus) -> np.ndarray:
    bags = SparseRows.summed(corpus.indptr, corpus.words, None, int(corpus.modality_starts[-1]))
    return bags.keep(bags.columns < corpus.modality_starts[1]).sizes


def count_item_users(corpus: Corpus) -> np.ndarray | None:
    """`users_per_item`, or None for a corpus without users."""
    return None if corpus.user_ids is None else users_per_item(corpus)
