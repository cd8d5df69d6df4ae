"""Item to items, by four measures."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, get_args

import numpy as np

from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best
from topickin.errors import UsageError
from topickin.lda.options import checked
from topickin.queries.answer import Answer, Lookup
from topickin.queries.item_vectors import neighbour_index, percent_rows
from topickin.queries.recommender import also_lists
from topickin.queries.view import View, allowed_items

Measure = Literal["alike", "also", "dot", "l1"]

_MEASURES = get_args(Measure)
_SCORES_AT_ONCE, _PLACES_AT_ONCE = 2**21, 100_000


def similar(
    view: View, ids: Sequence[str] | None, n: int = 10, by: Measure = "alike", where: str | None = None
) -> Iterator[Answer]:
    """The nearest items to each of `ids`, or to every item if None, a piece at a time."""
    n, labels = checked("n", n), view.corpus.item_ids
    if by not in _MEASURES:
        raise UsageError(f"`by` is one of {', '.join(_MEASURES)}, not {by!r}.")
    rank = _ranking(view, by, min(n, len(labels)), allowed_items(view, where))
    items = np.arange(len(labels)) if ids is None else view.find_items(ids)
    scores_of_all = by in ("dot", "l1")  # the other measures hold only their candidates
    places = max(min(n, len(labels)), 100)
    size = _SCORES_AT_ONCE // len(labels) if scores_of_all else _PLACES_AT_ONCE // places
    return view.in_pieces(lambda some: view.lists(Lookup(labels, some), rank(some)), items, size)


def _ranking(
    view: View, by: Measure, n: int, allowed: np.ndarray | None
) -> Callable[[np.ndarray], SparseRows]:
    if by == "alike":
        return lambda items: neighbour_index(view).of_items(items, n, allowed)
    if by == "also":
        view.require_users("cannot tell what an item's users also have")
        width = len(view.corpus.item_ids)
        return lambda items: also_lists(view, SparseRows.singles(items, width), n, allowed)
    return lambda items: _by_last_sample(view, items, n, by, allowed)


def _by_last_sample(
    view: View, items: np.ndarray, n: int, by: Measure, allowed: np.ndarray | None
) -> SparseRows:
    """`dot` and `l1`: plain LDA's measures, on the last sample's topic shares in percent."""
    rows, by_topic = percent_rows(view)
    sums = np.zeros((len(items), len(rows)))
    for query, item in enumerate(items.tolist()):
        topics, own = rows.row(item)
        others = by_topic.take(topics)
        combine = np.multiply if by == "dot" else np.minimum
        sums[query] = np.bincount(
            others.columns, combine(own.repeat(others.sizes), others.values, dtype=float), len(rows)
        )
    # Both rows sum to 100, so the sum of 100 - |a - b| is 100 K - 200 + 2 * the sum of min(a, b).
    scores = sums.astype(np.float32) + np.float32(1e-30)  # an item that shares no topic still has a rank
    scores *= (rows.sizes > 0) if allowed is None else (rows.sizes > 0) & allowed
    scores[rows.sizes[items] == 0] = 0
    scores[np.arange(len(items)), items] = 0
    ranked = best(scores, n)
    exact = ranked.values.astype(float)
    exact = exact if by == "dot" else 100 * rows.width - 200 + 2 * exact
    return SparseRows(ranked.indptr, ranked.columns, exact.round(3), ranked.width)
