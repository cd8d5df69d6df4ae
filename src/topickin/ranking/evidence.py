"""Direct evidence from a log, in bounded memory: each item's partners, and a ridge model."""

import numpy as np
from scipy.linalg.lapack import spotrf, spotri
from threadpoolctl import threadpool_limits

from topickin.corpus.arrays import pieces, starts_of
from topickin.corpus.sparse_rows import SparseRows
from topickin.model.trained import Evidence
from topickin.parallel import run_all
from topickin.ranking.best import best
from topickin.ranking.scanning import count_partners

MOST_RIDGE_ITEMS = 4096

_MOST_PAIRS_KEPT = 20_000_000
_PARTNERS = (20, 200)
_LONGEST_HISTORY = 2_000  # a history costs its length squared
_LEAST_RIDGE_USERS = 2
_UNSEEN_USERS = 5  # added below a share, so that one user in common is no certainty


def gather_evidence(
    histories: SparseRows, penalty: float, threads: int, ridge_items: int = MOST_RIDGE_ITEMS
) -> Evidence:
    if histories.sizes.max(initial=0) > _LONGEST_HISTORY:
        strides = 1 + histories.sizes // _LONGEST_HISTORY
        histories = histories.keep(histories.ranks() % strides.repeat(histories.sizes) == 0)
    by_item = histories.transposed()
    items, users = len(by_item), by_item.sizes
    kept = min(int(np.clip(_MOST_PAIRS_KEPT // items, *_PARTNERS)), items)
    common = np.argsort(-users, kind="stable")[:ridge_items]
    common = np.sort(common[users[common] >= _LEAST_RIDGE_USERS])
    gram_lines = np.full(items, -1, np.int32)
    gram_lines[common] = np.arange(len(common))
    gram = np.zeros((len(common), len(common)), np.float32)

    def list_partners(rows: slice) -> tuple[SparseRows, np.ndarray]:
        shape = (rows.stop - rows.start, kept)
        partners, strengths = np.zeros(shape, np.uint32), np.zeros((2, *shape), np.float32)
        room = np.zeros((items, 2), np.float32), np.empty(items + 1, np.uint32), np.empty(kept, np.int64)
        count_partners(
            by_item.arrays, histories.arrays, rows.start, *room, partners, strengths, gram_lines, gram
        )
        found = strengths[1] > 0
        walk = SparseRows(starts_of(found.sum(axis=1)), partners[found], strengths[0][found], items)
        return walk, strengths[1][found]

    parts = run_all(list_partners, pieces(by_item.starts, 100_000, 10_000), threads)
    walk = SparseRows.stacked([walk for walk, _ in parts])
    share = walk.with_values(np.concatenate([counts for _, counts in parts])).scaled(
        1 / (users + _UNSEEN_USERS)
    )
    return Evidence(
        walk.scaled(1 / np.maximum(users, 1)), share.values, _ridge(gram, penalty, common, items, kept)
    )


def _ridge(gram: np.ndarray, penalty: float, common: np.ndarray, items: int, kept: int) -> SparseRows:
    """EASE (Steck, 2019), with each item's largest weights. The Gram matrix is inverted in place."""
    if not len(common):
        return SparseRows.empty(items, items)
    gram[np.diag_indices(len(gram))] += np.float32(max(penalty, 1e-4 * gram.max()))  # keeps float32 stable
    with threadpool_limits(1, "blas"):  # LAPACK's rounding follows its number of threads
        factor, _ = spotrf(gram.T, lower=True, clean=True, overwrite_a=True)
        upper = spotri(factor, lower=True, overwrite_c=True)[0].T
    parts = []
    for first in range(0, len(upper), 64):
        lines = np.arange(first, min(first + 64, len(upper)))
        weights = (upper[lines] + upper[:, first : first + 64].T) / -upper.diagonal()
        weights[lines - first, lines] = 0
        largest = best(np.abs(weights), kept)
        parts.append(largest.with_values(weights[largest.entry_rows(), largest.columns]))
    rows = SparseRows.stacked(parts)
    sizes = np.zeros(items, np.int64)
    sizes[common] = rows.sizes
    return SparseRows(starts_of(sizes), common[rows.columns].astype(np.uint32), rows.values, items)
