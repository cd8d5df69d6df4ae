"""Structure that was planted in the data is found again."""

import numpy as np
import polars as pl
import pytest
from variants import shares

import topickin

TOPICS = 4


def planted_texts(random, groups, prefix="w", length=20):
    """Each document draws from the ten words of its own group."""
    return [
        " ".join(f"{prefix}{group}x{word}" for word in random.integers(10, size=length)) for group in groups
    ]


def assert_separates(model, groups):
    found = shares(model.mixtures()).argmax(axis=1)
    assert len(set(zip(found, groups, strict=True))) == len(set(found)) == len(set(groups))


@pytest.mark.parametrize("topics", [TOPICS, 300], ids=["dense", "sparse"])
def test_planted_topics(topics):
    groups = np.arange(200) % TOPICS
    texts = planted_texts(np.random.default_rng(0), groups)
    model = topickin.train([text.split() for text in texts], topics=topics, sweeps=100, chains=4, blend=False)
    by_group = np.array([shares(model.mixtures())[groups == group].mean(axis=0) for group in range(TOPICS)])
    assert by_group.max(axis=0).sum() > 0.9 * TOPICS, "groups share topics"


def test_the_number_of_topics_and_the_priors_follow_the_data():
    random = np.random.default_rng(0)
    by_topic = random.dirichlet(np.full(300, 0.05), 8)
    counts = np.array(
        [random.multinomial(40, mix @ by_topic) for mix in random.dirichlet(np.full(8, 0.3), 800)]
    )
    facts = topickin.train(counts, chains=2, blend=False).info()
    assert facts["topics"] in (8, 12)
    assert facts["chosen"] == ["topics", "alpha", "beta", "sweeps"]
    assert facts["converged"]
    fitted = topickin.train(counts, topics=8, chains=2, blend=False).info()
    assert (fitted["alpha"], fitted["beta"]) == pytest.approx((0.3, 0.05), rel=0.4)


def test_planted_modalities_link_users_to_words():
    random, groups = np.random.default_rng(0), np.arange(80) % TOPICS
    items = pl.DataFrame({"id": [f"i{item}" for item in range(80)], "text": planted_texts(random, groups)})
    rows = [
        (f"u{user}", f"i{item}")
        for user in range(400)
        for item in random.choice(np.arange(user % TOPICS, 76, TOPICS), 5, replace=False)
    ]
    log = pl.DataFrame(rows, ["user_id", "item_id"], orient="row")
    model = topickin.train(log, items=items, text="text", topics=TOPICS, sweeps=100, chains=4)
    ids = model.mixtures()["id"].str.slice(1).cast(int).to_numpy()
    assert_separates(model, ids % TOPICS)
    for _, words in model.topics(10, kind="text").group_by("topic"):
        assert words["word"].str.head(2).n_unique() == 1
    # Nobody has items 76 to 79: their words alone must place them.
    assert all(int(item[1:]) % TOPICS == 2 for item in model.similar("i78", 5)["item"])
    assert "i78" in model.recommend("u2", 15)["item"]


def test_early_and_late_topics_peak_in_their_own_time():
    random, groups = np.random.default_rng(0), np.arange(200) % 2
    years = (1900 + 100 * np.where(groups, random.beta(9, 3, 200), random.beta(3, 9, 200))).astype(int)
    table = pl.DataFrame({"id": range(200), "text": planted_texts(random, groups), "year": years})
    model = topickin.train(table, text="text", time="year", topics=2, sweeps=60, chains=2, blend=False)
    assert_separates(model, groups)
    peaks = {word[:2]: int(peak) for word, peak in model.topics(1, kind="text")["word", "peak"].rows()}
    assert peaks == pytest.approx({"w0": 1920, "w1": 1980}, abs=8)


@pytest.mark.parametrize("months", [(1, 12, 12), (3, 3, 10)])
def test_a_topic_with_two_seasons_peaks_in_the_busier_one(months):
    random, groups = np.random.default_rng(0), np.arange(240) % 2
    seasons = np.where(groups, np.resize(np.repeat(months, 2), 240), random.integers(1, 13, 240))
    days = [f"2023-{month:02}-{random.integers(1, 29):02}" for month in seasons]
    table = pl.DataFrame({"id": range(240), "text": planted_texts(random, groups), "day": days})
    model = topickin.train(table, text="text", time="day", topics=2, sweeps=40, chains=2, blend=False)
    peaks = {word[:2]: peak for word, peak in model.topics(1, kind="text")["word", "peak"].rows()}
    assert peaks["w1"].startswith(f"2023-{months[1]:02}")


def test_infer_weighs_as_training_did():
    texts = [["tank", "gun"], ["doll", "dress"]] * 20
    model = topickin.train(texts, weighting="binary", topics=2, sweeps=20, chains=1, blend=False)
    once, often = shares(model.infer([["tank", "doll"], ["tank"] * 9 + ["doll"]]))
    np.testing.assert_allclose(often, once, atol=1e-5)


def test_one_time_for_all_is_no_error():
    table = pl.DataFrame({"id": [1, 2], "text": ["tank gun", "doll dress"], "year": [2020, 2020]})
    model = topickin.train(table, text="text", time="year", topics=2, sweeps=20, chains=1)
    assert model.topic_summary()["peak"].to_list() == ["2020", "2020"]


def test_the_toy_corpus_splits(inputs):
    def splits(seed):
        options = {"topics": 2, "alpha": 0.01, "beta": 0.01, "sweeps": 3000, "chains": 1, "seed": seed}
        mixtures = topickin.train(inputs / "toy-corpus.tsv", format="tokens", **options).mixtures()
        first = set(mixtures.filter(pl.col("topic_1") > 0.5)["id"])
        return first in ({"doc1", "doc2", "doc3", "doc7"}, {"doc4", "doc5", "doc6"})

    assert sum(map(splits, range(10))) >= 8


def test_a_log_separates_its_two_groups(inputs):
    lists = topickin.train(inputs / "clean.tsv", topics=2).similar(n=3)
    assert len(lists) == 24
    assert (lists["query"].str.head(1) == lists["item"].str.head(1)).all()


def test_few_documents_get_fewer_topics():
    random = np.random.default_rng(0)
    texts = planted_texts(random, np.arange(40), length=200)
    assert (
        topickin.train([text.split() for text in texts], chains=1, blend=False).info()["topics"]
        <= len(texts) // 4
    )


def test_a_text_column_called_item_is_listed_apart_from_the_items():
    table = pl.DataFrame({"id": ["a", "b"], "item": ["tank gun", "doll dress"]})
    model = topickin.train(table, text="item", topics=2, sweeps=5, chains=1, blend=False)
    assert set(model.topics(kind="item")["word"]) == {"a", "b"}
    assert set(model.topics(kind="item_words")["word"]) == {"tank", "gun", "doll", "dress"}


def test_flat_mixtures_of_short_texts_are_not_kept_whole():
    texts = planted_texts(np.random.default_rng(0), np.arange(500) % TOPICS, length=3)
    model = topickin.train([text.split() for text in texts], topics=100, alpha=5, beta=5, sweeps=1, chains=1)
    assert model.view.shown.item_counts.sizes.max() < 50
