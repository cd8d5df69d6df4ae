"""Dividing a corpus into what training may see and what it is tested on."""

from dataclasses import dataclass, replace

import numpy as np

from topickin.data.arrays import pair_keys
from topickin.data.bag_of_words import word_bags
from topickin.data.corpus import Corpus, user_token_count
from topickin.data.interactions import histories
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
    train: Corpus
    known: SparseRows
    """Each user of `train` with their items, or each held-out document with half of its words."""
    hidden: SparseRows
    """The rest of those rows."""


def hide_rows(corpus: Corpus, seed: int) -> Split:
    """From users with five items or more, hide each item with probability 0.2, with all its repeats."""
    in_log = _in_log(corpus)
    users, items = _users_and_items(corpus, in_log)
    pairs, pair_of_row = np.unique(pair_keys(users, items), return_inverse=True)
    owners = pairs >> 32
    lengths = np.bincount(owners)
    eligible = lengths >= _LONG_HISTORY
    if eligible.sum() < _FEWEST_LONG_HISTORIES:
        note(f"Few users have {_LONG_HISTORY} items or more, so those with 2 or more are tested.")
        eligible = lengths >= 2
    hides = (np.random.default_rng([seed, 11]).random(len(pairs)) < HIDDEN_SHARE) & eligible[owners]
    in_log[in_log.copy()] = hides[pair_of_row]
    return _without_rows(corpus, in_log)


def hide_latest_rows(corpus: Corpus, times: np.ndarray) -> Split:
    """Hide the latest fifth of the log. `times` has one for each token."""
    in_log = _in_log(corpus)
    return _without_rows(corpus, in_log & (times > _last_training_time(times[in_log])))


def hide_items(corpus: Corpus, seed: int) -> tuple[Split, np.ndarray]:
    """Hide all users of a random fifth of a collective corpus's items. Also gives the mask of those items."""
    chosen = np.random.default_rng([seed, 12]).random(len(corpus.documents)) < HIDDEN_SHARE
    return _without_rows(corpus, _in_log(corpus) & chosen.repeat(corpus.lengths)), chosen


def hold_out_documents(
    corpus: Corpus, seed: int, times: np.ndarray | None = None, min_docs: int | None = None
) -> Split:
    """Hold out a fifth of the texts, the latest if there are `times`, and hide half the tokens of each.

    The vocabulary is chosen again, from the training documents alone.
    """
    generator, filled = np.random.default_rng([seed, 13]), np.flatnonzero(corpus.lengths)
    keys = generator.random(len(filled)) if times is None else times[corpus.indptr[filled]]
    tested = np.zeros(len(corpus.documents), bool)
    if len(filled) > 1:
        tested[filled] = keys > _last_training_time(keys)
    train = keep_documents(corpus, ~tested)
    words = word_frequencies(train)[0] > 0
    if min_docs is not None or any(
        modality.text and modality.text.separator is None for modality in corpus.modalities
    ):
        words &= frequency_mask(train, min_docs)
    test = keep_words(keep_documents(corpus, tested), words)
    hides = generator.random(len(test.words)) < 0.5
    return Split(
        keep_words(train, words), word_bags(keep_tokens(test, ~hides)), word_bags(keep_tokens(test, hides))
    )


def _in_log(corpus: Corpus) -> np.ndarray:
    """Which tokens are rows of the log."""
    return corpus.words < len(corpus.modalities[0].vocabulary)


def _users_and_items(corpus: Corpus, in_log: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    documents, words = corpus.token_documents()[in_log], corpus.words[in_log]
    return (documents, words) if corpus.is_log else (words, documents)


def _last_training_time(times: np.ndarray) -> float:
    """Equal times stay on one side."""
    earlier = times[times < times.max()]
    if not len(earlier):
        raise DataError(
            "All rows have the same time, so --split time cannot divide them. Use --split random."
        )
    return float(min(np.quantile(times, 1 - HIDDEN_SHARE, method="lower"), earlier.max()))


def _without_rows(corpus: Corpus, hides: np.ndarray) -> Split:
    train = keep_tokens(corpus, ~hides)
    if corpus.is_collective and _is_dated_by_log(corpus):
        train = _dated_anew(train)
    known, hidden = histories(train), histories(keep_tokens(corpus, hides))
    hidden = hidden.keep(~held_by(hidden, known))  # a later repeat of a known pair is nothing to predict
    seen = known.sizes > 0
    if train.is_log:
        train = keep_documents(train, seen)
    else:
        train = keep_words(train, np.r_[seen, np.ones(train.modality_starts[-1] - len(seen), bool)])
    users = np.flatnonzero(seen)
    return Split(train, known.take(users), hidden.take(users))


def _is_dated_by_log(corpus: Corpus) -> bool:
    """Times from the item table are the same for all of an item's tokens."""
    times = corpus.times
    return times is not None and bool((times != times[corpus.indptr[:-1].repeat(corpus.lengths)]).any())


def _dated_anew(corpus: Corpus) -> Corpus:
    """Words bear the mean time of their item's rows, which must not count the hidden ones."""
    assert corpus.times is not None
    in_log, items = corpus.words < user_token_count(corpus), corpus.token_documents()
    if not in_log.any():
        return corpus
    means = mean_times(keep_tokens(corpus, in_log))
    return replace(corpus, times=np.where(in_log, corpus.times, means[items]))
