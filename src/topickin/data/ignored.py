"""Rows of a log that are no likes. They are no tokens, but they keep an item out of its user's list.

`Corpus.ignored` holds them as a log with ids of its own. Each row's value says why it is there:

| value    | the row                                                      |
| -------- | ------------------------------------------------------------ |
| 0        | was left out by `rows`, or weighs 0                          |
| below 0  | has this weight, and cancels the rows of its pair            |
| above 0  | was a like of this weight, until a negative row cancelled it |

A negative row cancels those up to its own time, so a later reinstall counts. Without times it cancels all.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from topickin.data.arrays import pair_keys, stable_order, starts_of
from topickin.data.corpus import Corpus, Modality, user_token_count
from topickin.data.id_map import IdMap
from topickin.data.scattered import by_pieces
from topickin.data.subsets import keep_tokens


class Cancellations(NamedTuple):
    """The pairs that have a negative row, as sorted `pair_keys`, and the time of each one's last."""

    pairs: np.ndarray
    until: np.ndarray

    @classmethod
    def of(cls, users: np.ndarray, items: np.ndarray, times: np.ndarray | None) -> "Cancellations":
        pairs, numbers = np.unique(pair_keys(users, items), return_inverse=True)
        until = np.full(len(pairs), -np.inf)
        np.maximum.at(until, numbers, np.inf if times is None else times)
        return cls(pairs, until)


@by_pieces()
def is_cancelled(
    users: np.ndarray, items: np.ndarray, times: np.ndarray | None, by: Cancellations
) -> np.ndarray:
    """For each row, whether a negative row cancels it."""
    if not len(by.pairs):
        return np.zeros(len(users), bool)
    keys = pair_keys(users, items)
    at = np.minimum(np.searchsorted(by.pairs, keys), len(by.pairs) - 1)
    return (by.pairs[at] == keys) & (times is None or times <= by.until[at])


def cancelled(corpus: Corpus) -> np.ndarray:
    """For each token, whether a negative row of `corpus.ignored` cancels it. Updates ask after a merge."""
    ignored = corpus.ignored
    if ignored is None or ignored.values is None or not (ignored.values < 0).any():
        return np.zeros(len(corpus.words), bool)
    negative = keep_tokens(ignored, ignored.values < 0)
    users, items, rows = _known_rows(corpus, negative)
    by = Cancellations.of(users, items, None if negative.times is None else negative.times[rows])
    return is_cancelled(*_users_and_items(corpus), corpus.times, by)  # a word's number is no user's


def set_aside(corpus: Corpus, mask: np.ndarray) -> Corpus:
    """Move the users' tokens at which `mask` is true to the ignored rows. Every user and item stays."""
    if not corpus.is_log:
        mask = mask & (corpus.words < user_token_count(corpus))
    if not mask.any():
        return corpus
    moved = keep_tokens(corpus, mask)
    logs = [moved] if corpus.ignored is None else [corpus.ignored, moved]
    users, user_numbers = _united([(log.user_ids or IdMap(), _users_and_items(log)[0]) for log in logs])
    items, item_numbers = _united([(log.item_ids, _users_and_items(log)[1]) for log in logs])
    values = [np.ones(len(log.words), np.float32) if log.values is None else log.values for log in logs]
    times = [log.times for log in logs if log.times is not None]
    order, is_dated = stable_order(user_numbers), len(times) == len(logs)
    ignored = Corpus(
        users,
        (Modality("items", "items", items),),
        starts_of(np.bincount(user_numbers)),
        item_numbers[order],
        np.concatenate(values)[order],
        np.concatenate(times)[order] if is_dated else None,
        corpus.time_format if is_dated else None,
    )
    return replace(keep_tokens(corpus, ~mask), ignored=ignored)


def _users_and_items(corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    documents = corpus.token_documents()
    return (documents, corpus.words) if corpus.is_log else (corpus.words, documents)


def _known_rows(corpus: Corpus, log: Corpus) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of the rows of `log` whose ids the corpus has: their users and items there, and their positions."""
    users = (corpus.user_ids or IdMap()).positions(log.documents).repeat(log.lengths)
    items = corpus.item_ids.positions(log.item_ids)[log.words]
    rows = np.flatnonzero((users >= 0) & (items >= 0))
    return users[rows].astype(np.uint32), items[rows].astype(np.uint32), rows


def _united(columns: list[tuple[IdMap, np.ndarray]]) -> tuple[IdMap, np.ndarray]:
    """Columns that each number their own ids, as one column that numbers only the ids in use."""
    ids, parts = IdMap(), []
    for own, numbers in columns:
        used = np.bincount(numbers, minlength=len(own)) > 0
        ids, places = ids.extended(own.keep(used))
        parts.append(places[np.cumsum(used)[numbers] - 1])
    return ids, np.concatenate(parts).astype(np.uint32)
