"""Replaying a log for the reranker: the part that may be fitted on, and queries about the rest."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from topickin.data import splits
from topickin.data.arrays import starts_of
from topickin.data.interactions import Interactions
from topickin.recommend.products import concatenated_rows

_SHARE = 0.1
_LEAST_PAST, _LEAST_TESTABLE = 0.3, 0.01
_MOST_STEPS_PER_USER, _AMPLE_STEPS = 4, 3_000


class Queries(NamedTuple):
    """Query `q` knows the rows `firsts[q]:splits[q]` of `log`, and should find `splits[q]:ends[q]`."""

    log: Interactions
    firsts: np.ndarray
    splits: np.ndarray
    ends: np.ndarray

    def take(self, queries: np.ndarray) -> tuple[Interactions, Interactions]:
        """The known and the wanted rows of some queries."""
        middles = self.splits[queries]
        return self.log.runs(self.firsts[queries], middles), self.log.runs(middles, self.ends[queries])


@dataclass(frozen=True, eq=False)
class Cut:
    later: np.ndarray
    """The mask of the rows that nothing may be fitted on."""
    queries: list[Queries]


def has_usable_times(log: Interactions) -> bool:
    """Whether a cut in time leaves a past to learn from, and users with rows on both sides of some moment."""
    if log.times is None or not len(log.items):
        return False
    later = _latest(log, 1)
    testable = later & (log.times > log.times[log.indptr[:-1].repeat(log.sizes)])
    return bool(later.mean() <= 1 - _LEAST_PAST and testable.mean() >= _LEAST_TESTABLE)


def cuts_in_time(log: Interactions, count: int, generator: np.random.Generator) -> list[Cut]:
    """Up to `count` cuts, each a tenth of the rows before the last. A cut's queries reach up to the next."""
    cuts, beyond = [], np.zeros(len(log.items), bool)
    for number in range(1, count + 1):
        later = _latest(log, number)
        if np.array_equal(later, beyond) or later.mean() > 1 - _LEAST_PAST:
            continue
        firsts, middles, ends = log.indptr[:-1], _ends_before(log, later), _ends_before(log, beyond)
        if log.dated:
            # Users as a nightly job finds them, mostly idle, and users who have just taken something.
            users = np.flatnonzero((firsts < middles) & (middles < ends))
            stored = Queries(log, firsts[users], middles[users], ends[users])
            active = _next_steps(replace(log, dated=False), middles + 1, ends, generator)
            cuts.append(Cut(later, [stored, active]))
        else:
            cuts.append(Cut(later, [_next_steps(log, middles, ends, generator)]))
        beyond = later
    return cuts


def cut_at_random(log: Interactions, generator: np.random.Generator) -> Cut:
    """Rows at random, so that a repeat may be held out while its first row is known."""
    later = generator.random(len(log.items)) < 2 * _SHARE
    known, hidden = log.keep(~later), log.keep(later)
    return Cut(later, [queries_of(known, hidden)])


def queries_of(known: Interactions, hidden: Interactions) -> Queries:
    """From the known and the wanted rows of the same users, without times."""
    parts = [
        log.rows() if log.weights is None else log.rows().with_values(log.weights) for log in (known, hidden)
    ]
    log = Interactions.from_matrix(concatenated_rows(*parts))
    users = np.flatnonzero((known.sizes > 0) & (hidden.sizes > 0))
    return Queries(log, log.indptr[users], log.indptr[users] + known.sizes[users], log.indptr[users + 1])


def _latest(log: Interactions, tenths: int) -> np.ndarray:
    """The mask of the latest rows: of the log, or with order alone of each user."""
    if log.dated:
        return splits.by_time(log, tenths * _SHARE)
    return splits.by_last_item(log, tenths * np.maximum(1, (_SHARE * log.sizes).astype(np.int64)))


def _ends_before(log: Interactions, later: np.ndarray) -> np.ndarray:
    """For each user, where the `later` rows start."""
    return log.indptr[1:] - np.diff(starts_of(later)[log.indptr])


def _next_steps(
    log: Interactions, starts: np.ndarray, ends: np.ndarray, generator: np.random.Generator
) -> Queries:
    """Queries at random moments among each user's rows `starts:ends`, for the rows of the next time."""
    assert log.times is not None
    users, rows = log.users(), np.arange(len(log.items))
    is_step = np.r_[True, log.times[1:] != log.times[:-1]]
    is_step[log.indptr[:-1][log.sizes > 0]] = True
    steps = np.r_[np.flatnonzero(is_step), len(rows)]
    moments = np.flatnonzero(
        is_step & (rows > log.indptr[users]) & (rows >= starts[users]) & (rows < ends[users])
    )
    # A few for each user, so that the busiest do not set the tone.
    moments = moments[np.lexsort((generator.random(len(moments)), users[moments]))]
    owners = users[moments]
    most = np.clip(_AMPLE_STEPS // max(1, len(np.unique(owners))), 1, _MOST_STEPS_PER_USER)
    moments = moments[np.arange(len(moments)) - owners.searchsorted(owners) < most]
    return Queries(log, log.indptr[users[moments]], moments, steps[steps.searchsorted(moments + 1)])
