"""Products of sparse matrices, of which only a few cells are wanted.

Nearly every signal is some weights on the rows of a table. These kernels visit only those rows, so a
query's cost does not grow with the catalogue. Sums have a fixed order, and are the same in any batch.
"""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from topickin.compiling import kernel
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k_kernels import add_sparse_row, heap_offer
from topickin.simd import LANES, at, gather, load, multiply_add, splat, total

Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]

_PRODUCTS_AT_ONCE = 10  # Numba compiles anew for each length of a tuple, so they are padded to this
_NOTHING = SparseRows.empty(0, 0)
_ALL_ALLOWED = np.zeros(0, bool)
_scratch = threading.local()


class Product(NamedTuple):
    """Stands for `weights @ table`."""

    weights: SparseRows
    """Queries x rows."""
    table: SparseRows
    """Rows x items."""
    depth: int = 2**32
    """How many allowed items to read from a row. Longer rows must be in falling order."""


def for_everyone(queries: int, weight: float) -> SparseRows:
    """The same weight for each query, on a table of one row."""
    return SparseRows(
        np.arange(queries + 1), np.zeros(queries, np.uint32), np.full(queries, weight, np.float32), 1
    )


def concatenated_rows(first: SparseRows, second: SparseRows) -> SparseRows:
    """Each row with the entries of both tables, so that a column may stand twice."""
    both = SparseRows.side_by_side([first, second])
    return SparseRows(both.indptr, both.columns % np.uint32(first.width), both.values, first.width)


def top_of_sum(
    products: Sequence[Product], count: int, excluded: SparseRows, allowed: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the `count` items with the highest sum of positive terms, and those sums.

    Both are queries x `count`, best first, and a sum of 0 marks an empty place. `excluded` is queries x
    items, and `allowed` a mask of items.
    """
    padded = [*products, *[Product(_NOTHING, _NOTHING, 0)] * (-len(products) % _PRODUCTS_AT_ONCE)]
    keys = np.zeros((len(excluded), count), np.int64)
    sums, touched, _ = _room(excluded.width)
    _top_of_sum(
        tuple([(*weights.arrays, *table.arrays, depth) for weights, table, depth in padded]), len(products),
        excluded.indptr, excluded.columns, _ALL_ALLOWED if allowed is None else allowed, sums, touched, keys,
    )  # fmt: skip
    keys.sort(axis=1)
    keys = keys[:, ::-1]
    items = np.where(keys > 0, ~keys.astype(np.uint32), np.uint32(0))
    return items, (keys >> 32).astype(np.uint32).view(np.float32)


def product_at(weights: SparseRows, table: SparseRows, items: np.ndarray) -> np.ndarray:
    """The cells of `weights @ table` at `items`, which is queries x places."""
    cells = np.empty(items.shape, np.float32)
    _product_at(*weights.arrays, *table.arrays, items, _room(table.width)[2], cells)
    return cells


def dense_dots(vectors: np.ndarray, table: SparseRows, rows: np.ndarray) -> np.ndarray:
    """The dot product of each of `vectors` with some rows of `table`. `rows` is vectors x places."""
    dots = np.empty(rows.shape, np.float32)
    _dense_dots(vectors, *table.arrays, rows, dots)
    return dots


def sparse_dots(vectors: SparseRows, table: SparseRows, rows: np.ndarray) -> np.ndarray:
    """`dense_dots` for sparse vectors, in which no column repeats."""
    dots = np.empty(rows.shape, np.float32)
    _sparse_dots(*vectors.arrays, *table.arrays, rows, _room(table.width)[0][None], dots)
    return dots


def _room(width: int) -> Arrays:
    """This thread's scratch: zeros that every kernel leaves zero, a list of items, and arbitrary floats."""
    if getattr(_scratch, "width", -1) < width:
        _scratch.arrays = tuple(np.zeros(width + 1, dtype) for dtype in (np.float32, np.uint32, np.float32))
        _scratch.width = width
    return _scratch.arrays


@kernel
def _top_of_sum(
    products: tuple,
    count: int,
    excluded_indptr: np.ndarray,
    excluded: np.ndarray,
    allowed: np.ndarray,
    sums: np.ndarray,
    touched: np.ndarray,
    keys: np.ndarray,
) -> None:
    queries, capacity = keys.shape
    zero, is_limited = np.float32(0), len(allowed) > 0
    for query in range(queries):
        its_excluded, found = excluded[excluded_indptr[query] : excluded_indptr[query + 1]], 0
        for item in its_excluded:
            sums[item] = -np.inf
        for number in range(count):
            query_indptr, rows, weights, indptr, columns, values, depth = products[number]
            for entry in range(query_indptr[query], query_indptr[query + 1]):
                weight, first, left = weights[entry], indptr[rows[entry]], depth
                its_items, its_values = at(columns, first), at(values, first)
                for cell in range(indptr[rows[entry] + 1] - first):
                    item = its_items[cell]
                    if is_limited and not allowed[item]:
                        continue
                    term, before = max(weight * its_values[cell], zero), sums[item]
                    at(touched, found)[0] = item
                    found += (before == zero) & (term > zero)
                    sums[item] = before + term
                    left -= 1
                    if not left:
                        break
        heap, size = at(keys, query * capacity), 0
        for item in touched[:found]:
            size = heap_offer(heap, size, capacity, sums[item], item)
            sums[item] = 0
        for item in its_excluded:
            sums[item] = 0


@kernel
def _product_at(
    query_indptr: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    indptr: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    items: np.ndarray,
    sums: np.ndarray,
    cells: np.ndarray,
) -> None:
    queries, places = items.shape
    for query in range(queries):
        for place in range(places):  # the other sums are never read
            sums[items[query, place]] = 0
        for entry in range(query_indptr[query], query_indptr[query + 1]):
            add_sparse_row(at(sums, 0), indptr, columns, values, rows[entry], weights[entry])
        for place in range(places):
            cells[query, place] = sums[items[query, place]]


@kernel
def _dense_dots(
    vectors: np.ndarray,
    indptr: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    dots: np.ndarray,
) -> None:
    for query in range(len(rows)):
        vector = at(vectors, query * vectors.shape[1])
        for place in range(rows.shape[1]):
            cell, end = indptr[rows[query, place]], indptr[rows[query, place] + 1]
            sums, rest = splat(np.float32(0)), np.float32(0)
            while cell + LANES <= end:
                sums = multiply_add(gather(vector, columns, cell), load(values, cell), sums)
                cell += LANES
            for last in range(cell, end):
                rest += vector[at(columns, last)[0]] * at(values, last)[0]
            dots[query, place] = total(sums) + rest


@kernel
def _sparse_dots(
    vector_indptr: np.ndarray,
    vector_columns: np.ndarray,
    vector_values: np.ndarray,
    indptr: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    zeros: np.ndarray,
    dots: np.ndarray,
) -> None:
    for query in range(len(rows)):
        for entry in range(vector_indptr[query], vector_indptr[query + 1]):
            zeros[0, vector_columns[entry]] = vector_values[entry]
        _dense_dots(zeros, indptr, columns, values, rows[query : query + 1], dots[query : query + 1])
        for entry in range(vector_indptr[query], vector_indptr[query + 1]):
            zeros[0, vector_columns[entry]] = 0
