"""User to items."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from topickin.data.sparse_rows import SparseRows
from topickin.errors import UnknownIdError, UsageError
from topickin.lda.options import checked
from topickin.notes import counted, note
from topickin.queries.answer import Answer, Lookup
from topickin.queries.recommender import recommender_of, user_histories, user_lists
from topickin.queries.view import View, allowed_items

Rank = Callable[[np.ndarray], SparseRows]
"""From some users to their lists."""

_PLACES_AT_ONCE = 200_000
_USERS_SAMPLED, _MOST_SHARED_PLACES = 2**20, 2**21
_REASONS = 3
_LEAST_REASON = 0.1  # of the strongest


def recommend(
    view: View,
    users: Sequence[str] | None,
    n: int = 10,
    where: str | None = None,
    explain: bool = False,
    blend: bool = True,
) -> Iterator[Answer]:
    """New items for each of `users`, or for every user if None, a piece at a time."""
    n, labels, allowed = checked("n", n), view.user_ids, allowed_items(view, where)
    rows = np.arange(len(labels)) if users is None else view.find_users(users)
    size = max(1, _PLACES_AT_ONCE // max(min(n, len(view.corpus.item_ids)), 100))

    def rank_each(some: np.ndarray) -> SparseRows:
        return user_lists(view, user_histories(view).take(some), n, allowed, blend)

    rank = _sharing_lists(view, rank_each, rows, n, size) if len(rows) > size else rank_each

    def answer(some: np.ndarray) -> Answer:
        ranked = rank(some)
        table = view.lists(Lookup(labels, some), ranked)
        return _explained(view, table, user_histories(view).take(some), ranked, blend) if explain else table

    return view.in_pieces(answer, rows, size)


def recommend_for_history(
    view: View,
    history: Sequence[str],
    n: int = 10,
    where: str | None = None,
    explain: bool = False,
    blend: bool = True,
) -> Answer:
    """New items for someone who has these. Unknown items are skipped, unless all are."""
    view.require_users("cannot recommend from a history")
    if not history:
        raise UsageError("`history` needs at least one item id.")
    positions = view.corpus.item_ids.positions(history)
    unknown = [repr(item) for item, position in zip(history, positions, strict=True) if position < 0]
    if len(unknown) == len(history):
        raise UnknownIdError(f"The model has no item {', '.join(unknown[:5])}.")
    if unknown:
        note(f"Skipped {counted(len(unknown), 'unknown item')} of the history: {', '.join(unknown[:5])}.")
    items = np.unique(positions[positions >= 0]).astype(np.uint32)
    row = SparseRows.summed(np.array([0, len(items)]), items, None, len(view.corpus.item_ids))
    ranked = user_lists(view, row, checked("n", n), allowed_items(view, where), blend)
    table = view.lists(Lookup.of_query(",".join(history)), ranked)
    return _explained(view, table, row, ranked, blend) if explain else table


def _sharing_lists(view: View, rank: Rank, users: np.ndarray, n: int, size: int) -> Rank:
    """Most of a store's users have an item or two, so histories repeat: rank the commonest only once."""
    sample, most = users[:_USERS_SAMPLED], _MOST_SHARED_PLACES // n
    keys = _short_history_keys(user_histories(view).take(sample))
    keys, firsts, uses = np.unique(keys, return_index=True, return_counts=True)
    common = np.flatnonzero((keys >= 0) & (uses > 1))
    common = np.sort(common[np.argsort(-uses[common], kind="stable")[:most]])
    if not len(common):
        return rank
    keys, shared = keys[common], SparseRows.stacked(list(view.in_pieces(rank, sample[firsts[common]], size)))

    def rank_the_rest(some: np.ndarray) -> SparseRows:
        own = _short_history_keys(user_histories(view).take(some))
        places = np.searchsorted(keys, own).clip(max=len(keys) - 1)
        is_shared = keys[places] == own
        lists = SparseRows.stacked([rank(some[~is_shared]), shared.take(places[is_shared])])
        return lists.take(np.argsort(np.argsort(is_shared, kind="stable")))

    return rank_the_rest


def _short_history_keys(histories: SparseRows) -> np.ndarray:
    """A number for each history of one item, or of two that weigh the same. The others get -1."""
    keys, sizes = np.full(len(histories), -1), histories.sizes
    short = np.flatnonzero((sizes == 1) | (sizes == 2))
    first, last = histories.indptr[short], histories.indptr[short + 1] - 1
    pairs = histories.columns[first].astype(np.int64) * histories.width + histories.columns[last]
    keys[short] = np.where(histories.values[first] == histories.values[last], pairs, -1)
    return keys


def _explained(view: View, table: Answer, histories: SparseRows, ranked: SparseRows, blend: bool) -> Answer:
    reasons = [each for row in range(len(ranked)) for each in _reasons(view, histories, ranked, row, blend)]
    table.columns["topics"] = [topics for topics, _ in reasons]
    table.columns["because"] = [items for _, items in reasons]
    return table


def _reasons(
    view: View, histories: SparseRows, ranked: SparseRows, row: int, blend: bool
) -> Iterator[tuple[str, str]]:
    """For each of a row's results, the topics and the user's own items that add most to its score."""
    history, results = histories.take(np.array([row])), ranked.row(row)[0]
    recommender = recommender_of(view, blend)
    by_topic, by_item = recommender.topic_terms(history, results), recommender.item_terms(history, results)
    for topics, items in zip(by_topic, by_item, strict=True):
        yield (
            ", ".join(str(topic + 1) for topic in _strongest(topics)),
            "; ".join(view.titles(history.columns[_strongest(items)])),
        )


def _strongest(terms: np.ndarray) -> np.ndarray:
    top = np.argsort(-terms, kind="stable")[:_REASONS]
    return top[terms[top] >= _LEAST_REASON * terms.max()]
