import polars as pl

from topickin.demo_store import EXAMPLE_TEXTS, EXAMPLE_WORD, make_store
from topickin.text.cutting import cut_text, learn_settings

LOG, GAMES = make_store()


def test_the_seed_decides_the_store():
    log, games = make_store()
    assert log.equals(LOG)
    assert games.equals(GAMES)
    assert not make_store(1)[0].equals(LOG)


def test_the_log_and_the_table_agree():
    assert all(GAMES[column].is_unique().all() for column in ("item_id", "name", "package_name"))
    assert LOG.select("user_id", "item_id").is_unique().all()
    assert dict(LOG["item_id"].value_counts().rows()) == dict(
        GAMES.filter(pl.col("users") > 0)["item_id", "users"].rows()
    )
    assert 0 < (GAMES["users"] == 0).sum() < 10


def test_the_examples_share_a_genre_but_no_word():
    settings = learn_settings(GAMES["description"])
    uses = GAMES.select(
        "category", word=pl.Series([cut_text(text, settings) for text in GAMES["description"]])
    ).explode("word", empty_as_null=True)
    first, second = (set(cut_text(text, settings)) for text in EXAMPLE_TEXTS)
    assert first.isdisjoint(second)
    genres = {uses.filter(word=word)["category"].mode()[0] for word in first | second}
    assert genres == {"shooter"}
    assert EXAMPLE_WORD in uses["word"]
