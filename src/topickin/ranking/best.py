"""The best few of many scores, for a batch of queries at once."""

import numpy as np

from topickin.corpus.arrays import starts_of
from topickin.corpus.sparse_rows import SparseRows

_GROUPS_PER_RESULT = 8
_LEAST_SCORE = np.finfo(np.float32).tiny


def best(scores: np.ndarray, n: int) -> SparseRows:
    """Each row's `n` highest float32 scores above 0, in falling order. Ties go to the lower column."""
    rows, width = scores.shape
    groups = max(_GROUPS_PER_RESULT * n, 128)
    if width >= 2 * groups:
        # The n-th best of some groups' maxima is a floor that few scores reach, and it costs one pass.
        maxima = scores[:, : width - width % groups].reshape(rows, width // groups, groups).max(axis=1)
    else:
        maxima = scores
    floor = np.partition(maxima, -n, axis=1)[:, -n, None] if n <= maxima.shape[1] else 0
    cells = np.flatnonzero(scores >= np.maximum(floor, _LEAST_SCORE))
    starts = np.searchsorted(cells, np.arange(rows + 1) * width)
    return best_entries(
        SparseRows(starts, (cells % width).astype(np.uint32), scores.ravel()[cells], width), n
    )


def best_entries(rows: SparseRows, n: int) -> SparseRows:
    """`best` for sparse rows of positive values. Ties keep their order."""
    falling = ~rows.values.view(np.uint32)
    if len(rows) == 1:
        order = falling.argsort(kind="stable")[:n]
    else:
        order = (rows.entry_rows().astype(np.int64) << 32 | falling).argsort(kind="stable")[rows.ranks() <= n]
    return SparseRows(
        starts_of(np.minimum(rows.sizes, n)), rows.columns[order], rows.values[order], rows.width
    )
