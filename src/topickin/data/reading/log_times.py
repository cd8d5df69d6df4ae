"""The times of a log's rows, read with little memory.

Timestamps are nearly all distinct, so they become numbers piece by piece. Dates repeat, and some forms can
only be told from the whole column (day or month first?), so their distinct values are parsed at the end.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from topickin.data.arrays import count_ids
from topickin.data.building import group_by_document
from topickin.data.corpus import Corpus, TimeFormat
from topickin.data.reading.distributed import united
from topickin.data.reading.gathering import Coded
from topickin.data.scattered import Scattered, by_pieces, pieces_of, take
from topickin.data.times import parse_times
from topickin.errors import DataError
from topickin.io.cells import Locate
from topickin.notes import collected_notes


@dataclass(frozen=True)
class TimeColumn:
    """How to read a log's column of times."""

    scale: TimeFormat | None
    """What the times are converted to. None leaves that to the whole column."""
    pattern: str | None
    by_piece: bool

    @classmethod
    def of(cls, sample: pl.Series, scale: TimeFormat | None, pattern: str | None) -> "TimeColumn":
        found = format_of(sample, pattern)
        is_year_first = pattern is not None or sample.str.contains(r"^\d{4}(\D|\d{10}$)").all()
        by_piece = found in ("number", "seconds", "milliseconds") or (found == "datetime" and is_year_first)
        return cls(scale or (found if by_piece else None), pattern, by_piece)

    def of_piece(self, cells: pl.Series, locate: Locate) -> pl.Series:
        """What is kept of a piece of the column until all of it has been read."""
        return pl.Series(parse_times(cells, locate, self.scale, self.pattern)[0]) if self.by_piece else cells

    def of_whole(self, runs: Any, places: Any) -> tuple[np.ndarray, TimeFormat]:
        """The time of each row, from what was kept of the pieces."""
        if self.by_piece and self.scale is not None:
            return runs, self.scale
        column = united(runs)
        times, found = parse_times(
            column.labels.to_series(), column.first_place(places), self.scale, self.pattern
        )
        return take(times, column.numbers), found


def format_of(sample: pl.Series, pattern: str | None) -> TimeFormat | None:
    """How a few times are written, or None if they cannot be read."""
    try:
        with collected_notes():
            return parse_times(sample, str, None, pattern)[1] if len(sample) else None
    except DataError:
        return None


def pattern_for(sample: pl.Series, given: str | None, like: Corpus | None) -> str | None:
    """The option `time_format`, or else training's if these times follow it."""
    earlier = None if like is None else like.recipe.time_pattern
    return given or (earlier if earlier and format_of(sample, earlier) else None)


def places_in_sequence(users: Coded, first: np.ndarray | None = None) -> np.ndarray:
    """For each row, how many rows of its user come before it. `first` has a head start for each user."""
    before = np.zeros(len(users.labels)) if first is None else first
    if not isinstance(users.numbers, Scattered):
        return _places(users.numbers, before)
    counts = np.cumsum([before, *pieces_of(_counts(users.numbers, len(before)))], axis=0)
    return _places(users.numbers, Scattered.of(users.numbers.host, counts[:-1]))


@by_pieces()
def _counts(users: np.ndarray, count: int) -> np.ndarray:
    return count_ids(users, count)


@by_pieces()
def _places(users: np.ndarray, before: np.ndarray) -> np.ndarray:
    indptr, order = group_by_document(users, len(before))
    places = np.empty(len(users))
    places[order] = np.arange(len(users)) + (before - indptr[:-1]).repeat(np.diff(indptr))
    return places
