"""Whom `recommend` answers for: the model's users, visits in progress, or the users of another log."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from topickin.data.arrays import starts_of
from topickin.data.corpus import Corpus, Modality
from topickin.data.id_map import IdCount, IdMap
from topickin.data.ignored import Cancellations, is_cancelled
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.errors import UsageError
from topickin.notes import counted, note
from topickin.queries.answer import Lookup
from topickin.queries.recommender import user_log
from topickin.queries.view import View, derived, unknown_ids


class Visit(NamedTuple):
    """Items that someone has just taken, oldest first."""

    items: Sequence[str]
    weights: Sequence[float] | None = None
    """One for each item. At 0 the item is only kept out of the list; below 0 it also cancels earlier rows."""
    user: str | None = None
    """A user of the model, whose stored items come before these."""


@dataclass(frozen=True, eq=False)
class Histories:
    """A batch of queries, with items numbered as in the model."""

    labels: Lookup
    """What the column `query` shows for each."""
    log: Interactions
    """Weighted as in training. A query with no rows gets what is popular."""
    left_out: SparseRows | None = None
    """Queries x items: what each has without liking it."""

    def __len__(self) -> int:
        return len(self.log)

    def take(self, rows: np.ndarray) -> Histories:
        labels = Lookup(self.labels.labels, self.labels.positions[rows])
        return Histories(labels, self.log.take(rows), self.left_out and self.left_out.take(rows))


def of_users(view: View, users: IdMap | Sequence[str] | None, fallback: bool = False) -> Histories:
    """The stored histories of some users, or of all. With `fallback`, an unknown user's is empty."""
    if users is None:
        return _whole_log(view, view.corpus, view.user_ids, user_log(view), fallback)
    if fallback and view.trained.is_public:
        nothing = SparseRows.empty(len(users), len(view.corpus.item_ids))
        return Histories(_labels(users), Interactions.from_matrix(nothing))
    rows, log = view.user_ids.positions(users), user_log(view)
    left_out, known = _ignored_by(view, view.corpus, users), rows >= 0
    if known.all():
        return Histories(Lookup(view.user_ids, rows), log.take(rows), left_out)
    unknown = ~known if left_out is None else ~known & (left_out.sizes == 0)
    if unknown.any() and not fallback:
        raise unknown_ids("user", users, unknown)
    log, sizes = log.take(rows[known]), np.zeros(len(rows), np.int64)
    sizes[known] = log.sizes
    return Histories(_labels(users), replace(log, indptr=starts_of(sizes)), left_out)


def of_visits(view: View, visits: Sequence[Visit], fallback: bool = False) -> Histories:
    """Unknown items are skipped. A visit with nothing known is an error, unless `fallback`."""
    view.require_users("cannot recommend from a history")
    ids = [item for visit in visits for item in visit.items]
    positions = view.corpus.item_ids.positions(ids)
    ends = starts_of(np.array([len(visit.items) for visit in visits], int))
    rows = [
        _rows_of_visit(view, visit, positions[start:end], fallback)
        for visit, start, end in zip(visits, ends[:-1], ends[1:], strict=True)
    ]
    _note_skipped([item for item, position in zip(ids, positions, strict=True) if position < 0])
    items, values, left_out = (np.concatenate(parts) for parts in zip(*rows, strict=True))
    starts, left_starts = (starts_of(np.array([len(row[part]) for row in rows])) for part in (0, 2))
    width = len(view.corpus.item_ids)
    return Histories(
        _labels([",".join(visit.items) if visit.user is None else visit.user for visit in visits]),
        weighted(view, Interactions(starts, items, width, values)),
        SparseRows.summed(left_starts, left_out, None, width) if len(left_out) else None,
    )


def of_log(view: View, corpus: Corpus, fallback: bool = False) -> Histories:
    """Each user of another log. One with no known item is skipped, unless `fallback`."""
    view.require_users("cannot recommend from a history")
    if corpus.user_ids is None:
        raise UsageError('`histories` needs a log: rows of a user and an item, or `format="sequences"`.')
    positions = view.corpus.item_ids.positions(corpus.item_ids)
    log = Interactions.of(corpus, corpus.values)
    log = log.renumbered(positions, len(view.corpus.item_ids))
    if not (fallback or len(log.items)):
        raise unknown_ids("item", corpus.item_ids, positions < 0)
    _note_skipped(corpus.item_ids.keep(positions < 0))
    histories = _whole_log(view, corpus, corpus.user_ids, weighted(view, log), fallback)
    if fallback or log.sizes.all():
        return histories
    note(f"Skipped {counted(int((log.sizes == 0).sum()), 'user')} with no known item. See `fallback`.")
    return histories.take(np.flatnonzero(log.sizes))


def weighted(view: View, log: Interactions) -> Interactions:
    """From weights as they were given to those that the model's training would count."""
    if view.corpus.weighting == "none":
        return log
    from topickin.data.weighting import pair_weights

    items = Modality("items", "items", IdCount(log.item_count))
    corpus = Corpus(IdCount(len(log)), (items,), log.indptr, log.items, log.weights)
    return replace(log, weights=pair_weights(corpus, view.corpus.weighting))


def _whole_log(view: View, corpus: Corpus, users: IdMap, log: Interactions, fallback: bool) -> Histories:
    """Every user of a log. With `fallback`, those who have liked nothing yet follow the others."""
    if fallback and corpus.ignored is not None:
        users, _ = users.extended(corpus.ignored.documents)
        log = replace(log, indptr=np.pad(log.indptr, (0, len(users) - len(log)), "edge"))
    return Histories(Lookup(users, np.arange(len(users))), log, _ignored_by(view, corpus, users))


def _ignored_by(view: View, corpus: Corpus, users: IdMap | Sequence[str]) -> SparseRows | None:
    """Users x the model's items: their rows in `corpus` that were no likes. None if it has no such rows."""
    if corpus.ignored is None:
        return None
    table = _own_ignored(view) if corpus is view.corpus else _ignored_table(corpus.ignored, view)
    return table.take(corpus.ignored.documents.positions(users))


@derived()
def _own_ignored(view: View) -> SparseRows:
    assert view.corpus.ignored is not None
    return _ignored_table(view.corpus.ignored, view)


def _ignored_table(ignored: Corpus, view: View) -> SparseRows:
    """A row for each user of `ignored`, and an empty one at the end, which position -1 finds."""
    items = view.corpus.item_ids
    log = Interactions(np.r_[ignored.indptr, ignored.indptr[-1]], ignored.words, len(ignored.item_ids))
    return log.renumbered(items.positions(ignored.item_ids), len(items)).matrix()


def _rows_of_visit(
    view: View, visit: Visit, positions: np.ndarray, fallback: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The liked items, their weights as given, and the items that are only left out."""
    known = positions >= 0
    if visit.user is None and not (fallback or known.any()):
        if not visit.items:
            raise UsageError("`history` needs at least one item id.")
        raise unknown_ids("item", visit.items, ~known)
    stored, stored_values, left_out = _stored_rows(view, visit.user, fallback)
    usual = float(np.median(stored_values)) if len(stored) else 1
    items = np.concatenate([stored, positions[known].astype(np.uint32)])
    values = np.concatenate([stored_values, _weights_of(visit, usual)[known]])
    if visit.weights is not None:
        users, order, returned = np.zeros_like(items), np.arange(len(items), dtype=float), values < 0
        returns = Cancellations.of(users[returned], items[returned], order[returned])
        kept = (values > 0) & ~is_cancelled(users, items, order, returns)
        left_out = np.concatenate([left_out, np.setdiff1d(items, items[kept])])
    else:
        # Where order means nothing, to name an item again says nothing either.
        kept = np.full(len(items), view.corpus.time_format is not None)
        kept[np.unique(items, return_index=True)[1]] = kept[: len(stored)] = True
    return items[kept], values[kept], left_out


def _stored_rows(view: View, user: str | None, fallback: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same for what the model holds of a user."""
    nothing = np.zeros(0, np.uint32)
    if user is None:
        return nothing, np.zeros(0, np.float32), nothing
    stored, given = of_users(view, [user], fallback), view.corpus.values
    items = stored.log.items
    values = np.ones(len(items), np.float32) if given is None or not len(items) else given[stored.log.tokens]
    return items, values, nothing if stored.left_out is None else stored.left_out.columns


def _weights_of(visit: Visit, usual: float) -> np.ndarray:
    if visit.weights is None:
        return np.full(len(visit.items), usual, np.float32)
    try:
        weights = np.array(visit.weights, float)
    except (TypeError, ValueError):
        weights = np.array([np.nan])
    if weights.shape != (len(visit.items),) or not (np.abs(weights) <= np.finfo(np.float32).max).all():
        raise UsageError("`weights` needs one finite number for each item of `history`.")
    return weights.astype(np.float32)


def _labels(queries: IdMap | Sequence[str]) -> Lookup:
    return Lookup(
        IdMap.of(query.replace("\0", "").encode(errors="replace").decode() for query in queries),
        np.arange(len(queries)),
    )


def _note_skipped(items: IdMap | Sequence[str]) -> None:
    if len(items):
        examples = ", ".join(repr(items[at]) for at in range(min(5, len(items))))
        note(f"Skipped {counted(len(items), 'unknown item')} of the history: {examples}.")
