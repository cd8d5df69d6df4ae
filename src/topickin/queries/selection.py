"""`Rules` applied to a model's items. Every kind of list goes through `Selection.lists`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from topickin.data.arrays import count_ids, starts_of
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best
from topickin.errors import UnknownIdError
from topickin.notes import counted, note
from topickin.queries.item_facts import item_groups, matching_items
from topickin.queries.item_vectors import neighbour_index
from topickin.queries.view import View, derived
from topickin.recommend.rules import Rules, parse_caps

Rank = Callable[[np.ndarray, int], SparseRows]
"""From some queries and a length to their best allowed items. A longer list starts with the shorter one."""

_PLACES_AT_ONCE = 2**21
_DEEPENING = 4


class Selection:
    """The rules of one call, with ids and columns turned into arrays over the items."""

    def __init__(self, view: View, rules: Rules) -> None:
        self._items, self.rules = view.trained.item_sample, rules  # not the view, which caches this
        self._profiles = _unit_profiles(view) if rules.diversity else SparseRows.empty(0, 0)
        allowed = None if rules.where is None else matching_items(view, rules.where)
        if rules.candidates is not None:
            named = _named_items(view, rules.candidates, "candidates")
            if rules.candidates and not named.any():
                raise UnknownIdError(
                    f"The model has no item of `candidates`, such as {rules.candidates[0]!r}."
                )
            allowed = named if allowed is None else allowed & named
        if rules.exclude:
            others = ~_named_items(view, rules.exclude, "exclude")
            allowed = others if allowed is None else allowed & others
        self.allowed: np.ndarray | None = allowed
        """The mask of the items that a list may hold. None stands for all."""
        self._caps = [(item_groups(view, column), most) for column, most in parse_caps(rules.max_per or ())]

    def lists(self, rank: Rank, queries: np.ndarray, n: int, seeds: np.ndarray | None = None) -> SparseRows:
        """The lists of `queries`. `seeds` has an item for each, whose near repeats `diversity` avoids too."""
        if not (self._caps or self.rules.diversity):
            return rank(queries, n)
        from topickin.recommend.variety import WINDOW, varied

        n = min(n, self._longest)

        def picked(rows: np.ndarray, depth: int) -> SparseRows:
            if len(rows) > 1 and len(rows) * depth > _PLACES_AT_ONCE:
                return SparseRows.stacked(picked(half, depth) for half in np.array_split(rows, 2))
            ranked, own = rank(queries[rows], depth), None if seeds is None else seeds[rows]
            lists = varied(ranked, n, *self._groups, self._profiles, self.rules.diversity, own)
            is_short = (lists.sizes < n) & (ranked.sizes == depth)
            if not is_short.any():
                return lists
            return merged(
                is_short, picked(rows[is_short], depth * _DEEPENING), lists.take(np.flatnonzero(~is_short))
            )

        return picked(np.arange(len(queries)), WINDOW * max(1, -(-n // WINDOW)))

    def best_candidates(self, score: Callable[[], np.ndarray], queries: int, n: int) -> SparseRows:
        """Lists from a function that gives queries x `candidates`."""
        assert self.candidates is not None
        width = len(self._items)
        if not (queries and len(self.candidates)):
            return SparseRows.empty(queries, width)
        ranked = best(score(), n)
        return SparseRows(ranked.indptr, self.candidates[ranked.columns], ranked.values, width)

    def filled(self, ranked: SparseRows, n: int, seeds: np.ndarray | None = None) -> SparseRows:
        """Under a rule, lists that ran out of scored items go on with the other allowed ones, at score 0.

        `seeds` has an item for each list to leave out. Empty documents take part only with `candidates`.
        """
        if self.allowed is None and not self._caps:
            return ranked
        is_short = ranked.sizes < n
        if seeds is not None and self.candidates is None:
            is_short &= self._has_topics[seeds]
        if not is_short.any():
            return ranked
        longer = []
        for row in np.flatnonzero(is_short).tolist():
            items, scores = ranked.row(row)
            spare = self._spare[: n + 1]
            spare = spare[~np.isin(spare, items if seeds is None else np.r_[items, seeds[row]])]
            items = np.r_[items, spare][:n]
            scores = np.pad(scores, (0, len(items) - len(scores)))
            longer.append(SparseRows(starts_of(np.array([len(items)])), items, scores, ranked.width))
        return merged(is_short, SparseRows.stacked(longer), ranked.take(np.flatnonzero(~is_short)))

    @cached_property
    def candidates(self) -> np.ndarray | None:
        """The positions of the allowed items, where the caller has named candidates."""
        if self.rules.candidates is None or self.allowed is None:
            return None
        return np.flatnonzero(self.allowed).astype(np.uint32)

    @cached_property
    def _spare(self) -> np.ndarray:
        if self.candidates is not None:
            return self.candidates
        spare = self._has_topics if self.allowed is None else self._has_topics & self.allowed
        return np.flatnonzero(spare).astype(np.uint32)

    @cached_property
    def _has_topics(self) -> np.ndarray:
        return self._items.sizes > 0

    @cached_property
    def _groups(self) -> tuple[np.ndarray, np.ndarray]:
        """Items x rules, and the cap of each group. Items with no value share group 0, which has no cap."""
        items = len(self._items)
        groups, caps = np.zeros((items, len(self._caps)), np.int64), [items]
        for rule, (values, most) in enumerate(self._caps):
            groups[:, rule] = np.where(values < 0, 0, values + len(caps))
            caps += [most] * (int(values.max()) + 1)
        return groups, np.array(caps, np.int64)

    @cached_property
    def _longest(self) -> int:
        """No list can be longer under the caps, so none is searched further once it has this length."""
        groups, caps = self._groups
        groups = groups if self.allowed is None else groups[self.allowed]
        return min(
            [len(groups), *(int(np.minimum(count_ids(rule, len(caps)), caps).sum()) for rule in groups.T)]
        )


def select(view: View, rules: Rules) -> Selection:
    """Rules that name ids seldom come twice, so only the others are cached."""
    return Selection(view, rules) if rules.exclude or rules.candidates else _cached(view, rules)


def merged(mask: np.ndarray, chosen: SparseRows, others: SparseRows) -> SparseRows:
    """The rows of `chosen` where `mask` is true, and those of `others` elsewhere."""
    return SparseRows.stacked([others, chosen]).take(np.argsort(np.argsort(mask, kind="stable")))


@derived(16)
def _cached(view: View, rules: Rules) -> Selection:
    return Selection(view, rules)


@derived()
def _unit_profiles(view: View) -> SparseRows:
    return neighbour_index(view).profiles.unit_rows()


def _named_items(view: View, ids: Sequence[str], option: str) -> np.ndarray:
    """The mask of these items. A shop's lists often name items that the model lacks, so that is no error."""
    positions, named = view.corpus.item_ids.positions(ids), np.zeros(len(view.corpus.item_ids), bool)
    named[positions[positions >= 0]] = True
    if len(unknown := np.flatnonzero(positions < 0)):
        examples = ", ".join(repr(ids[at]) for at in unknown[:5])
        note(f"Skipped {counted(len(unknown), 'unknown item')} of `{option}`: {examples}.")
    return named
