"""EASE (Steck, 2019): weights that predict each item from all others, from the inverse of a Gram matrix."""

import numpy as np
from scipy.linalg.lapack import spftrf, spftri
from threadpoolctl import threadpool_limits

from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best

_LINES_AT_ONCE = 32


class Gram:
    """A symmetric matrix in LAPACK's rectangular full packed form: half the memory, at full speed.

    The cell of lines `a <= b` is `cells[firsts[a] + b * strides[a]]`.
    """

    def __init__(self, size: int) -> None:
        self.size, half = size, -(-size // 2)  # an odd size gets one idle line
        lines, height = np.arange(2 * half), 2 * half + 1
        self.firsts = np.where(lines < half, lines * height + 1, lines - half - half * height)
        self.strides = np.where(lines < half, 1, height)
        self.cells = np.zeros(half * height, np.float32)

    def places(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        lower = np.minimum(a, b)
        return self.firsts[lower] + np.maximum(a, b) * self.strides[lower]


def ridge_weights(gram: Gram, penalty: float, kept: int) -> SparseRows:
    """Each line's largest weights. The matrix is inverted in place."""
    if not gram.size:
        return SparseRows.empty(0, 0)
    lines = np.arange(len(gram.firsts))
    diagonal = gram.places(lines, lines)
    gram.cells[diagonal] += np.float32(max(penalty, 1e-4 * gram.cells.max()))  # keeps float32 stable
    with threadpool_limits(1, "blas"):  # LAPACK's rounding follows its number of threads
        factor, _ = spftrf(len(lines), gram.cells, uplo="L", overwrite_a=True)
        inverse, _ = spftri(len(lines), factor, uplo="L", overwrite_a=True)
    lines, scales, parts = lines[: gram.size], -inverse[diagonal[: gram.size]], []
    for some in np.split(lines[:, None], range(_LINES_AT_ONCE, gram.size, _LINES_AT_ONCE)):
        weights = inverse[gram.places(some, lines)] / scales * (some != lines)
        largest = best(np.abs(weights), kept)
        parts.append(largest.with_values(weights[largest.entry_rows(), largest.columns]))
    return SparseRows.stacked(parts)
