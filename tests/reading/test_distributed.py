"""Workers that each read a run of a folder's parts give the corpus that one reader does."""

import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from reading_helpers import read, rows_of

from topickin.data.reading.read import read_corpus
from topickin.data.recipe import ReadOptions
from topickin.data.scattered import Scattered, collected


@dataclass
class Handle:
    value: object


class LocalHost:
    """Runs each task at once, on arguments that have crossed a pickle as they would a network."""

    pieces = 3

    def put(self, piece, value):
        return Handle(value)

    def submit(self, piece, function, *arguments):
        values = [each.value if isinstance(each, Handle) else each for each in arguments]
        function, values = pickle.loads(pickle.dumps((function, values)))
        return Handle(function(*values))

    def fetch(self, handle):
        return handle.value


def lines(day):
    for user, item, count in np.random.default_rng(day).integers((0, 0, -1), (9, 7, 5), (30, 3)):
        yield f"u{user}\ti{item}\t{count}\t{1_400_000_000 + 100 * day + user}\tName {item}-{day}\n"


@pytest.mark.parametrize(
    "options",
    [
        {"name": 5},
        {"weight": 3, "time": "dt"},
        {"weight": 3, "rows": "column_3 != 2 and dt > '2020-01-01'", "min_users": 2},
        {"weight": 3, "items": {"id": ["i1"], "tags": ["war"]}, "tags": "tags"},
        {"format": "sequences"},
    ],
)
def test_a_log_in_parts(saved, options):
    for day in range(1, 6):
        folder = saved("".join(lines(day)), f"log/dt=2020-01-0{day}/000000_0").parents[1]
    alone, shared = read(folder, **options), read_corpus(folder, ReadOptions(**options), LocalHost())
    assert isinstance(shared.words, Scattered)
    shared = collected(shared)
    for name in ("documents", "modalities", "items", "recipe", "time_format"):
        assert getattr(shared, name) == getattr(alone, name)
    for name in ("indptr", "words", "values", "times"):
        assert np.array_equal(getattr(shared, name), getattr(alone, name))
    assert ("weight" not in options) == (alone.ignored is None)
    assert alone.ignored is None or rows_of(shared.ignored) == rows_of(alone.ignored)
