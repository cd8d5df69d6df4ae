"""User to items."""

from collections.abc import Iterator, Sequence

import numpy as np

from topickin.corpus.labels import Labels
from topickin.corpus.sparse_rows import SparseRows
from topickin.errors import UnknownIdError, UsageError
from topickin.model.options import checked
from topickin.notes import counted, note
from topickin.queries.table import Lookup, Table
from topickin.queries.view import View

_PLACES_AT_ONCE = 400_000
_REASONS = 3
_LEAST_REASON = 0.1  # of the strongest


def recommend(
    view: View,
    users: Sequence[str] | None,
    n: int = 10,
    where: str | None = None,
    explain: bool = False,
    blend: bool = True,
) -> Iterator[Table]:
    """New items for each of `users`, or for every user if None, a piece at a time."""
    n, labels, allowed = checked("n", n), view.user_ids, view.allowed(where)
    rows = np.arange(len(labels)) if users is None else view.find_users(users)

    def answer(some: np.ndarray) -> Table:
        return _table(view, Lookup(labels, some), view.histories.take(some), n, allowed, explain, blend)

    return view.in_pieces(answer, rows, _PLACES_AT_ONCE // max(min(n, len(view.corpus.item_ids)), 100))


def recommend_for_history(
    view: View,
    history: Sequence[str],
    n: int = 10,
    where: str | None = None,
    explain: bool = False,
    blend: bool = True,
) -> Table:
    """New items for someone who has these. Unknown items are skipped, unless all are."""
    view.require_users("cannot recommend from a history")
    if not history:
        raise UsageError("--history needs at least one item id.")
    positions = view.corpus.item_ids.positions(history)
    unknown = [repr(item) for item, position in zip(history, positions, strict=True) if position < 0]
    if len(unknown) == len(history):
        raise UnknownIdError(f"The model has no item {', '.join(unknown[:5])}.")
    if unknown:
        note(f"Skipped {counted(len(unknown), 'unknown item')} of the history: {', '.join(unknown[:5])}.")
    items = np.unique(positions[positions >= 0]).astype(np.uint32)
    row = SparseRows.summed(np.array([0, len(items)]), items, None, len(view.corpus.item_ids))
    query = Lookup(Labels.of([",".join(history).replace("\0", "")]), np.zeros(1, int))
    return _table(view, query, row, checked("n", n), view.allowed(where), explain, blend)


def _table(
    view: View,
    queries: Lookup,
    histories: SparseRows,
    n: int,
    allowed: np.ndarray | None,
    explain: bool,
    blend: bool,
) -> Table:
    lone = histories.sizes == 1  # half of a store's users have one item, so many histories are the same
    keys = -1 - np.arange(len(histories))
    keys[lone] = histories.columns[histories.starts[:-1][lone]]
    _, distinct, copies = np.unique(keys, return_index=True, return_inverse=True)
    ranked = view.recommender(blend).recommend(
        histories.take(distinct), n, view.trained.blend.for_users, allowed
    )
    ranked = ranked.take(copies)
    table = view.lists(queries, ranked)
    if explain:
        reasons = [
            reason for row in range(len(ranked)) for reason in _reasons(view, histories, ranked, row, blend)
        ]
        table.columns["topics"] = [topics for topics, _ in reasons]
        table.columns["because"] = [items for _, items in reasons]
    return table


def _reasons(
    view: View, histories: SparseRows, ranked: SparseRows, row: int, blend: bool
) -> Iterator[tuple[str, str]]:
    """For each of a row's results, the topics and the user's own items that add most to its score."""
    history, results = histories.take(np.array([row])), ranked.row(row)[0]
    recommender, ids, names = view.recommender(blend), view.corpus.item_ids, view.corpus.items.names
    by_topic, by_item = recommender.topic_terms(history, results), recommender.item_terms(history, results)
    for topics, items in zip(by_topic, by_item, strict=True):
        own = history.columns[_strongest(items)].tolist()
        yield (
            ", ".join(str(topic + 1) for topic in _strongest(topics)),
            "; ".join((names and names[item]) or ids[item] for item in own),
        )


def _strongest(terms: np.ndarray) -> np.ndarray:
    top = np.argsort(-terms, kind="stable")[:_REASONS]
    return top[terms[top] >= _LEAST_REASON * terms.max()]
