"""Every variant of the model, on a part of the demo store."""

from functools import cache
from typing import Any, NamedTuple

import polars as pl

import topickin
from topickin.demo_store import make_store


class Variant(NamedTuple):
    data: pl.DataFrame
    later: pl.DataFrame
    """Rows for `update` and `infer`."""
    options: dict[str, Any]


NAMES = ("log", "text", "collective", "time", "weighted", "sparse")
WITH_USERS = ("log", "collective", "weighted", "sparse")
WITH_WORDS = ("text", "collective", "time")


@cache
def store(users=400):
    """Installs, the installs of 20 further users, and the games, with ids that no stray bytes can spell."""
    log, apps = make_store()
    ids = {"item_id": pl.format("game-{}", "item_id")}
    number = pl.col("user_id").str.slice(1).cast(int)
    parts = log.filter(number <= users), log.filter(number.is_between(users + 1, users + 20))
    first, later = (part.with_columns(user_id=pl.format("person-{}", "user_id"), **ids) for part in parts)
    return first, later, apps.with_columns(**ids)


@cache
def variant(name):
    log, later, apps = store()
    apps = apps.sort("released")
    common = {"topics": 8, "sweeps": 40, "chains": 2}
    return {
        "log": Variant(log, later, common | {"items": apps}),
        "text": Variant(apps[:-10], apps[-10:], common | {"text": "description"}),
        "collective": Variant(log, later, common | {"items": apps, "text": "description", "tags": "tags"}),
        "time": Variant(apps[:-10], apps[-10:], common | {"text": "description", "time": "released"}),
        "weighted": Variant(log, later, common | {"items": apps, "weight": "preference"}),
        "sparse": Variant(log, later, common | {"items": apps, "topics": 300}),
    }[name]


def train(name, **changes):
    return topickin.train(variant(name).data, **variant(name).options | changes)


trained = cache(train)


def reading(name):
    """The options with which the variant's later rows are read."""
    return {
        option: variant(name).options[option] for option in {"weight", "time"} & set(variant(name).options)
    }


def saved_bytes(model, folder):
    model.save(folder / "saved.tk")
    return (folder / "saved.tk").read_bytes()


def shares(frame):
    return frame.drop("id").to_numpy()
