"""The questions that every method is asked, and how its lists are scored."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from topickin.data.corpus import Corpus
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.data.vocabulary import count_item_users
from topickin.errors import DataError
from topickin.evaluation import metrics
from topickin.evaluation.metrics import TOP, Measured
from topickin.evaluation.splits import LogSplit, Split

FEWEST_QUERIES, MAX_QUERIES = 5, 5_000

_LEAST_USERS = 10
_LABELLED_POOL = 7_000


@dataclass(frozen=True, eq=False)
class Task:
    """List the best items for each of `histories`."""

    name: str
    queries: np.ndarray
    """Users of the training corpus, or for `alike` its items."""
    histories: Interactions
    """What each list is made from, with weights as they were given."""
    known: SparseRows
    """The items that each list must leave out."""
    wanted: SparseRows
    """Each query's hidden items, or for `alike` its labels."""
    allowed: np.ndarray | None = None
    """The mask of the items that may be listed."""

    def __len__(self) -> int:
        return len(self.queries)

    @cached_property
    def asked(self) -> SparseRows:
        """Queries x items: 1 for each item of a history."""
        pairs = self.histories.matrix()
        return pairs.with_values(np.ones_like(pairs.values))

    def take(self, rows: np.ndarray | slice) -> Self:
        parts = {name: getattr(self, name).take(rows) for name in ("histories", "known", "wanted")}
        return replace(self, queries=self.queries[rows], **parts)

    def measure(self, lists: SparseRows) -> dict[str, Measured]:
        catalogue = lists.width if self.allowed is None else int(self.allowed.sum())
        return self._accuracy(lists) | {"coverage": metrics.distinct_share(lists, catalogue)}

    def _accuracy(self, lists: SparseRows) -> dict[str, Measured]:
        return list_metrics(lists, self.wanted)


@dataclass(frozen=True, eq=False, kw_only=True)
class AlikeTask(Task):
    labels: SparseRows
    """Items x labels."""

    def _accuracy(self, lists: SparseRows) -> dict[str, Measured]:
        """An unlabelled neighbour counts neither way; an empty place in a list counts as a miss."""
        theirs = self.labels.take(lists.columns)
        overlaps = lists.with_values(metrics.jaccard(self.wanted.take(lists.entry_rows()), theirs)).row_sums()
        others = (lists.width if self.allowed is None else int(self.allowed.sum())) - 1
        places = min(TOP, others) - lists.with_values(theirs.sizes == 0).row_sums()
        name = "jaccard" if self.labels.sizes.max() > 1 else "precision"
        return {f"{name}@{TOP}": metrics.mean(overlaps[places > 0] / places[places > 0])}


def list_metrics(lists: SparseRows, wanted: SparseRows) -> dict[str, Measured]:
    """How well each row of `lists` finds the same row of `wanted`."""
    return {
        f"ndcg@{TOP}": metrics.mean(metrics.ndcg(lists, wanted)),
        f"recall@{TOP}": metrics.mean(metrics.recall(lists, wanted)),
    }


def history_task(name: str, users: np.ndarray, histories: Interactions, wanted: SparseRows) -> Task:
    """Find `wanted` among the items that are not in the histories. Each argument has a row for each query."""
    return Task(name, users, histories, histories.matrix(), wanted)


def user_task(split: LogSplit, seed: int, most: int | None = None) -> Task:
    """Find a user's hidden items from those that they kept."""
    users = testable_rows(split, seed, most)
    return Task("user", users, split.histories.take(users), split.known.take(users), split.hidden.take(users))


def newcomer_task(split: LogSplit, seed: int, most: int | None = None) -> Task:
    """Find the items of users whom training never saw, from nothing."""
    if len(split.newcomers) < FEWEST_QUERIES:
        raise DataError(f"Fewer than {FEWEST_QUERIES} users are new after the cut.")
    users = np.random.default_rng([seed, 18]).permutation(len(split.newcomers))[:most]
    nothing = Interactions.from_matrix(SparseRows.empty(len(users), split.known.width))
    return history_task("newcomer", users, nothing, split.newcomers.take(users))


def also_task(users: Task, seed: int) -> Task:
    """Find a user's hidden items from one random item that they kept."""
    kept = users.asked
    picks = kept.indptr[:-1] + np.random.default_rng([seed, 15]).integers(kept.sizes)
    singles = SparseRows.singles(kept.columns[picks], kept.width)
    return replace(users, name="also", histories=Interactions.from_matrix(singles))


def cold_task(split: LogSplit, new: np.ndarray, seed: int, most: int | None = None) -> Task:
    """Rank the `new` items, which have no user in training."""
    among_new = replace(split, hidden=split.hidden.keep(new[split.hidden.columns]))
    return replace(user_task(among_new, seed, most), name="cold", allowed=new)


def alike_task(corpus: Corpus, labels: SparseRows, seed: int, most: int | None = None) -> AlikeTask:
    """Find items with the same labels: among labelled texts, or with a log among all items."""
    generator, users = np.random.default_rng([seed, 16]), count_item_users(corpus)
    items, allowed = generator.permutation(np.flatnonzero(labels.sizes)), None
    if len(items) < FEWEST_QUERIES:
        raise DataError(
            f"`labels` gives a label to {len(items)} of the items; at least {FEWEST_QUERIES} are needed."
        )
    if users is None:
        items, allowed = items[:_LABELLED_POOL], np.zeros(len(labels), bool)
        allowed[items] = True
    elif np.count_nonzero(users[items] >= _LEAST_USERS) >= FEWEST_QUERIES:
        items = items[users[items] >= _LEAST_USERS]
    items = items[:most]
    asked = SparseRows.singles(items, len(labels))
    return AlikeTask(
        "alike", items, Interactions.from_matrix(asked), asked, labels.take(items), allowed, labels=labels
    )


def testable_rows(split: Split, seed: int, most: int | None) -> np.ndarray:
    """In random order, up to `most` of the rows that have both a known and a hidden part."""
    rows = np.flatnonzero((split.known.sizes > 0) & (split.hidden.sizes > 0))
    if len(rows) < FEWEST_QUERIES:
        cases = "documents" if split.train.user_ids is None else "users"
        parts = "words" if split.train.user_ids is None else "items"
        raise DataError(
            f"The data is too small to split: {len(rows)} test {cases} have {parts} on both sides of the "
            f"split, and at least {FEWEST_QUERIES} are needed.\nEvaluate on more {cases}, or on longer ones."
        )
    return np.random.default_rng([seed, 14]).permutation(rows)[:most]
