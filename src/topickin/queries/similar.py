"""The query `similar`: from items to items, by four measures."""

from collections.abc import Iterator, Sequence
from typing import Literal, get_args

import numpy as np

from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best
from topickin.errors import UsageError
from topickin.lda.options import checked
from topickin.queries.answer import Answer, Lookup
from topickin.queries.item_vectors import neighbour_index, percent_rows
from topickin.queries.recommender import also_lists, also_scores
from topickin.queries.selection import Rank, Selection, select
from topickin.queries.view import View
from topickin.recommend.rules import NO_RULES, Rules

Measure = Literal["alike", "also", "dot", "l1"]

_MEASURES = get_args(Measure)
_SCORES_AT_ONCE, _PLACES_AT_ONCE = 2**21, 100_000


def similar(
    view: View, ids: Sequence[str] | None, n: int = 10, by: Measure = "alike", rules: Rules = NO_RULES
) -> Iterator[Answer]:
    """The nearest items to each of `ids`, or to every item if None, a piece at a time."""
    labels = view.corpus.item_ids
    n = min(checked("n", n), len(labels))
    if by not in _MEASURES:
        raise UsageError(f"`by` is one of {', '.join(_MEASURES)}, not {by!r}.")
    selection = select(view, rules)
    rank = _ranking(view, by, selection)
    items = np.arange(len(labels)) if ids is None else view.find_items(ids)
    places = max(n, 100, 0 if selection.candidates is None else len(selection.candidates))
    scores_of_all = by in ("dot", "l1")  # the other measures hold only their candidates
    size = _SCORES_AT_ONCE // len(labels) if scores_of_all else _PLACES_AT_ONCE // places

    def answer(some: np.ndarray) -> Answer:
        return view.lists(Lookup(labels, some), selection.lists(rank, some, n, seeds=some))

    return view.in_pieces(answer, items, size)


def _ranking(view: View, by: Measure, selection: Selection) -> Rank:
    allowed, candidates = selection.allowed, selection.candidates
    if by == "alike":
        return lambda items, n: selection.filled(neighbour_index(view).of_items(items, n, allowed), n, items)
    if by != "also":
        return lambda items, n: selection.filled(_by_last_sample(view, items, n, by, allowed), n, items)
    view.require_users("cannot tell what an item's users also have")
    if candidates is None:
        return lambda items, n: also_lists(view, items, n, allowed)
    return lambda items, n: selection.best_candidates(
        lambda: also_scores(view, items, candidates), len(items), n
    )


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
