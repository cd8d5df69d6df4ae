"""The largest entries of a product of sparse matrices, at a cost that does not grow with the catalogue."""

import numpy as np

from topickin.compiling import kernel
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best_entries, best_places
from topickin.data.top_k_kernels import heap_item, heap_offer
from topickin.simd import at

_MAX_TERMS = 2**30
_PLACES_AT_ONCE = 2**20


def top_products(left: SparseRows, right: SparseRows, n: int) -> SparseRows:
    """The `n` highest entries of each row of `left @ right`, best first. All values must be positive.

    Where that takes more than about a billion terms, the longest rows of `right` keep only their largest
    values.
    """
    right, n = _shortened(right, np.bincount(left.columns, minlength=len(right))), min(n, right.width)
    scratch = np.zeros(right.width, np.float32), np.empty(right.width + 1, np.uint32), np.empty(n, np.int64)
    parts, step = [], max(1, _PLACES_AT_ONCE // n)
    for first in range(0, max(1, len(left)), step):
        some = left.take(slice(first, first + step))
        columns, values = np.zeros((len(some), n), np.uint32), np.zeros((len(some), n), np.float32)
        _top_products(some.arrays, right.arrays, *scratch, columns, values)
        parts.append(best_places(columns, values, n, right.width))
    return SparseRows.stacked(parts)


def _shortened(rows: SparseRows, uses: np.ndarray) -> SparseRows:
    sizes = rows.sizes
    length = longest = int(sizes.max(initial=0))
    while length > 1 and uses @ np.minimum(sizes, length) > _MAX_TERMS:
        length //= 2
    return rows if length == longest else best_entries(rows, length)


@kernel
def _top_products(
    left: tuple[np.ndarray, np.ndarray, np.ndarray],
    right: tuple[np.ndarray, np.ndarray, np.ndarray],
    sums: np.ndarray,
    touched: np.ndarray,
    heap: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
) -> None:
    for row in range(len(columns)):
        count = 0
        for entry in range(left[0][row], left[0][row + 1]):
            middle, weight = left[1][entry], left[2][entry]
            for other in range(right[0][middle], right[0][middle + 1]):
                column, term = right[1][other], weight * right[2][other]
                touched[count] = column
                count += sums[column] == 0 and term > 0
                sums[column] += term
        size = 0
        for column in touched[:count]:
            size = heap_offer(at(heap, 0), size, len(heap), sums[column], column)
        for place in range(size):
            columns[row, place] = column = heap_item(heap[place])
            values[row, place] = sums[column]
        for column in touched[:count]:
            sums[column] = 0
