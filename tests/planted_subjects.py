"""Texts with two planted levels: three subjects of three topics each, and words that all of them use."""

from functools import cache

import numpy as np
import polars as pl

import topickin

SUBJECTS = ("sport", "money", "food")
OPTIONS = {"text": "text", "topics": 9, "sweeps": 80, "chains": 3, "blend": False}


def words(subject, topic, numbers=range(8)):
    return " ".join(f"{subject}{topic}w{number}" for number in numbers)


@cache
def table(count=900, seed=0):
    """Most words of a text are of its own topic, and a few of a sibling. Sport fades over the years."""
    random, rows = np.random.default_rng(seed), []
    for number in range(count):
        year = 2000 + number % 3 * 10
        sport = {2000: 0.6, 2010: 0.3, 2020: 0.1}[year]
        subject, topic = random.choice(SUBJECTS, p=[sport, *[(1 - sport) / 2] * 2]), random.integers(3)
        own = words(subject, topic, random.integers(8, size=12))
        sibling = words(subject, random.integers(3), random.integers(8, size=2))
        everyday = f"everyday{random.integers(6)}"
        rows.append(
            (f"d{seed}-{number}", f"{own} {sibling} {everyday}", subject, f"{year}-0{1 + number % 2}-15")
        )
    return pl.DataFrame(rows, ["id", "text", "subject", "date"], orient="row")


def train(data=None, **changes):
    return topickin.train(table() if data is None else data, **OPTIONS | changes)


trained = cache(train)


def topic_of(model, subject, topic):
    """The number of the model's topic that holds this planted one."""
    return model.word(f"{subject}{topic}w0", 1)["topic"][0]
