"""In a log with dates: what the users of an item have taken lately. It is the trend among people alike."""

import numpy as np

from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.recommend.clock import decayed, row_ages
from topickin.recommend.cooccurrence import (
    as_rows,
    in_blocks,
    item_users,
    neighbours_kept,
    thinned,
    user_items,
)
from topickin.recommend.histories import Histories
from topickin.recommend.products import Product, product_at, top_of_sum
from topickin.recommend.signals.base import FitOptions, Scores, Signal, Tables

_HALF_LIFE, _OLDEST = 0.06, 0.3
_UNSEEN = 0.5  # added below a share, so that one recent row is no certainty


class RecentWalk(Signal):
    """`walk` holds each item's likeliest ends of a walk to one of its users, and on to a recent row."""

    name = "recent_walk"

    @classmethod
    def fit(cls, log: Interactions, options: FitOptions) -> Tables | None:
        if log.times is None or not log.dated:
            return None
        by_item, count = item_users(user_items(log)), log.item_count
        ages = row_ages(log.first_rows, options.min_users)
        recent = thinned(log.first_rows.rows().with_values(decayed(ages, _HALF_LIFE)).keep(ages < _OLDEST))
        totals = recent.row_sums()
        # Someone with many items, or who is very busy now, says less about each.
        steps = ((np.maximum(log.counts.sizes, 1) * (totals + 1)) ** -0.5).astype(np.float32)

        def walk_from(rows: slice) -> SparseRows:
            users, itself = by_item.take(rows), SparseRows.singles(np.arange(rows.start, rows.stop), count)
            onward = users.with_values(steps[users.columns])
            ends, chances = top_of_sum([Product(onward, recent)], neighbours_kept(count), itself)
            if options.min_users > 1:
                chances = chances * (
                    product_at(users, recent.with_values(recent.values > 0), ends) >= options.min_users
                )
            return as_rows(ends, chances, chances > 0, count).scaled(1 / (onward.matvec(totals) + _UNSEEN))

        return {"walk": SparseRows.stacked(in_blocks(walk_from, by_item, options.threads))}

    def proposals(self, histories: Histories) -> list[Product]:
        return [Product(histories.whole, self.tables["walk"])]

    def scores(self, histories: Histories, items: np.ndarray) -> Scores:
        walk = product_at(histories.whole, self.tables["walk"], items)
        return Scores({"recent_walk": np.log(walk + 1e-4)}, smooth=walk)
