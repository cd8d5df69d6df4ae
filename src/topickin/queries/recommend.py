"""The query `recommend`: from users or histories to items."""

from collections.abc import Callable, Iterator

import numpy as np

from topickin.data.id_map import IdMap
from topickin.data.sparse_rows import SparseRows
from topickin.lda.options import checked
from topickin.queries.answer import Answer, Column, Lookup
from topickin.queries.histories import Histories
from topickin.queries.recommender import history_keys, reasons, user_lists, user_scores
from topickin.queries.selection import Selection, merged, select
from topickin.queries.view import View
from topickin.recommend.rules import NO_RULES, Rules

_PLACES_AT_ONCE = 200_000
_USERS_SAMPLED, _MOST_SHARED_PLACES = 2**20, 2**21
_REASONS = 3
_LEAST_REASON = 0.1  # of the strongest
_SOURCES = IdMap.of(["personal", "popular"])


def recommend_for(
    view: View,
    asked: Histories,
    n: int = 10,
    rules: Rules = NO_RULES,
    *,
    explain: bool = False,
    blend: bool = True,
    source: bool = False,
) -> Iterator[Answer]:
    """Items for each history, a piece at a time. `source` adds the column that tells who got `popular`."""
    n, selection = min(checked("n", n), len(view.corpus.item_ids)), select(view, rules)
    scored = 0 if selection.candidates is None else len(selection.candidates)
    size = max(1, _PLACES_AT_ONCE // max(n, scored, 100))

    def rank_each(rows: np.ndarray) -> SparseRows:
        return lists_for(view, asked, rows, n, selection, blend)

    rank = _sharing_lists(view, asked, rank_each, n, size) if len(asked) > size else rank_each

    def answer(rows: np.ndarray) -> Answer:
        ranked = rank(rows)
        table = view.lists(Lookup(asked.labels.labels, asked.labels.positions[rows]), ranked)
        if explain:
            table.columns |= _explanations(view, asked.take(rows), ranked, blend)
        if source:
            is_empty = asked.log.indptr[rows] == asked.log.indptr[rows + 1]
            table.columns["source"] = Lookup(_SOURCES, is_empty.astype(int).repeat(ranked.sizes))
        return table

    return view.in_pieces(answer, np.arange(len(asked)), size)


def lists_for(
    view: View, asked: Histories, rows: np.ndarray, n: int, selection: Selection, blend: bool = True
) -> SparseRows:
    """The lists of some rows of `asked`."""
    candidates, include_owned = selection.candidates, selection.rules.include_owned

    def rank(queries: np.ndarray, depth: int) -> SparseRows:
        some = asked if len(asked) == len(queries) == 1 else asked.take(queries)
        if candidates is None:
            return user_lists(view, some.log, depth, selection.allowed, blend, some.left_out, include_owned)
        return selection.best_candidates(
            lambda: user_scores(view, some.log, candidates, blend, some.left_out, include_owned),
            len(some),
            depth,
        )

    return selection.lists(rank, rows, n)


def _sharing_lists(
    view: View, asked: Histories, rank: Callable[[np.ndarray], SparseRows], n: int, size: int
) -> Callable[[np.ndarray], SparseRows]:
    """Most of a store's users have an item or two, so histories repeat: rank the commonest only once."""

    def keys_of(rows: np.ndarray) -> np.ndarray:
        some = asked.take(rows)
        keys = history_keys(view, some.log)
        return keys if some.left_out is None else np.where(some.left_out.sizes > 0, -1, keys)

    sample = np.arange(min(len(asked), _USERS_SAMPLED))
    keys, firsts, uses = np.unique(keys_of(sample), return_index=True, return_counts=True)
    common = np.flatnonzero((keys >= 0) & (uses > 1))
    common = np.sort(common[np.argsort(-uses[common], kind="stable")[: _MOST_SHARED_PLACES // n]])
    if not len(common):
        return rank
    keys, shared = keys[common], SparseRows.stacked(view.in_pieces(rank, firsts[common], size))

    def rank_the_rest(rows: np.ndarray) -> SparseRows:
        own = keys_of(rows)
        places = np.searchsorted(keys, own).clip(max=len(keys) - 1)
        is_shared = keys[places] == own
        return merged(is_shared, shared.take(places[is_shared]), rank(rows[~is_shared]))

    return rank_the_rest


def _explanations(view: View, asked: Histories, ranked: SparseRows, blend: bool) -> dict[str, Column]:
    """For each result: the topics and the user's own items that add most to its score, and a remark."""
    topics: list[str] = []
    because: list[str] = []
    remarks: list[str] = []
    for row in np.flatnonzero(ranked.sizes).tolist():
        history = asked.log.take(np.array([row]))
        found = reasons(view, history, ranked.row(row)[0], blend)
        topics += [", ".join(str(topic + 1) for topic in _strongest(terms)) for terms in found.topics]
        for terms in found.because:
            items = dict.fromkeys(history.items[_strongest(terms)].tolist())
            because.append("; ".join(view.titles(np.array(list(items), int))))
        for notes in found.notes:
            remarks.append("; ".join(text.format(*view.titles(np.array([item]))) for text, item in notes))
    return {"topics": topics, "because": because, "reason": remarks}


def _strongest(terms: np.ndarray) -> np.ndarray:
    top = np.argsort(-terms, kind="stable")[:_REASONS]
    return top[terms[top] >= _LEAST_REASON * terms.max(initial=0)]
