"""Themes: a few broad subjects, found by clustering the topics in their diffusion map."""

from collections.abc import Iterator, Sequence

import numpy as np

from topickin.lda.posterior import Estimate, topic_shares
from topickin.parallel import one_blas_thread
from topickin.topics.embedding import embed_topics

FEWEST_THEMES, MOST_THEMES = 8, 20
_MOST_CLUSTERED = 256  # smaller topics only join the nearest theme
_STEPS, _REFINEMENTS = 1.5, 5


def fit_themes(chains: Sequence[Estimate], known: np.ndarray | None = None) -> np.ndarray:
    """The theme of each topic of the first chain, as int32. New themes are numbered from the largest down.

    `known` holds themes that stay, for the first topics. A topic past its end, or with -1 in it, joins the
    nearest of those themes.
    """
    topics = len(chains[0].priors.alpha)
    themes = np.full(topics, -1, np.int32)
    if known is not None:
        themes[: len(known)] = known
    placed = themes >= 0
    if placed.all():
        return themes
    points = _unit_rows(embed_topics(chains, _STEPS)[0].astype(float))
    shares = topic_shares(chains[0]) + 1e-9
    with one_blas_thread():
        if placed.any():
            themes[~placed] = _nearest_theme(points[~placed], points[placed], shares[placed], themes[placed])
            return themes
        themes = _cluster(points, shares)
    by_size = np.argsort(-np.bincount(themes, shares), kind="stable")
    return by_size.argsort()[themes].astype(np.int32)


def _cluster(points: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Cut Ward's tree where the silhouette is best, after k-means has refined each cut."""
    if len(points) <= 3:
        return np.arange(len(points))
    fewest, most = int(np.clip(len(points) // 2, 2, FEWEST_THEMES)), min(2 * len(points) // 3, MOST_THEMES)
    largest = np.argsort(-shares, kind="stable")[:_MOST_CLUSTERED]
    core, weights = points[largest], shares[largest]
    cuts = [_refined(core, weights, cut) for cut in _ward_cuts(core, weights, fewest, most)]
    # Rounded, so that a last digit does not choose differently on another machine.
    best = max(reversed(cuts), key=lambda cut: round(_silhouette(core, weights, cut), 4))
    themes = _nearest_theme(points, core, weights, best)
    themes[largest] = best
    return themes


def _ward_cuts(points: np.ndarray, weights: np.ndarray, fewest: int, most: int) -> Iterator[np.ndarray]:
    """Each point's cluster, for `most` down to `fewest` clusters. SciPy's linkage takes no weights."""
    centres, weights, clusters = points.copy(), weights.copy(), np.arange(len(points))

    def merge_costs(cluster: int) -> np.ndarray:
        distances = ((centres - centres[cluster]) ** 2).sum(axis=1)
        others = (clusters == np.arange(len(points))) & (clusters != cluster)
        return np.where(others, distances / (1 / weights + 1 / weights[cluster]), np.inf)

    costs = np.array([merge_costs(cluster) for cluster in range(len(points))])
    for left in range(len(points) - 1, fewest - 1, -1):
        kept, gone = divmod(int(costs.argmin()), len(points))
        centres[kept] = np.average(centres[[kept, gone]], axis=0, weights=weights[[kept, gone]])
        weights[kept] += weights[gone]
        clusters[clusters == gone] = kept
        costs[gone] = costs[:, gone] = np.inf
        costs[kept] = costs[:, kept] = merge_costs(kept)
        if left <= most:
            yield np.unique(clusters, return_inverse=True)[1]


def _refined(points: np.ndarray, weights: np.ndarray, themes: np.ndarray) -> np.ndarray:
    """Some steps of spherical k-means, as long as no theme is left empty."""
    for _ in range(_REFINEMENTS):
        moved = _nearest_theme(points, points, weights, themes)
        if len(np.unique(moved)) <= themes.max():
            break
        themes = moved
    return themes


def _nearest_theme(
    queries: np.ndarray, points: np.ndarray, weights: np.ndarray, themes: np.ndarray
) -> np.ndarray:
    """For each query, the theme whose centre has the highest cosine."""
    used = np.unique(themes)
    centres = _unit_rows(((themes == used[:, None]) * weights) @ points)
    return used[(queries @ centres.T).argmax(axis=1)]


def _silhouette(points: np.ndarray, weights: np.ndarray, themes: np.ndarray) -> float:
    """The weighted mean silhouette under cosine distance. A topic that is alone in its theme scores 0."""
    rows, members = (
        np.arange(len(points)),
        (themes[:, None] == np.arange(themes.max() + 1)) * weights[:, None],
    )
    others = 1 - np.eye(len(points))
    masses = others @ members
    distances = (others * (1 - points @ points.T)) @ members / np.maximum(masses, 1e-30)
    own = distances[rows, themes]
    distances[rows, themes] = np.inf
    rival = distances.min(axis=1)
    scores = (rival - own) / np.maximum(np.maximum(rival, own), 1e-30)
    return float(np.average(np.where(masses[rows, themes] > 0, scores, 0), weights=weights))


def _unit_rows(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
