"""The list for someone unknown."""

from numbers import Integral

import numpy as np

from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best, row_shares
from topickin.errors import UsageError
from topickin.lda.options import checked
from topickin.queries.answer import Answer, Lookup
from topickin.queries.recommender import popular_scores
from topickin.queries.selection import Selection, select
from topickin.queries.view import View, derived
from topickin.recommend.rules import NO_RULES, Rules


def popular(view: View, n: int = 10, topic: int | None = None, rules: Rules = NO_RULES) -> Answer:
    """What someone unknown would take next, overall or within a topic, which is numbered from 1."""
    view.require_users("cannot tell what is popular")
    n, topics = checked("n", n), view.trained.topics
    if topic is not None and (
        isinstance(topic, bool) or not isinstance(topic, Integral) or not 1 <= topic <= topics
    ):
        raise UsageError(f"`topic` must be a whole number from 1 to {topics}, not {topic!r}.")
    scores = (
        popular_scores(view)
        if topic is None
        else _scores_within(view, int(view.trained.edits.merged_into(topics)[topic - 1]))
    )
    label = "popular" if topic is None else f"topic {topic}"
    return view.lists(
        Lookup.of_query(label),
        _list(scores, n, select(view, rules), fill=topic is None or rules.candidates is not None),
    )


def _list(scores: np.ndarray, n: int, selection: Selection, fill: bool) -> SparseRows:
    offered = scores if selection.allowed is None else scores * selection.allowed

    def rank(_: np.ndarray, depth: int) -> SparseRows:
        ranked = best(offered[None], depth)
        return selection.filled(ranked, depth) if fill else ranked

    return selection.lists(rank, np.zeros(1, int), n)


@derived(16)
def _scores_within(view: View, topic: int) -> np.ndarray:
    """Each item's popularity, times the share of its rows that the topic has."""
    shares = row_shares(view.shown.item_counts)
    return (popular_scores(view) * shares.matvec(np.arange(shares.width) == topic)).astype(np.float32)
