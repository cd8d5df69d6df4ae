import polars as pl
import pytest

import topickin
from topickin.demo_store import make_store

AWKWARD = ['神枪手, "黎明"版', "=1+1", '"@x', "a\tb\nc", "it's\\", "</script>", "-2+3"]


@pytest.fixture(scope="session")
def store():
    """A log and its games, with names, and one id, that try to break a file's columns."""
    log, apps = make_store()
    log = log.with_columns(user_id="private-" + pl.col("user_id").cast(pl.String))
    names = apps["name"].scatter(range(len(AWKWARD)), AWKWARD)
    renamed = pl.col("item_id").cast(pl.String).replace("10008", "1,\t0\n8")
    return log.with_columns(renamed), apps.with_columns(renamed, name=names)


@pytest.fixture(scope="session")
def models(store):
    log, apps = store
    quick = {"sweeps": 20, "chains": 1}
    return {
        "log": topickin.train(log, items=apps, topics=50, **quick),
        "text": topickin.train(apps, text="description", topics=6, blend=False, **quick),
        "collective": topickin.train(log, items=apps, text="description", tags="tags", topics=6, **quick),
    }
