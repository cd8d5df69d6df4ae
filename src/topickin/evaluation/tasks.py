"""The questions that every method is asked, and how its lists are scored."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from topickin.data.corpus import Corpus
from topickin.data.sparse_rows import SparseRows
from topickin.data.vocabulary import count_item_users
from topickin.errors import DataError
from topickin.evaluation import metrics
from topickin.evaluation.metrics import TOP, Measured
from topickin.evaluation.splits import Split

FEWEST_QUERIES = 5

_QUERIES_WITHIN, _WORK = (1_000, 5_000), 1e10  # a baseline passes over all tokens for each query
_LEAST_USERS = 10
_LABELLED_POOL = 7_000


@dataclass(frozen=True, eq=False)
class Task:
    """List the best items for each row of `asked`."""

    name: str
    queries: np.ndarray
    """Users of the training corpus, or for `alike` its items."""
    asked: SparseRows
    """Queries x items: what each list is made from."""
    known: SparseRows
    """The items that each list must leave out."""
    wanted: SparseRows
    """Each query's hidden items, or for `alike` its labels."""
    allowed: np.ndarray | None = None
    """The mask of the items that may be listed."""

    def __len__(self) -> int:
        return len(self.queries)

    def take(self, rows: np.ndarray | slice) -> Self:
        asked, known, wanted = (each.take(rows) for each in (self.asked, self.known, self.wanted))
        return replace(self, queries=self.queries[rows], asked=asked, known=known, wanted=wanted)

    def measure(self, lists: SparseRows) -> dict[str, Measured]:
        catalogue = lists.width if self.allowed is None else int(self.allowed.sum())
        return self._accuracy(lists) | {"coverage": metrics.distinct_share(lists, catalogue)}

    def _accuracy(self, lists: SparseRows) -> dict[str, Measured]:
        return {
            f"ndcg@{TOP}": metrics.mean(metrics.ndcg(lists, self.wanted)),
            f"recall@{TOP}": metrics.mean(metrics.recall(lists, self.wanted)),
        }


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


def user_task(split: Split, seed: int, most: int | None = None) -> Task:
    """Find a user's hidden items from those that they kept."""
    users = testable_rows(split, seed, most)
    known = split.known.take(users)
    return Task("user", users, known.with_values(np.ones_like(known.values)), known, split.hidden.take(users))


def also_task(users: Task, seed: int) -> Task:
    """The same, from one random item that the user kept."""
    known = users.known
    picks = known.indptr[:-1] + np.random.default_rng([seed, 15]).integers(known.sizes)
    return replace(users, name="also", asked=SparseRows.singles(known.columns[picks], known.width))


def cold_task(split: Split, new: np.ndarray, seed: int, most: int | None = None) -> Task:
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
    return AlikeTask("alike", items, asked, asked, labels.take(items), allowed, labels=labels)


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


def affordable_queries(corpus: Corpus) -> int:
    return int(np.clip(_WORK / max(len(corpus.words), 10 * len(corpus.item_ids)), *_QUERIES_WITHIN))
