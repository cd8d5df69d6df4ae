"""In a log with dates: what is popular lately, and how long a user has been idle."""

from collections.abc import Iterable

import numpy as np

from topickin.data.arrays import count_ids
from topickin.data.interactions import Interactions
from topickin.data.top_k import best
from topickin.recommend.clock import decayed, no_newer_than_nth, row_ages
from topickin.recommend.histories import Histories
from topickin.recommend.products import Product, for_everyone
from topickin.recommend.signals.base import FitOptions, Scores, Signal, Tables, TopicModel

_HALF_LIVES = {"trend_short": 0.004, "trend_medium": 0.02, "trend_long": 0.1}
_REGULARS_HALF_LIVES = {"regulars_short": 0.006, "regulars_medium": 0.03}
_REGULAR_AFTER = 0.02  # the age of a user's first row by then
_UNSEEN_ROWS = 0.3  # added to a recent count, so that a few rows are no trend
_OLD_ROWS_WEIGHT = 0.01  # orders the items that nobody has taken lately
_IDLE_AGES = np.array([0.5, 0.25, 0.1, 0.03, 0.01, 0.002, 0])
_BURST_HALF_LIFE, _BURST_DEVIATIONS, _BURST_WEIGHT = 0.01, 3, 0.5
_PROPOSED = 100
_REMARKED, _REMARKED_RISE = 30, 1.5

_TRIED_HALF_LIVES = 4 / 2.0 ** np.arange(11)
_PERIODS, _PERIODS_AHEAD, _TRIALS = 500, 50, 40
_CONTENDERS, _TOP = 1_000, 20


class Trend(Signal):
    """`forecast` has each item's share of recent rows, at the half-life that suits the log.

    `shares` has the logs of such shares at fixed half-lives: of all rows, and of those of regular users, who
    have the old favourites already. `idle_times` part idle users from active ones.
    """

    name = "trend"

    @classmethod
    def fit(cls, log: Interactions, options: FitOptions) -> Tables | None:
        if log.times is None or not log.dated:
            return None
        times, log = log.times, log.first_rows  # one user's repeats make no trend
        ages, users = row_ages(log, options.min_users), count_ids(log.items, log.item_count)

        half_life = _best_half_life(log, ages)
        forecast = np.maximum(_shares(log, ages, half_life, 0), _BURST_WEIGHT * _sure_shares(log, ages))
        forecast += _OLD_ROWS_WEIGHT * (users + 0.01) / len(ages)
        shares = [_shares(log, ages, each, _UNSEEN_ROWS) for each in _HALF_LIVES.values()]
        regulars = _regular_rows(log, options.min_users)
        shares += [_shares(*regulars, each, _UNSEEN_ROWS) for each in _REGULARS_HALF_LIVES.values()]
        idle_ages = np.maximum(_IDLE_AGES, min(0.5, (options.min_users - 1) / len(times)))
        return {
            "forecast": (forecast / forecast.sum()).astype(np.float32),
            "shares": np.log(shares).astype(np.float32),
            "idle_times": np.quantile(times, 1 - idle_ages, method="lower"),
            "half_life": half_life,
        }

    def __init__(self, tables: Tables, model: TopicModel) -> None:
        self.tables, self.model, self._forecast = tables, model, tables["forecast"]
        self._leaders = best(self._forecast[None], len(self._forecast))

    def proposals(self, histories: Histories) -> list[Product]:
        return [Product(for_everyone(len(histories), 1), self._leaders, _PROPOSED)]

    def scores(self, histories: Histories, items: np.ndarray) -> Scores:
        forecast = self._forecast.take(items)
        shares = self.tables["shares"].take(items, axis=1)
        features = dict(zip(_HALF_LIVES | _REGULARS_HALF_LIVES, shares, strict=True))
        features |= {"trend": np.log(forecast + 1e-5), "activity": self.kinds(histories)[0][:, None]}
        return Scores(features, smooth=forecast)

    def remarks(self, history: Histories, items: np.ndarray) -> Iterable[tuple[int, str, int]]:
        """Of the leaders that are taken clearly more than they used to be."""
        leaders, users = self._leaders.columns[:_REMARKED], self.model.item_users
        rising = leaders[self._forecast[leaders] > _REMARKED_RISE * users[leaders] / users.sum()]
        return [(place, "popular now", -1) for place in np.flatnonzero(np.isin(items, rising)).tolist()]

    def kinds(self, histories: Histories) -> tuple[np.ndarray, int]:
        """How lately each user was active. Rows without dates, or after the log's last, are of just now."""
        log, edges = histories.log, self.tables["idle_times"]
        if log.times is None or not log.dated or not len(log.times):
            return np.full(len(log), len(edges)), len(edges) + 1
        return edges.searchsorted(log.times[log.indptr[1:] - 1]), len(edges) + 1


def _shares(log: Interactions, ages: np.ndarray, half_life: float, unseen: float) -> np.ndarray:
    counts = count_ids(log.items, log.item_count, decayed(ages, half_life))
    return (counts + unseen) / max(counts.sum(), 1)


def _regular_rows(log: Interactions, min_users: int) -> tuple[Interactions, np.ndarray]:
    """The rows that came well after their user's first, and their ages."""
    is_regular = log.ages[log.indptr[:-1].repeat(log.sizes)] - log.ages > _REGULAR_AFTER
    rows, ages = log.keep(is_regular), log.ages[is_regular]
    return rows, ages if min_users == 1 else no_newer_than_nth(rows, ages, min_users)


def _sure_shares(log: Interactions, ages: np.ndarray) -> np.ndarray:
    """Shares of the latest rows, less what chance explains. So a log's first hit shows too."""
    weights = decayed(ages, _BURST_HALF_LIFE)
    counts, variances = (count_ids(log.items, log.item_count, each) for each in (weights, weights**2))
    return (counts - _BURST_DEVIATIONS * np.sqrt(variances)) / counts.sum()


def _best_half_life(log: Interactions, ages: np.ndarray) -> float:
    """The half-life whose top items were taken most in what followed, at many moments of the later half."""
    contenders = np.argsort(-count_ids(log.items[ages < 0.6], log.item_count), kind="stable")[:_CONTENDERS]
    numbers = np.full(log.item_count, _CONTENDERS, np.int32)
    numbers[contenders] = np.arange(len(contenders))
    cells = (
        np.minimum(ages * _PERIODS, _PERIODS - 1).astype(np.int32) * (_CONTENDERS + 1) + numbers[log.items]
    )
    counts = count_ids(cells, _PERIODS * (_CONTENDERS + 1)).reshape(_PERIODS, -1)[:, :-1].astype(np.float32)
    decays = np.array([decayed(np.arange(_PERIODS) / _PERIODS, each) for each in _TRIED_HALF_LIVES])
    gains, discounts = np.zeros(len(decays)), 1 / np.log2(2 + np.arange(_TOP))
    for now in np.linspace(_PERIODS_AHEAD // 5, _PERIODS // 2, _TRIALS).astype(int):
        top = np.argsort(-(decays[:, : _PERIODS - now] @ counts[now:]), axis=1, kind="stable")[:, :_TOP]
        gains += counts[max(0, now - _PERIODS_AHEAD) : now].sum(axis=0)[top] @ discounts
    return float(_TRIED_HALF_LIVES[gains.argmax()])
