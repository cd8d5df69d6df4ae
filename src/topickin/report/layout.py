"""Place topics on a plane: alike ones close together, and no disc over another."""

import numpy as np

from topickin.data.sparse_rows import SparseRows

_FILLED = 0.3  # of the unit square
_LEAST_RADIUS, _MOST_RADIUS, _GAP = 0.009, 0.2, 0.006
_LEAST_AFFINITY = 0.003
_ROUNDS = 150


def discs(topic_words: SparseRows, shares: np.ndarray) -> np.ndarray:
    """Topics x (x, y, radius) in the unit square. Areas follow the shares."""
    radii = np.sqrt(_FILLED / np.pi * shares / shares.sum()).clip(_LEAST_RADIUS, _MOST_RADIUS)
    points = _scaled(_distances(topic_words))
    points -= (points.max(axis=0) + points.min(axis=0)) / 2
    reach = 0.49 - radii[:, None]
    points *= reach / np.maximum(np.abs(points).max(axis=0), 0.05)
    for _ in range(_ROUNDS):
        directions, lengths = _between(points)
        overlaps = np.maximum(radii[:, None] + radii + _GAP - lengths, 0)
        points = (points + 0.5 * (directions * overlaps[..., None]).sum(axis=1)).clip(-reach, reach)
    return np.column_stack([points + 0.5, radii])


def _distances(topic_words: SparseRows) -> np.ndarray:
    """Bhattacharyya distances: most topics barely overlap, and the logarithm still tells those apart."""
    roots = topic_words.with_values(np.sqrt(topic_words.values)).unit_rows().to_scipy()
    return -np.log((roots @ roots.T).toarray().clip(_LEAST_AFFINITY, 1))


def _scaled(distances: np.ndarray) -> np.ndarray:
    """Metric scaling by stress majorisation, from the classical solution."""
    count = len(distances)
    centring = np.eye(count) - 1 / count
    values, vectors = np.linalg.eigh(-0.5 * centring @ distances**2 @ centring)
    points = np.random.default_rng(0).normal(0, 1e-3, (count, 2))  # equal topics must be able to part
    points[:, :count] += (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1][:, :2]
    for _ in range(_ROUNDS):
        points = (_between(points)[0] * (distances[..., None] + 1e-3)).mean(axis=1)
    return points


def _between(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The direction and the length of the line to each point from each other."""
    offsets = points[:, None] - points
    lengths = np.hypot(offsets[..., 0], offsets[..., 1])
    return offsets / np.maximum(lengths, 1e-12)[..., None], lengths
