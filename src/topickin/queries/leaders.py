"""The largest few entries of each column or row of a table, without sorting all of it."""

import numpy as np

from topickin.corpus.sparse_rows import SparseRows
from topickin.ranking.best import best_entries

_GROUPS_PER_LEADER = 4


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
