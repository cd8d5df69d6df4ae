"""EASE (Steck, 2019): a ridge regression that predicts each common item from all the others."""

import ctypes

import numpy as np

from topickin.compiling import kernel
from topickin.data.arrays import count_ids, starts_of
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.errors import DataError
from topickin.machine import release_memory
from topickin.recommend.cooccurrence import as_rows, in_blocks, item_users, neighbours_kept, user_items
from topickin.recommend.histories import Histories
from topickin.recommend.products import Product, product_at
from topickin.recommend.signals.base import FitOptions, Scores, Signal, Tables

MOST_ITEMS = 4096
PENALTY = 100.0

_LEAST_USERS = 5  # beside the penalty, a rarer item's weights are next to nothing
_WEIGHT = np.float32(0.3)
_ROWS_AT_ONCE = 64


class Ease(Signal):
    """`weights` holds each item's largest coefficients."""

    name = "ease"

    @classmethod
    def fit(cls, log: Interactions, options: FitOptions) -> Tables:
        by_user, count = user_items(log), log.item_count
        users = count_ids(by_user.columns, count)
        common = np.argsort(-users, kind="stable")[:MOST_ITEMS]
        common = np.sort(common[users[common] >= max(_LEAST_USERS, options.min_users)]).astype(np.uint32)
        if not len(common):
            return {"weights": SparseRows.empty(count, count), "ordered": log.times is not None}
        gram = _gram(_only_columns(by_user, common), options.threads)
        del by_user
        release_memory()
        weights = _regressions(gram, neighbours_kept(count), options.min_users)
        sizes = np.zeros(count, np.int64)
        sizes[common] = weights.sizes
        weights = SparseRows(starts_of(sizes), common[weights.columns], weights.values, count)
        return {"weights": weights, "penalty": PENALTY, "ordered": log.times is not None}

    @classmethod
    def carried_over(cls, tables: Tables, item_count: int) -> Tables:
        """The weights of common items move slowly, and inverting is most of a small update's work."""
        indptr, columns, values = tables["weights"].arrays
        indptr = np.pad(indptr, (0, item_count + 1 - len(indptr)), "edge")
        return tables | {"weights": SparseRows(indptr, columns, values, item_count)}

    def proposals(self, histories: Histories) -> list[Product]:
        whole = histories.whole
        return [Product(whole.with_values(_WEIGHT * whole.values), self.tables["weights"])]

    def scores(self, histories: Histories, items: np.ndarray) -> Scores:
        mean = product_at(histories.whole, self.tables["weights"], items)
        ease = mean * histories.lengths[:, None]
        features = {"ease": ease, "ease_bounded": ease / (np.abs(ease) + 0.05)}
        if self.tables.get("ordered"):
            fading = product_at(histories.fading, self.tables["weights"], items)
            features["ease_fading"] = fading / (np.abs(fading) + 0.01)
        return Scores(features, direct=_WEIGHT * mean)


class _Symmetric:
    """A symmetric matrix in LAPACK's rectangular full packed form: half the memory, at full speed.

    The cell of row `a` and column `b >= a` is `cells[firsts[a] + b * strides[a]]`.
    """

    def __init__(self, size: int) -> None:
        self.size, half = size, -(-size // 2)  # an odd size gets one idle row
        rows, height = np.arange(2 * half), 2 * half + 1
        self.firsts = np.where(rows < half, rows * height + 1, rows - half - half * height)
        self.strides = np.where(rows < half, 1, height)
        self.diagonal = self.firsts + rows * self.strides
        self.cells = np.zeros(half * height, np.float32)

    def rows(self, first: int, end: int) -> np.ndarray:
        block = np.empty((min(end, self.size) - first, self.size), np.float32)
        _unpack(self.firsts, self.strides, self.cells, first, block)
        return block

    def invert(self) -> None:
        """In place, by a Cholesky factor. SciPy's own wrappers of these routines would hold the GIL."""
        from numba.extending import get_cython_function_address

        order, status = ctypes.c_int(len(self.firsts)), ctypes.c_int()
        for routine in ("spftrf", "spftri"):
            address = get_cython_function_address("scipy.linalg.cython_lapack", routine)
            call = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5)(address)
            call(b"N", b"L", ctypes.byref(order), self.cells.ctypes.data, ctypes.byref(status))
            if status.value:
                raise DataError(
                    f"EASE could not be fitted: LAPACK's {routine} gave the status {status.value}.\n"
                    "Train with `blend=False` to use the topics alone."
                )


def _only_columns(table: SparseRows, columns: np.ndarray) -> SparseRows:
    """The table with only these columns, which are in rising order, numbered anew."""
    if len(columns) == table.width:
        return table
    numbers = np.full(table.width, len(columns), np.uint32)
    numbers[columns] = np.arange(len(columns))
    renumbered = SparseRows(table.indptr, numbers[table.columns], table.values, len(columns))
    return renumbered.keep(renumbered.columns < len(columns))


def _gram(by_user: SparseRows, threads: int) -> _Symmetric:
    """Items x items: how many users each pair shares."""
    by_item = item_users(by_user)
    release_memory()
    gram = _Symmetric(by_user.width)

    def count(rows: slice) -> None:
        users = (by_item.indptr, by_item.columns, by_user.indptr, by_user.columns)
        sums = np.zeros(gram.size, np.float32)
        _count_pairs(*users, rows.start, rows.stop, sums, gram.firsts, gram.strides, gram.cells)

    in_blocks(count, by_item, threads)
    return gram


def _regressions(gram: _Symmetric, kept: int, min_users: int) -> SparseRows:
    """Items x items: the largest weights of each row, among pairs with `min_users`. `gram` is used up."""
    firsts, kept = range(0, gram.size, _ROWS_AT_ONCE), min(kept, gram.size)
    supported = [gram.rows(first, first + _ROWS_AT_ONCE) >= min_users for first in firsts if min_users > 1]
    gram.cells[gram.diagonal] += np.float32(max(PENALTY, 1e-4 * gram.cells.max()))  # keeps float32 stable
    gram.invert()
    scales, parts = -1 / gram.cells[gram.diagonal[: gram.size]], []
    for number, first in enumerate(firsts):
        weights = gram.rows(first, first + _ROWS_AT_ONCE) * scales
        np.fill_diagonal(weights[:, first:], 0)
        if supported:
            weights *= supported[number]
        sizes = np.abs(weights)
        # Where sizes tie at the cut, none of them is kept, so that no row holds more than `kept`.
        cut = np.partition(sizes, -kept - 1, axis=1)[:, -kept - 1, None] if kept < gram.size else 0
        columns = np.broadcast_to(np.arange(gram.size, dtype=np.uint32), weights.shape)
        parts.append(as_rows(columns, weights, sizes > cut, gram.size))
    del gram.cells
    return SparseRows.stacked(parts)


@kernel
def _count_pairs(
    item_indptr: np.ndarray,
    users: np.ndarray,
    user_indptr: np.ndarray,
    items: np.ndarray,
    first: int,
    end: int,
    sums: np.ndarray,
    firsts: np.ndarray,
    strides: np.ndarray,
    cells: np.ndarray,
) -> None:
    """Fill the rows `first:end` of a Gram matrix, from the diagonal on. Each user's items are sorted."""
    for item in range(first, end):
        for user in users[item_indptr[item] : item_indptr[item + 1]]:
            for entry in range(user_indptr[user + 1] - 1, user_indptr[user] - 1, -1):
                if items[entry] < item:
                    break
                sums[items[entry]] += np.float32(1)
        for other in range(item, len(sums)):
            cells[firsts[item] + other * strides[item]], sums[other] = sums[other], 0


@kernel
def _unpack(
    firsts: np.ndarray, strides: np.ndarray, cells: np.ndarray, first: int, block: np.ndarray
) -> None:
    for column in range(block.shape[1]):
        for row in range(len(block)):
            low, high = min(first + row, column), max(first + row, column)
            block[row, column] = cells[firsts[low] + high * strides[low]]
