"""Counting the users whom two items share, for the signals that keep a table of items x items."""

from collections.abc import Callable

import numpy as np

from topickin.compiling import kernel
from topickin.data.arrays import count_ids, pieces, starts_of
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.parallel import run_all

_MOST_PAIRS_KEPT = 20_000_000
_NEIGHBOURS = (20, 200)
_LONGEST_HISTORY = 2_000  # a history costs its length squared
_ENTRIES_AT_ONCE, _ROWS_AT_ONCE = 100_000, 500


def neighbours_kept(item_count: int) -> int:
    """How many other items each item may list, so that a table's size is bounded."""
    return min(int(np.clip(_MOST_PAIRS_KEPT // max(item_count, 1), *_NEIGHBOURS)), max(item_count, 1))


def user_items(log: Interactions) -> SparseRows:
    """Users x items, with a 1 for each pair."""
    pairs = thinned(log.counts)
    has_repeats = pairs.values.max(initial=1) > 1
    return pairs.with_values(np.ones(len(pairs.values), np.float32)) if has_repeats else pairs


def item_users(by_user: SparseRows) -> SparseRows:
    """Items x users, from `user_items`. A counting sort takes a fifth of the memory of `transposed`."""
    starts, users = starts_of(count_ids(by_user.columns, by_user.width)), np.empty_like(by_user.columns)
    _list_users(by_user.indptr, by_user.columns, starts[:-1].copy(), users)
    return SparseRows(starts, users, by_user.values, len(by_user))  # all are 1, so one copy serves


def thinned(histories: SparseRows) -> SparseRows:
    """Very long histories keep only some of their entries, evenly spaced."""
    if histories.sizes.max(initial=0) <= _LONGEST_HISTORY:
        return histories
    strides = 1 + histories.sizes // _LONGEST_HISTORY
    return histories.keep(histories.ranks() % strides.repeat(histories.sizes) == 0)


def in_blocks(work: Callable[[slice], object], table: SparseRows, threads: int) -> list:
    """`work(rows)` for blocks of a table's rows, side by side."""
    return run_all(work, pieces(table.indptr, _ENTRIES_AT_ONCE, _ROWS_AT_ONCE), threads)


def as_rows(items: np.ndarray, values: np.ndarray, kept: np.ndarray, width: int) -> SparseRows:
    """From arrays of rows x places, the places at which `kept` is true."""
    return SparseRows(starts_of(kept.sum(axis=1)), items[kept], values[kept], width)


@kernel
def _list_users(indptr: np.ndarray, items: np.ndarray, next_places: np.ndarray, users: np.ndarray) -> None:
    for user in range(len(indptr) - 1):
        for item in items[indptr[user] : indptr[user + 1]]:
            users[next_places[item]] = user
            next_places[item] += 1
