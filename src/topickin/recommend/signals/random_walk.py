"""A random walk from an item to one of its users, and on to another of that user's items."""

import numpy as np

from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.machine import release_memory
from topickin.recommend.cooccurrence import as_rows, in_blocks, item_users, neighbours_kept, user_items
from topickin.recommend.histories import Histories
from topickin.recommend.products import Product, product_at, top_of_sum
from topickin.recommend.signals.base import FitOptions, Scores, Signal, Tables, TopicModel

_UNSEEN_USERS = 5  # added below a share, so that one user in common is no certainty


class RandomWalk(Signal):
    """`walk` holds each item's likeliest ends. `share` has, for each of its entries, the share of the first
    item's users who have the second."""

    name = "random_walk"

    @classmethod
    def fit(cls, log: Interactions, options: FitOptions) -> Tables:
        by_user = user_items(log)
        by_item, count = item_users(by_user), log.item_count
        steps = 1 / np.maximum(by_user.sizes.astype(np.float32), 1)
        release_memory()

        def walk_from(rows: slice) -> tuple[SparseRows, np.ndarray]:
            users, itself = by_item.take(rows), SparseRows.singles(np.arange(rows.start, rows.stop), count)
            onward = Product(users.with_values(steps[users.columns]), by_user)
            ends, chances = top_of_sum([onward], neighbours_kept(count), itself)
            together = product_at(users, by_user, ends)
            kept = (chances > 0) & (together >= options.min_users)
            shares = together / (users.sizes[:, None] + _UNSEEN_USERS).astype(np.float32)
            return as_rows(ends, chances, kept, count).scaled(1 / np.maximum(users.sizes, 1)), shares[kept]

        walks, shares = zip(*in_blocks(walk_from, by_item, options.threads), strict=True)
        release_memory()
        return {
            "walk": SparseRows.stacked(walks),
            "share": np.concatenate(shares),
            "ordered": log.times is not None,
        }

    @classmethod
    def carried_over(cls, tables: Tables, item_count: int) -> Tables | None:
        """Only while no item is new: nothing else links a new item to its first users' others."""
        return tables if len(tables["walk"]) == item_count else None

    def __init__(self, tables: Tables, model: TopicModel) -> None:
        self.tables = tables
        self._walk: SparseRows = tables["walk"]
        self._share = self._walk.with_values(tables["share"])

    def proposals(self, histories: Histories) -> list[Product]:
        return [Product(histories.whole, self._walk)]

    def scores(self, histories: Histories, items: np.ndarray) -> Scores:
        walk = product_at(histories.whole, self._walk, items)
        share = product_at(histories.whole, self._share, items)
        features = {"walk": np.log(walk + 1e-4), "shared_users": np.log(share + 1e-2)}
        if self.tables.get("ordered"):
            features["walk_recent"] = np.log(product_at(histories.recent, self._walk, items) + 1e-4)
        return Scores(features, direct=walk)
