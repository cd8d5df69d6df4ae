"""Dividing a corpus into what training may see and what it is tested on."""

from dataclasses import dataclass, replace

import numpy as np

from topickin.data import splits as cuts
from topickin.data.bag_of_words import word_bags
from topickin.data.corpus import Corpus, user_token_count
from topickin.data.interactions import Interactions
from topickin.data.reading.assembly import mean_times
from topickin.data.sparse_rows import SparseRows
from topickin.data.subsets import keep_documents, keep_tokens, keep_words
from topickin.data.vocabulary import frequency_mask, word_frequencies
from topickin.errors import DataError
from topickin.evaluation.metrics import held_by
from topickin.notes import note

HIDDEN_SHARE = 0.2

_LONG_HISTORY, _FEWEST_LONG_HISTORIES = 5, 50


@dataclass(frozen=True, eq=False)
class Split:
    """A training corpus, and test cases that each have a known and a hidden part."""

    train: Corpus
    known: SparseRows
    """Users x items for the users of `train`, or held-out documents x words with half of their tokens."""
    hidden: SparseRows
    """The same shape: what is to be predicted."""


def hide_rows(corpus: Corpus, seed: int) -> Split:
    """From users with five items or more, hide each item with probability 0.2, with all its repeats."""
    log, min_items = Interactions.of(corpus), _LONG_HISTORY
    if np.count_nonzero(log.matrix().sizes >= min_items) < _FEWEST_LONG_HISTORIES:
        note(f"Few users have {min_items} items or more, so those with 2 or more are tested.")
        min_items = 2
    hides = cuts.at_random(log, HIDDEN_SHARE, np.random.default_rng([seed, 11]), min_items)
    return _without_rows(corpus, log, hides)


def hide_latest_rows(corpus: Corpus, times: np.ndarray) -> Split:
    """Hide the latest fifth of the log. `times` has one for each token."""
    log = Interactions.of(corpus)
    return _without_rows(corpus, log, _is_late(times if log.tokens is None else times[log.tokens]))


def hide_items(corpus: Corpus, seed: int) -> tuple[Split, np.ndarray]:
    """Hide all users of a random fifth of a collective corpus's items. Also gives the mask of those items."""
    log = Interactions.of(corpus)
    chosen = np.random.default_rng([seed, 12]).random(log.item_count) < HIDDEN_SHARE
    return _without_rows(corpus, log, chosen[log.items]), chosen


def hold_out_documents(corpus: Corpus, seed: int, times: np.ndarray | None = None) -> Split:
    """Hold out a fifth of the texts, the latest if there are `times`, and hide half the tokens of each.

    The vocabulary is chosen again, from the training documents alone.
    """
    generator, filled = np.random.default_rng([seed, 13]), np.flatnonzero(corpus.lengths)
    keys = generator.random(len(filled)) if times is None else times[corpus.indptr[filled]]
    tested = np.zeros(len(corpus.documents), bool)
    if len(filled) > 1:
        tested[filled] = _is_late(keys)
    train = keep_documents(corpus, ~tested)
    words = word_frequencies(train)[0] > 0
    min_docs = corpus.recipe.min_docs
    if min_docs is not None or any(
        modality.text and modality.text.separator is None for modality in corpus.modalities
    ):
        words &= frequency_mask(train, min_docs)
    test = keep_words(keep_documents(corpus, tested), words)
    hides = generator.random(len(test.words)) < 0.5
    return Split(
        keep_words(train, words), word_bags(keep_tokens(test, ~hides)), word_bags(keep_tokens(test, hides))
    )


def _is_late(times: np.ndarray) -> np.ndarray:
    late = times > cuts.last_time_kept(times, HIDDEN_SHARE)
    if not late.any():
        raise DataError(
            'All rows have the same time, so `split="time"` cannot divide them. Use `split="random"`.'
        )
    return late


def _without_rows(corpus: Corpus, log: Interactions, hides: np.ndarray) -> Split:
    """Hide the rows of `log` at which the mask is true. Users who keep no row leave the corpus."""
    train = keep_tokens(corpus, ~log.token_mask(hides, corpus))
    if corpus.is_collective and log.times is not None:
        train = _with_words_redated(train)
    known, hidden = log.keep(~hides).matrix(), log.keep(hides).matrix()
    hidden = hidden.keep(~held_by(hidden, known))  # a later repeat of a known pair is nothing to predict
    seen = known.sizes > 0
    if train.is_log:
        train = keep_documents(train, seen)
    else:
        train = keep_words(train, np.r_[seen, np.ones(train.modality_starts[-1] - len(seen), bool)])
    users = np.flatnonzero(seen)
    return Split(train, known.take(users), hidden.take(users))


def _with_words_redated(corpus: Corpus) -> Corpus:
    """An item's words carry the mean time of its rows, which must not count the hidden ones."""
    assert corpus.times is not None
    in_log, items = corpus.words < user_token_count(corpus), corpus.token_documents()
    if not in_log.any():
        return corpus
    means = mean_times(keep_tokens(corpus, in_log))
    return replace(corpus, times=np.where(in_log, corpus.times, means[items]))
