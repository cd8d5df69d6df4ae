"""Which items follow which, within a few rows of one user."""

from collections.abc import Iterable

import numpy as np

from topickin.compiling import kernel
from topickin.data.arrays import count_ids, stable_order, starts_of
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.recommend.clock import decayed
from topickin.recommend.cooccurrence import as_rows, in_blocks, neighbours_kept
from topickin.recommend.histories import Histories
from topickin.recommend.products import Product, product_at, top_of_sum
from topickin.recommend.signals.base import FitOptions, Scores, Signal, Tables

_WINDOW = 10
_HALF_LIFE = 0.15
_UNSEEN = 5  # added below a share, so that one pair is no certainty
_FLOOR = np.float32(3e-4)
_REMARKED_SHARE, _REMARKED_LIFT, _REMARKED_USERS = 0.01, 3, 2


class Sequence(Signal):
    """Three tables of items x items. A pair of rows counts by 1 / their distance, and less if it is old.

    `follows` has the shares of what comes after an item; rows with the same time count half each way.
    `close` counts both directions, and damps popular items. `two_steps` is a walk of two steps over `close`,
    which reaches the items that a sparse log has never shown side by side.
    """

    name = "sequence"

    @classmethod
    def fit(cls, log: Interactions, options: FitOptions) -> Tables | None:
        if log.times is None:
            return None
        log, count = log.first_rows, log.item_count  # so each user counts once for a pair
        weights = decayed(log.ages, _HALF_LIFE) if log.dated else np.ones(len(log.items), np.float32)
        users, sizes, kept = log.users(), count_ids(log.items, count), neighbours_kept(count)
        item_rows = SparseRows(starts_of(sizes), stable_order(log.items), weights, len(weights))
        damping = ((sizes + 1) ** -0.5).astype(np.float32)

        def strongest(pairs: SparseRows) -> SparseRows:
            """Add up each row's entries by item, and keep the largest sums."""
            each = SparseRows.singles(np.arange(len(pairs)), len(pairs))
            items, sums = top_of_sum(
                [Product(each, pairs)], -(-kept // 2), SparseRows.empty(len(pairs), count)
            )
            if options.min_users > 1:
                sums = sums * (
                    product_at(each, pairs.with_values(pairs.values > 0), items) >= options.min_users
                )
            return as_rows(items, sums, sums > 0, count)

        def neighbours_of(some: slice) -> tuple[SparseRows, SparseRows]:
            near, is_later = _windows(log, users, weights, item_rows.take(some))
            after = near.with_values(near.values * is_later)
            return (
                strongest(after).scaled(1 / (after.row_sums() + _UNSEEN)),
                strongest(near.with_values(near.values * damping[near.columns])).scaled(damping[some]),
            )

        follows, close = map(
            SparseRows.stacked, zip(*in_blocks(neighbours_of, item_rows, options.threads), strict=True)
        )
        step = close.scaled(1 / np.maximum(close.row_sums(), 1e-20))

        def walk_from(some: slice) -> SparseRows:
            itself = SparseRows.singles(np.arange(some.start, some.stop), count)
            items, sums = top_of_sum([Product(step.take(some), step)], kept, itself)
            return as_rows(items, sums, sums > 0, count)

        two_steps = SparseRows.stacked(in_blocks(walk_from, step, options.threads))
        return {"follows": follows, "close": close, "two_steps": two_steps}

    def proposals(self, histories: Histories) -> list[Product]:
        return [Product(histories.recent, self.tables[name]) for name in ("follows", "two_steps")]

    def scores(self, histories: Histories, items: np.ndarray) -> Scores:
        follows, close = self.tables["follows"], self.tables["close"]
        found = {
            "follows_last": product_at(histories.last, follows, items),
            "follows_recent": product_at(histories.recent, follows, items),
            "follows_fading": product_at(histories.fading, follows, items),
            "close_recent": product_at(histories.recent, close, items),
            "close_fading": product_at(histories.fading, close, items),
            "two_steps": product_at(histories.recent, self.tables["two_steps"], items),
        }
        features = {name: np.log(values + _FLOOR) for name, values in found.items()}
        return Scores(features, smooth=found["follows_recent"] + found["two_steps"])

    def remarks(self, history: Histories, items: np.ndarray) -> Iterable[tuple[int, str, int]]:
        """Of the items that follow a recent one far more often than their popularity explains."""
        recent, users = history.recent.columns, self.model.item_users
        if not len(recent):
            return ()
        each, listed = SparseRows.singles(recent, len(users)), np.tile(items, (len(recent), 1))
        shares = product_at(each, self.tables["follows"], listed)
        # One user adds at most 1 to a pair, and an item's pairs sum to about its users or more.
        shares *= shares * users[recent, None] >= _REMARKED_USERS
        is_often = shares.max(axis=0) >= np.maximum(
            _REMARKED_SHARE, _REMARKED_LIFT * users[items] / users.sum()
        )
        return [
            (place, "often follows {}", int(recent[shares[:, place].argmax()]))
            for place in np.flatnonzero(is_often).tolist()
        ]


def _windows(
    log: Interactions, users: np.ndarray, weights: np.ndarray, item_rows: SparseRows
) -> tuple[SparseRows, np.ndarray]:
    """For each item, an entry for every row near one of its own. Also whether it is later: 1, 0 or half."""
    assert log.times is not None
    room = 2 * _WINDOW * len(item_rows.columns)
    ends, items = np.zeros(len(item_rows.columns) + 1, np.int64), np.empty(room, np.uint32)
    strengths, is_later = np.empty(room, np.float32), np.empty(room, np.float32)
    _fill_windows(
        item_rows.columns, users, log.indptr, log.items, log.times, weights, ends, items, strengths, is_later
    )
    size = ends[-1]
    return SparseRows(ends[item_rows.indptr], items[:size], strengths[:size], log.item_count), is_later[:size]


@kernel
def _fill_windows(
    rows: np.ndarray,
    users: np.ndarray,
    indptr: np.ndarray,
    log_items: np.ndarray,
    times: np.ndarray,
    weights: np.ndarray,
    ends: np.ndarray,
    items: np.ndarray,
    strengths: np.ndarray,
    is_later: np.ndarray,
) -> None:
    size = 0
    for number in range(len(rows)):
        row, user = np.int64(rows[number]), np.int64(users[rows[number]])
        for other in range(max(row - _WINDOW, indptr[user]), min(row + _WINDOW + 1, indptr[user + 1])):
            if other != row:
                items[size], strengths[size] = (
                    log_items[other],
                    weights[other if other > row else row] / abs(other - row),
                )
                is_later[size] = 0.5 if times[other] == times[row] else 1.0 if other > row else 0.0
                size += 1
        ends[number + 1] = size
