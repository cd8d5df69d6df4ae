"""How close two texts are."""

import numpy as np
import pytest
from planted_subjects import table, trained, words

import topickin


def test_a_common_subject_counts_for_more_than_a_common_everyday_word():
    text = f"{words('sport', 0, [0, 1])} everyday1"
    others = [
        text,
        words("sport", 0, [2, 3]),
        words("sport", 1, [0, 1]),
        f"{words('food', 0, [0, 1])} everyday1",
    ]
    found = trained().relate(text, others)
    assert found["score"].is_sorted(descending=True) and found["score"].is_unique().all()
    assert (found["score"][0], found["percentile"][0]) == pytest.approx((1, 100), abs=1e-4)
    assert found["theme"][1].startswith("sport") and found["theme"][3] == ""
    assert found["words"][1].startswith("sport0")


def test_shared_words_of_hidden_topics_make_no_texts_close():
    text, model = words("sport", 0, [0, 1, 2]), trained()
    topics = model.word(text.split(), n=1)["topic"].unique().to_list()
    assert model.edit(hide=topics).relate(text, text)["score"][0] < model.relate(text, text)["score"][0] / 2


def test_words_that_appear_together_are_closer_than_others_of_their_topic():
    fruit = [["apple", "jobs", "phone"]] * 20 + [["laptop", "chip", "phone"]] * 20
    model = topickin.train(
        [*fruit, *[["goal", "match", "team"]] * 40], topics=2, sweeps=80, chains=2, blend=False
    )
    apple, laptop, goal = model.relate("jobs", ["apple", "laptop", "goal"])["score"]
    assert apple > laptop > goal


def test_a_pair_scores_the_same_alone_in_a_batch_and_the_other_way_round():
    firsts, seconds = table()["text"][:300].to_list(), table()["text"][300:600].str.head(30).to_list()
    batch = trained().relate(firsts, seconds)
    alone = trained().relate(firsts[-1], seconds[-1])
    assert alone.row(0) == pytest.approx(batch.row(-1), abs=1e-5)
    np.testing.assert_allclose(trained().relate(seconds, firsts)["score"], batch["score"], atol=1e-5)


@pytest.mark.parametrize("length", [1, 4, 15])
def test_percentiles_of_random_pairs_are_uniform_at_every_length(length):
    seconds = table()["text"][400:800].str.split(" ").list.head(length).list.join(" ")
    found = trained().relate(table()["text"][:400].to_list(), seconds.to_list())["percentile"]
    np.testing.assert_allclose(np.quantile(found, [0.25, 0.5, 0.9]), [25, 50, 90], atol=8)


def test_an_unknown_text_fails_alone_but_not_in_a_batch(caplog):
    with pytest.raises(topickin.UnknownIdError):
        trained().relate("food0w0", "xyzzy")
    assert trained().relate("food0w0", ["xyzzy", "food0w1"]).row(0) == (0, 0, "", "", "", "")
    assert "No known word in 1 text" in caplog.text
    with pytest.raises(topickin.UsageError, match="as many"):
        trained().relate(["food0w0"] * 2, ["food0w1"] * 3)
