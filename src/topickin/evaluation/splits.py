"""Dividing a corpus into what training may see and what it is tested on."""

from dataclasses import dataclass, replace

import numpy as np

from topickin.data import splits as cuts
from topickin.data.arrays import count_ids
from topickin.data.bag_of_words import word_bags
from topickin.data.corpus import Corpus, user_token_count
from topickin.data.ignored import cancelled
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


@dataclass(frozen=True, eq=False)
class LogSplit(Split):
    histories: Interactions
    """The rows behind `known`, with weights as they were given."""
    newcomers: SparseRows
    """Users whom training never saw x their hidden items."""


def hide_rows(corpus: Corpus, seed: int) -> LogSplit:
    """From users with five items or more, hide each item with probability 0.2, with all its repeats."""
    log, min_items = Interactions.of(corpus), _LONG_HISTORY
    if np.count_nonzero(log.matrix().sizes >= min_items) < _FEWEST_LONG_HISTORIES:
        note(f"Few users have {min_items} items or more, so those with 2 or more are tested.")
        min_items = 2
    hides = cuts.at_random(log, HIDDEN_SHARE, np.random.default_rng([seed, 11]), min_items)
    return _split(corpus, log.token_mask(hides, corpus))


def hide_latest_rows(corpus: Corpus, times: np.ndarray) -> LogSplit:
    """Hide the latest fifth of the log. `times` has one for each token.

    The corpus may still hold likes that a negative row cancels. Training keeps those that stood at the cut.
    """
    log = _in_order(corpus, times)
    assert log.times is not None
    late = log.token_mask(_is_late(log.times), corpus)
    stands = ~cancelled(corpus)
    if (ignored := corpus.ignored) is not None and ignored.times is not None and corpus.times is not None:
        cut = corpus.times[log.token_mask(~_is_late(log.times), corpus)].max()
        stands |= ~late & ~cancelled(replace(corpus, ignored=keep_tokens(ignored, ignored.times <= cut)))
    split = _split(keep_tokens(corpus, stands), late[stands], unseen_items_leave=True)
    hidden, newcomers = (_within(rows, split.known.width) for rows in (split.hidden, split.newcomers))
    return replace(split, hidden=hidden, newcomers=newcomers.take(np.flatnonzero(newcomers.sizes)))


def hide_last_rows(corpus: Corpus, times: np.ndarray) -> LogSplit:
    """Train without each user's last two rows, and hide the last, as papers on sequential recommenders do.

    A hidden item that training never saw has a column past the width, so it counts as a miss.
    """
    log = _in_order(corpus, times)
    hidden, untrained = (log.token_mask(cuts.by_last_item(log, count), corpus) for count in (1, 2))
    return _split(corpus, hidden, untrained, unseen_items_leave=True)


def hide_items(corpus: Corpus, seed: int) -> tuple[LogSplit, np.ndarray]:
    """Hide all users of a random fifth of a collective corpus's items. Also gives the mask of those items."""
    log = Interactions.of(corpus)
    chosen = np.random.default_rng([seed, 12]).random(log.item_count) < HIDDEN_SHARE
    return _split(corpus, log.token_mask(chosen[log.items], corpus)), chosen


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


def _in_order(corpus: Corpus, times: np.ndarray) -> Interactions:
    """The log sorted by `times`, even if these are the items' own dates."""
    return Interactions.of(replace(corpus, times=times, time_format="order"))


def _split(
    corpus: Corpus, hidden: np.ndarray, untrained: np.ndarray | None = None, unseen_items_leave: bool = False
) -> LogSplit:
    """The masks are of tokens. `untrained` holds `hidden`, and may add rows that only the queries see.

    Users who keep no row leave the training corpus. Items that leave are numbered after the others.
    """
    train = keep_tokens(replace(corpus, ignored=None), ~(hidden if untrained is None else untrained))
    if corpus.is_collective and Interactions.of(corpus).times is not None:
        train = _with_words_redated(train)
    pairs = Interactions.of(train).matrix()
    items = _seen_items(train, pairs) if unseen_items_leave else np.ones(pairs.width, bool)
    users = pairs.keep(items[pairs.columns]).sizes > 0
    if train.is_log:
        train = keep_words(keep_documents(train, users), items)
    else:
        words = np.r_[users, np.ones(train.modality_starts[-1] - len(users), bool)]
        train = keep_words(keep_documents(train, items), words)

    numbers, count = np.argsort(np.argsort(~items, kind="stable")), int(items.sum())
    shown = keep_tokens(corpus, ~hidden)
    histories = Interactions.of(shown, shown.values).renumbered(np.where(items, numbers, -1), count)
    known = histories.matrix()
    wanted = Interactions.of(keep_tokens(corpus, hidden)).renumbered(numbers, count).matrix()
    wanted = wanted.keep(~held_by(wanted, known))  # a later repeat of a known pair is nothing to predict
    old, new = np.flatnonzero(users), np.flatnonzero(~users)
    return LogSplit(train, known.take(old), wanted.take(old), histories.take(old), wanted.take(new))


def _seen_items(train: Corpus, pairs: SparseRows) -> np.ndarray:
    """The items that reading the training rows alone would give. The others would change the priors."""
    users, least = count_ids(pairs.columns, pairs.width), train.recipe.min_users
    if least or train.is_log:
        return users >= (least or 1)
    return train.lengths > 0


def _within(rows: SparseRows, width: int) -> SparseRows:
    return rows.keep(rows.columns < width)


def _with_words_redated(corpus: Corpus) -> Corpus:
    """An item's words carry the mean time of its rows, which must not count the hidden ones."""
    assert corpus.times is not None
    in_log, items = corpus.words < user_token_count(corpus), corpus.token_documents()
    if not in_log.any():
        return corpus
    means = mean_times(keep_tokens(corpus, in_log))
    return replace(corpus, times=np.where(in_log, corpus.times, means[items]))
