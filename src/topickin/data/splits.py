"""Cuts of a log. Each gives a mask of the rows that are held out, for `Interactions.keep`."""

import numpy as np

from topickin.data.interactions import Interactions


def by_time(log: Interactions, share: float) -> np.ndarray:
    """About the latest `share` of the rows. Equal times stay on one side, so with one time none is held."""
    assert log.times is not None
    return log.times > last_time_kept(log.times, share)


def last_time_kept(times: np.ndarray, share: float) -> float:
    """The time after which about `share` of `times` lie, and at least the latest of several."""
    if not len(times):
        return np.inf
    earlier = times.max(where=times < times.max(), initial=times.min())
    return float(min(np.quantile(times, 1 - share, method="lower"), earlier))


def by_last_item(log: Interactions, count: int | np.ndarray = 1) -> np.ndarray:
    """Each user's last `count` rows, but never a user's first. `count` may have a number for each user."""
    rows = np.arange(len(log.items))
    firsts_held = np.maximum(log.indptr[1:] - count, log.indptr[:-1] + 1)
    return rows >= firsts_held.repeat(log.sizes)


def at_random(
    log: Interactions, share: float, generator: np.random.Generator, min_items: int = 1
) -> np.ndarray:
    """Each pair with probability `share`, with all its repeats, from users with `min_items` items or more."""
    pairs, pair_of_row = np.unique(log.keys(), return_inverse=True)
    owners = pairs >> 32
    eligible = np.bincount(owners) >= min_items
    return ((generator.random(len(pairs)) < share) & eligible[owners])[pair_of_row]
