"""The k largest values of each row or column of a table, without sorting all of it."""

import numpy as np

from topickin.data.arrays import starts_of
from topickin.data.sparse_rows import SparseRows

_GROUPS_PER_LEADER = 4

_GROUPS_PER_RESULT = 8
LEAST_SCORE = np.finfo(np.float32).tiny


def best(scores: np.ndarray, n: int) -> SparseRows:
    """Each row's `n` highest float32 scores above 0, in falling order. Ties go to the lower column."""
    rows, width = scores.shape
    groups = max(_GROUPS_PER_RESULT * n, 256)
    if width >= 2 * groups:
        # The n-th best of some groups' maxima is a floor that few scores reach, and it costs one pass.
        maxima = scores[:, : width - width % groups].reshape(rows, width // groups, groups).max(axis=1)
    else:
        maxima = scores
    floor = np.partition(maxima, -n, axis=1)[:, -n, None] if n <= maxima.shape[1] else 0
    cells = np.flatnonzero(scores >= np.maximum(floor, LEAST_SCORE))
    if rows == 1:
        cells = cells[(-scores[0, cells]).argsort(kind="stable")[:n]]
        return SparseRows(np.array([0, len(cells)]), cells.astype(np.uint32), scores[0, cells], width)
    starts = np.searchsorted(cells, np.arange(rows + 1) * width)
    return best_entries(
        SparseRows(starts, (cells % width).astype(np.uint32), scores.ravel()[cells], width), n
    )


def best_places(items: np.ndarray, scores: np.ndarray, n: int, width: int) -> SparseRows:
    """`best` for shortlists: `items` and their `scores` are queries x places, in any order."""
    order = np.argsort((~scores.view(np.uint32)).astype(np.uint64) << np.uint64(32) | items, axis=1)[:, :n]
    items, scores = np.take_along_axis(items, order, axis=1), np.take_along_axis(scores, order, axis=1)
    filled = scores > 0
    return SparseRows(starts_of(filled.sum(axis=1)), items[filled], scores[filled], width)


def best_entries(rows: SparseRows, n: int) -> SparseRows:
    """`best` for sparse rows of positive values. Ties keep their order."""
    order = (rows.entry_rows().astype(np.int64) << 32 | ~rows.values.view(np.uint32)).argsort(kind="stable")
    order = order[rows.ranks() <= n]
    return SparseRows(
        starts_of(np.minimum(rows.sizes, n)), rows.columns[order], rows.values[order], rows.width
    )


def column_leaders(table: SparseRows, n: int) -> SparseRows:
    """Columns x rows: each column's `n` highest values, in falling order. Ties go to the lower row."""
    groups = 1 << (_GROUPS_PER_LEADER * n).bit_length()
    if groups * table.width < len(table.values):
        # The n-th best of some groups' maxima is a floor that few values reach.
        maxima, columns = np.zeros(table.width * groups, np.float32), table.columns.astype(np.intp)
        np.maximum.at(maxima, columns * groups + (table.entry_rows() & (groups - 1)), table.values)
        floors = np.partition(maxima.reshape(-1, groups), -n, axis=1)[:, -n]
        table = table.keep(table.values >= floors[columns])
    return best_entries(table.transposed(), n)


def row_shares(counts: SparseRows) -> SparseRows:
    return counts.scaled(1 / np.maximum(counts.row_sums(), 1e-30))


def main_shares(shares: SparseRows, most: int, least_share: float) -> SparseRows:
    """Each row's largest share, and after it those that reach `least_share`, up to `most` in all."""
    main = best_entries(shares, most)
    return main.keep((main.values >= least_share) | (main.ranks() == 1))
