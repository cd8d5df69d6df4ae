"""Topics' shares in groups of documents, with confidence intervals."""

from typing import NamedTuple

import numpy as np

from topickin.data.sparse_rows import SparseRows

_Z = 1.959964  # for 95%
_PRIOR_DOCUMENTS = 4


class Shares(NamedTuple):
    """Each field is groups x topics."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


def group_shares(counts: SparseRows, sizes: np.ndarray, groups: np.ndarray) -> Shares:
    """Each topic's share of each group, with a 95% interval that treats the documents as a sample.

    `counts` is documents x topics, `sizes` each document's total, and `groups` its group. No group is empty.

    The interval is Wilson's, on as many independent draws as the spread between the group's documents is
    worth. A small group says little about its spread, so that is shrunk towards that of all groups.
    """
    mean, dispersion, draws = _moments(counts, sizes, groups)
    evidence, pooled = _evidence(mean, draws), _pooled_dispersion(counts, sizes, groups)
    dispersion = (evidence * dispersion + _PRIOR_DOCUMENTS * pooled) / (evidence + _PRIOR_DOCUMENTS)
    z2 = _Z**2 * dispersion / draws
    centre, half = mean + z2 / 2, np.sqrt(z2 * mean * (1 - mean) + z2**2 / 4)
    return Shares(
        mean, np.clip((centre - half) / (1 + z2), 0, mean), np.clip((centre + half) / (1 + z2), mean, 1)
    )


def _pooled_dispersion(counts: SparseRows, sizes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each topic's dispersion within groups.

    A lone document has none, so it joins the next group: one year's speech is set beside the next year's.
    """
    documents = np.bincount(groups)
    pools = np.unique((documents.cumsum() - documents) // 2, return_inverse=True)[1]
    mean, dispersion, draws = _moments(counts, sizes, pools[groups])
    overall = _moments(counts, sizes, np.zeros_like(groups))[1] if pools[-1] > 0 else 1.0
    evidence = _evidence(mean, draws)
    return ((evidence * dispersion).sum(axis=0) + overall) / (evidence.sum(axis=0) + 1)


def _evidence(mean: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """How many documents a group's dispersion is worth. A topic that is all but absent shows little of it."""
    return (draws - 1) * 4 * mean * (1 - mean)


def _moments(counts: SparseRows, sizes: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, ...]:
    """The mean shares, their dispersions, and each group's effective number of documents.

    A dispersion is the variance of the documents' shares over its upper bound, `mean * (1 - mean)`.
    """
    shape, values = (int(groups.max()) + 1, counts.width), counts.values.astype(float)
    cells = groups.astype(np.int64).repeat(counts.sizes) * counts.width + counts.columns

    def by_cell(weights: np.ndarray) -> np.ndarray:
        return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)

    totals, squares, cubes = (np.bincount(groups, sizes**power)[:, None] for power in (1, 2, 3))
    mean = np.minimum(by_cell(values) / totals, 1)
    residuals = (
        by_cell(values**2) - 2 * mean * by_cell(values * sizes.repeat(counts.sizes)) + mean**2 * squares
    )
    # Bessel's correction for unequal sizes: a large document draws the mean towards itself.
    variance = residuals / np.maximum(squares - 2 * cubes / totals + (squares / totals) ** 2, 1e-9 * squares)
    return (
        mean,
        np.clip(variance / np.maximum(mean * (1 - mean), 1e-30), 0, 1),
        np.maximum(totals**2 / squares, 1),
    )
