"""Counts from assignments, and the summaries of counts that priors and likelihoods are computed from."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from topickin.compiling import inlined, kernel
from topickin.simd import at, float_bits, wide

_BIN_SHIFT = 19  # keeps four bits of the mantissa: counts up to 32 have a bin each
_FIRST_BIN = 127 << 4


@dataclass(frozen=True, eq=False)
class Summary:
    """How often each size of count occurs. Integers throughout, so that parts add up in any order.

    A histogram's axes are modality, size bin, topic, and (how many counts, their sum).
    """

    documents: np.ndarray
    words: np.ndarray
    times: np.ndarray
    """Time bins x topics: the total weight."""

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(self.documents + other.documents, self.words + other.words, self.times + other.times)


def bins_up_to(count: float) -> int:
    """How many size bins a histogram needs for counts up to `count`."""
    return int(np.float32(max(count, 1)).view(np.int32) >> _BIN_SHIFT) - _FIRST_BIN + 2


@kernel
def tally(
    table_rows: np.ndarray, assignments: np.ndarray, weights: np.ndarray | None, table: np.ndarray
) -> None:
    """Add each token to `table[its row, its topic]`."""
    for token in range(len(table_rows)):
        table[table_rows[token], assignments[token]] += 1 if weights is None else weights[token]


@kernel
def add_rows(counts: np.ndarray, table_rows: np.ndarray, sums: np.ndarray) -> None:
    """`sums[table_rows] += counts`, without the padding of `counts` and without a copy."""
    for row in range(len(table_rows)):
        source, target = at(counts, row * counts.shape[1]), at(sums, table_rows[row] * sums.shape[1])
        for topic in range(sums.shape[1]):
            target[topic] += np.float32(source[topic])


@kernel
def summarise_rows(
    row_starts: np.ndarray,
    row_modalities: np.ndarray,
    assignments: np.ndarray,
    weights: np.ndarray | None,
    counts: np.ndarray,
    histogram: np.ndarray,
) -> None:
    """Add each row's topic counts to the histogram. `counts` is scratch for one row, and stays zero."""
    z, width = at(assignments, 0), len(counts)
    for row in range(len(row_modalities)):
        cells = at(histogram, row_modalities[row] * histogram.shape[1] * width * 2)
        start, end = wide(row_starts[row]), wide(row_starts[row + 1])
        for token in range(start, end):
            counts[z[token]] += 1 if weights is None else at(weights, token)[0]
        for token in range(start, end):
            _record(cells, width, z[token], counts[z[token]])
            counts[z[token]] = 0


@kernel
def summarise_table(table: np.ndarray, row_modalities: np.ndarray, histogram: np.ndarray) -> None:
    """Add the non-zero cells of a rows x topics table to the histogram."""
    width = table.shape[1]
    for row in range(len(table)):
        cells, counts = (
            at(histogram, row_modalities[row] * histogram.shape[1] * width * 2),
            at(table, row * width),
        )
        for topic in range(width):
            if counts[topic]:
                _record(cells, width, topic, counts[topic])


@inlined
def _record(cells: Any, width: int, topic: int, count: int) -> None:
    cell = 2 * (((float_bits(np.float32(max(count, 1))) >> _BIN_SHIFT) - _FIRST_BIN) * width + topic)
    cells[cell] += count > 0
    cells[cell + 1] += count
