"""Naming, merging and hiding topics."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import variants
from planted_subjects import table, topic_of, trained, words

import topickin
from topickin.queries.topic_tables import edited_counts


def names(frame):
    return dict(frame.select(frame.columns[0], "name").rows())


def test_names_reach_every_output_and_survive_saving_and_updating(tmp_path):
    topic = topic_of(trained(), "food", 0)
    trained().edit(name={topic: "棋牌", "theme 1": "First"}).save(tmp_path / "named.tk")
    model, text = topickin.load(tmp_path / "named.tk").update(table(30, seed=1)), words("food", 0)
    assert names(model.topic_summary())[topic] == "棋牌"
    assert names(model.themes())[1] == "First"
    assert set(model.topics().filter(topic=topic)["topic_name"]) == {"棋牌"}
    assert model.word("food0w0", 1)["topic_name"][0] == "棋牌"
    assert model.infer([text], top=1)["name"][0] == "棋牌"
    assert model.relate(text, text)["topic_names"][0].startswith("棋牌")
    assert set(model.prevalence("subject").filter(topic=topic)["name"]) == {"棋牌"}
    assert names(model.edit(name=f"{topic}=").topic_summary())[topic].startswith("food0")


@pytest.mark.parametrize(
    "content",
    [
        '\ufefftopic,name\r\n2,\'=Cards\r\ntheme 1,"Fun, mostly"\r\n,\r\n',
        "2\t=Cards\ntheme 1\tFun, mostly\n",
        "Name\tshare\tTopic\n=Cards\t0.5\t2.0\nFun, mostly\t1\tTheme1\n",
    ],
    ids=["as the report saves it", "no header", "other columns"],
)
def test_a_table_of_names(saved, content):
    model = trained().edit(names=saved(content, "names.csv" if ",name" in content else "names.tsv"))
    assert (names(model.topic_summary())[2], names(model.themes())[1]) == ("=Cards", "Fun, mostly")


def test_the_table_of_themes_names_themes():
    model = trained().edit(names=trained().themes().with_columns(name=pl.format("T{}", "theme")))
    assert names(model.themes())[2] == "T2"
    assert names(model.topic_summary()) == names(trained().topic_summary())


@pytest.mark.parametrize("variant", ["log", "text", "collective"])
def test_merged_topics_add_up_and_the_others_stay(variant):
    model = variants.trained(variant)
    merged = model.edit(merge="3,7", name="7=Both")
    before, after = (dict(each.topic_summary()["topic", "share"].rows()) for each in (model, merged))
    assert after == pytest.approx(
        {topic: before[topic] for topic in (1, 2, 4, 5, 6, 8)} | {3: before[3] + before[7]}
    )
    assert names(merged.topic_summary())[3] == "Both"
    old, new = model.mixtures(), merged.mixtures()
    np.testing.assert_allclose(new["topic_3"], old["topic_3"] + old["topic_7"], atol=1e-5)
    assert new["topic_7"].max() == 0
    assert merged.edit(show=7, name="3=").topics().equals(model.topics())


def test_merges_chain_and_survive_an_update():
    model = trained().edit(merge=[[2, 5], [4, 6]]).edit(merge="1,5", hide=6).update(table(30, seed=1))
    assert model.topic_summary()["topic"].to_list() == [1, 3, 7, 8, 9]
    assert set(model.mixtures(top=9)["topic"]) <= {1, 3, 7, 8, 9}


def test_a_hidden_topic_counts_in_no_chain():
    model, junk = trained(), words("food", 0)
    first, second = f"{junk} {words('sport', 0, [1, 2])}", f"{junk} {words('money', 0, [1, 2])}"
    hidden = model.edit(hide=topic_of(model, "food", 0))
    rows = model.view.corpus.modalities[0].vocabulary.positions(junk.split())
    for number, chain in enumerate(model.view.trained.chains):
        counts = chain.word_counts.take(rows)
        assert edited_counts(hidden.view, number, counts).values.sum() < 0.3 * counts.values.sum()
    assert hidden.relate(first, second)["score"][0] < 0.8 * model.relate(first, second)["score"][0]
    assert topic_of(model, "food", 0) not in hidden.topics()["topic"]
    assert hidden.themes()["share"].sum() < 0.95


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({}, "nothing to edit"),
        ({"hide": 10}, "from 1 to 9"),
        ({"hide": "1.5"}, "from 1 to 9"),
        ({"hide": range(1, 10)}, "no topic"),
        ({"hide": 2, "show": 2}, "both"),
        ({"merge": "3"}, "two different"),
        ({"merge": [3, 3]}, "two different"),
        ({"name": "Cards"}, "a topic and its name"),
        ({"name": {0: "Cards"}}, "no topic 0"),
        ({"name": {"theme 99": "Cards"}}, "no theme 99"),
        ({"name": {1: "x" * 201}}, "at most 200"),
        ({"name": {1: "\x1b[2J"}}, "plain text"),
        ({"names": 5}, "`names`"),
    ],
    ids=str,
)
def test_a_wrong_edit_is_refused(edits, message):
    with pytest.raises(topickin.UsageError, match=message):
        trained().edit(**edits)


def test_a_bad_row_of_names_is_located(saved):
    with pytest.raises(topickin.DataError, match=r"line 3: there is no topic 77"):
        trained().edit(names=saved("topic\tname\n1\ta\n77\tb\n"))


def test_merged_topics_span_the_times_of_both():
    early, late = (
        [(f"{word}{n % 5} {word}{n % 7} {word}{n % 3}", year + n % 10) for n in range(count)]
        for word, year, count in (("old", 1900, 60), ("new", 1990, 120))
    )
    texts = pl.DataFrame(early + late, ["text", "year"], orient="row")
    model = topickin.train(texts, text="text", time="year", topics=2, sweeps=60, chains=1)
    old, new = (model.word(word, 1)["topic"][0] for word in ("old0", "new0"))
    peak, start, end = map(int, model.edit(merge=[old, new]).topic_summary()["peak", "start", "end"].row(0))
    assert start < 1910 and 1990 <= peak <= end


def test_a_model_without_themes_can_be_edited():
    model = topickin.Model(replace(trained().view.trained, themes=None)).edit(name="theme 1=First", hide=2)
    assert model.themes().drop("name").equals(trained().edit(hide=2).themes().drop("name"))
    assert names(model.themes())[1] == "First"
