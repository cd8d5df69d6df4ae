import polars as pl
import pytest

from topickin.demo_store import make_store


@pytest.fixture(scope="session")
def store():
    """The demo's table of games, and the installs of its first 400 users."""
    log, apps = make_store()
    return log.filter(pl.col("user_id") <= "u0400"), apps
