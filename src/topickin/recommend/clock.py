"""How old a row is, on a scale that every log shares.

A row's age is the share of rows that are later: of the whole log if it has dates, and of the user's own if it
has only an order. So no constant depends on the unit of time, and a stray date or a quiet week moves nothing.
"""

import numpy as np

from topickin.data.arrays import count_ids
from topickin.data.interactions import Interactions


def row_ages(log: Interactions, min_users: int = 1) -> np.ndarray:
    """float32 from 0 to 1 for each row. Rows with the same date have the same age.

    No row is taken as newer than the `min_users`-th newest of its item, so no few rows stand out.
    """
    return log.ages if min_users == 1 else no_newer_than_nth(log, log.ages, min_users)


def no_newer_than_nth(log: Interactions, ages: np.ndarray, n: int) -> np.ndarray:
    """Raise the ages of each item's newest rows to that of its `n`-th. One with fewer counts as oldest."""
    order, sizes = np.lexsort((ages, log.items)), count_ids(log.items, log.item_count)
    floors = np.full(log.item_count, ages.max(initial=0))
    floors[sizes >= n] = ages[order[(sizes.cumsum() - sizes + n - 1)[sizes >= n]]]
    return np.maximum(ages, floors[log.items])


def decayed(ages: np.ndarray, half_life: float) -> np.ndarray:
    """Each row's weight."""
    return np.exp2(np.maximum(ages / np.float32(-half_life), -60), dtype=np.float32)
