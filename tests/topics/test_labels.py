"""What topics are called until someone names them."""

import random

import numpy as np
import polars as pl
import pytest
import variants

import topickin
from topickin.queries.topic_labels import theme_names, topic_names
from topickin.topics.labels import Terms, label_all


def ranked(*texts, are_titles=False):
    return Terms([(text, 0.9**rank) for rank, text in enumerate(texts)], are_titles)


def test_labels_differ_even_where_the_leading_words_agree():
    terms = [["gun", "gun range", "tank", "war"], ["war", "tank", "gun", "ship"], ["gun"], ["gun"], []]
    assert label_all([ranked(*words) for words in terms], taken=["Gun"]) == [
        "gun, tank, war",
        "ship, war, tank",
        "gun (2)",
        "gun (3)",
        "(unnamed)",
    ]


@pytest.mark.parametrize(
    ("titles", "label"),
    [
        (["Star Farm: Winter", "Star Farm: Cows", "Star Farm", "The Cave"], "Star Farm / The Cave"),
        (["TEA HOT WATER BOTTLE", "DOG HOT WATER BOTTLE", "GREY HOT WATER BOTTLE"], "HOT WATER BOTTLE"),
        (["欢乐斗地主", "天天斗地主", "单机斗地主", "中国象棋"], "斗地主 / 中国象棋"),
        (["The Dead Sea (2013)", "The Dead Poet (2013)"], "The Dead Sea (2013) / The Dead Poet (2013)"),
        (["The Long Road to the Sea and Back Again", "?!"], "The Long Road to the Sea… / ?!"),
    ],
    ids=["a series", "a range", "Chinese", "a chance word", "too long"],
)
def test_titles_give_way_to_what_they_share(titles, label):
    assert label_all([ranked(*titles, are_titles=True)]) == [label]


def test_a_phrase_that_every_topic_has_names_none():
    pairs = [(f"Big Box Tea{n} Cup{n}", f"Big Box Jam{n} Jar{n}") for n in range(12)]
    labels = label_all([ranked(*pair, are_titles=True) for pair in pairs])
    assert labels == [" / ".join(pair) for pair in pairs]


@pytest.mark.parametrize("are_titles", [False, True])
def test_any_terms_get_short_and_distinct_labels(are_titles):
    draw, parts = random.Random(0), ["a", "B", "b", "the", "2", " ", ", ", " / ", "(", "斗", "ß", "x" * 20]
    lists = [
        ranked(
            *("".join(draw.choices(parts, k=draw.randint(1, 6))) for _ in range(size)), are_titles=are_titles
        )
        for size in draw.choices(range(5), k=400)
    ]
    labels = label_all(lists)
    assert len({label.casefold() for label in labels}) == len(lists)
    assert max(map(len, labels)) < 110


def test_naming_a_topic_leaves_the_other_labels():
    model = variants.trained("text")
    largest = model.topic_summary().sort("share")["topic"][-1]
    before, after = (each.topic_summary() for each in (model, model.edit(name={largest: "Mine"})))
    assert after.filter(after["name"] != before["name"])["topic"].to_list() == [largest]


def test_no_label_tells_of_an_item_with_too_few_users():
    model = variants.trained("log")
    floor = int(np.quantile(model.view.trained.item_users, 0.8))
    rare = set(model.view.titles(np.flatnonzero(model.view.trained.item_users < floor)))

    def parts(min_users):
        names = topic_names(model.view, min_users) + theme_names(model.view, min_users)
        return {part for name in names for part in name.split(" / ")}

    assert not parts(floor) & rare
    assert all(part.startswith("(unnamed)") for part in parts(10**6))


def test_a_collective_topic_without_words_is_labelled_by_its_items():
    items = pl.DataFrame(
        [(f"a{n}", f"Space Race {n}", "") for n in range(6)]
        + [(f"b{n}", f"B{n}", "farm|cow") for n in range(6)],
        ["item", "name", "tags"],
        orient="row",
    )
    log = pl.DataFrame(
        [(f"{kind}-{user}", f"{kind}{n}") for kind in "ab" for user in range(20) for n in range(6)],
        ["user", "item"],
        orient="row",
    )
    model = topickin.train(log, items=items, tags="tags", topics=2, sweeps=40, chains=1, blend=False)
    by_items, by_words = sorted(model.topic_summary()["name"])
    assert by_items.startswith("Space Race") and set(by_words.split(", ")) == {"farm", "cow"}
