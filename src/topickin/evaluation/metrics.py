"""Scores of ranked lists, and 95% confidence intervals that treat the queries as a sample."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtrit

from topickin.data.arrays import count_ids
from topickin.data.sparse_rows import SparseRows

TOP = 10
"""The length of a list."""


class Measured(NamedTuple):
    value: float
    low: float
    high: float
    better: Literal["higher", "lower"]
    cases: int
    """The queries, documents or topics behind the value."""


def ndcg(lists: SparseRows, hidden: SparseRows) -> np.ndarray:
    """For each query: hits discounted by rank, over what a perfect list would get."""
    discounts = 1 / np.log2(np.arange(TOP) + 2)
    gains = lists.with_values(held_by(lists, hidden) * discounts[lists.ranks() - 1]).row_sums()
    return gains / discounts.cumsum()[np.minimum(hidden.sizes, TOP) - 1]


def recall(lists: SparseRows, hidden: SparseRows) -> np.ndarray:
    """For each query: the share of its hidden items that are listed."""
    return lists.with_values(held_by(lists, hidden)).row_sums() / hidden.sizes


def jaccard(first: SparseRows, second: SparseRows) -> np.ndarray:
    """For each pair of rows: the columns that both have, over those that either has."""
    both = first.with_values(held_by(first, second)).row_sums()
    return both / np.maximum(first.sizes + second.sizes - both, 1)


def held_by(rows: SparseRows, others: SparseRows) -> np.ndarray:
    """For each entry of `rows`: whether the same row of `others` has its column."""
    own, theirs = (each.keys() for each in (rows, others))
    return np.isin(own, theirs)


def mean(
    totals: np.ndarray, sizes: np.ndarray | None = None, within: tuple[float, float] = (0.0, 1.0)
) -> Measured:
    """The mean of `totals`, or with `sizes` the ratio of the two sums."""
    sizes = np.ones(len(totals)) if sizes is None else sizes
    size = max(sizes.sum(), 1)
    value = totals.sum() / size
    return _with_interval(value, (totals - value * sizes) / size, within)


def distinct_share(lists: SparseRows, possible: int) -> Measured:
    """The distinct columns of all lists, over `possible`. The interval is the jackknife's."""
    uses, possible = count_ids(lists.columns, lists.width), max(possible, 1)
    alone = lists.with_values(uses[lists.columns] == 1).row_sums()
    return _with_interval(np.count_nonzero(uses) / possible, (alone - alone.mean()) / possible, (0.0, 1.0))


def _with_interval(value: float, influences: np.ndarray, within: tuple[float, float]) -> Measured:
    """`influences` say how far each case moves the value."""
    cases = len(influences)
    freedom = max(cases - 1, 1)
    margin = stdtrit(freedom, 0.975) * np.sqrt(np.square(influences).sum() * cases / freedom)
    middle, low, high = np.clip([value, value - margin, value + margin], *within).tolist()
    return Measured(middle, low, high, "higher", cases)
