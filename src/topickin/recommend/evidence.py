"""Direct evidence from a log, in bounded memory: each item's partners, and a ridge model."""

import numpy as np

from topickin.data.arrays import pieces, starts_of
from topickin.data.building import group_by_document
from topickin.data.sparse_rows import SparseRows
from topickin.parallel import release_memory, run_all
from topickin.recommend.ease import Gram, ridge_weights
from topickin.recommend.fitted import Evidence
from topickin.recommend.scanning import count_partners

MOST_RIDGE_ITEMS = 4096

Pairs = tuple[np.ndarray, np.ndarray]
"""The starts and columns of sparse rows."""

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
    items, by_user = histories.width, (histories.indptr, histories.columns)
    owners = histories.entry_rows()
    del histories  # what is held here, with the Gram matrix, is the peak of training a log
    starts, order = group_by_document(by_user[1], items)
    by_item, users = (starts, owners[order]), np.diff(starts)
    del owners, order
    release_memory()
    kept = min(int(np.clip(_MOST_PAIRS_KEPT // items, *_PARTNERS)), items)
    common = np.argsort(-users, kind="stable")[:ridge_items]
    common = np.sort(common[users[common] >= _LEAST_RIDGE_USERS])
    gram, gram_lines = Gram(len(common)), np.full(items, -1, np.int32)
    gram_lines[common] = np.arange(len(common))
    walks, counts = zip(*_list_partners(by_item, by_user, kept, gram_lines, gram, threads), strict=True)
    del by_item, by_user
    release_memory()
    weights, sizes = ridge_weights(gram, penalty, kept), np.zeros(items, np.int64)
    del gram
    walk, together = SparseRows.stacked(walks), np.concatenate(counts)
    sizes[common] = weights.sizes
    return Evidence(
        walk.scaled(1 / np.maximum(users, 1)),
        walk.with_values(together).scaled(1 / (users + _UNSEEN_USERS)).values,
        SparseRows(starts_of(sizes), common.astype(np.uint32)[weights.columns], weights.values, items),
    )


def _list_partners(
    by_item: Pairs, by_user: Pairs, kept: int, gram_lines: np.ndarray, gram: Gram, threads: int
) -> list[tuple[SparseRows, np.ndarray]]:
    """In pieces: each item's walk to its partners, and how many users they share. Fills the Gram matrix."""
    items, cells = len(gram_lines), (gram.firsts, gram.strides, gram.cells)

    def list_some(rows: slice) -> tuple[SparseRows, np.ndarray]:
        shape = (rows.stop - rows.start, kept)
        partners, strengths = np.zeros(shape, np.uint32), np.zeros((2, *shape), np.float32)
        room = np.zeros((items, 2), np.float32), np.empty(items + 1, np.uint32), np.empty(kept, np.int64)
        count_partners(by_item, by_user, rows.start, *room, partners, strengths, gram_lines, cells)
        found = strengths[1] > 0
        walk = SparseRows(starts_of(found.sum(axis=1)), partners[found], strengths[0][found], items)
        return walk, strengths[1][found]

    return run_all(list_some, pieces(by_item[0], 100_000, 500), threads)
