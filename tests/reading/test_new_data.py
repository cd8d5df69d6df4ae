"""Data for an existing model is read by its recipe."""

import polars as pl
import pytest
from reading_helpers import documents_of, like, read, rows_of

from topickin.data.reading.item_tables import read_items
from topickin.data.reading.new_data import read_histories, read_pairs_like, read_unseen
from topickin.data.recipe import ReadOptions
from topickin.errors import UsageError

DEFAULTS = ReadOptions()
RATINGS = pl.DataFrame({"user": ["u", "u"], "item": ["a", "b"], "rating": [5, 1], "day": [7, 9]})


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("b~~v~~3\n", ("v", "b", 3)),
        ("b,v\n", ("v", "b")),
        ("user_id,item_id,size\nv,b,3\n", ("v", "b")),
        ("游戏~~用户~~时长\n乙~~v~~3\n".encode("gbk"), ("v", "乙", 3)),
        ("乙\tv\t3\n", ("v", "乙", 3)),
    ],
)
def test_columns_separator_and_encoding_are_training_s(saved, text, row):
    corpus = read(saved("甲~~u~~2\n".encode("gbk")), sep="~~", encoding="gbk", user=2, item=1, weight=3)
    assert rows_of(like(corpus, saved(text))) == [row]


def test_headings_are_followed_wherever_they_stand(saved):
    corpus = read(saved("what,who,size\na,u,2\n"), user="who", item="what", weight="size")
    assert rows_of(like(corpus, saved("size,who,extra,what\n3,v,x,b\n"))) == [("v", "b", 3)]
    assert rows_of(like(corpus, saved("b,v,3\n"))) == [("v", "b", 3)]
    assert rows_of(like(corpus, saved("v,b,3\n"), user=1, item=2)) == [("v", "b", 3)]


def test_rows_goes_on_applying():
    corpus = read(RATINGS, rows="rating > 3")
    assert rows_of(like(corpus, RATINGS)) == [("u", "a", 7)]
    assert rows_of(like(corpus, RATINGS.tail(1)).ignored) == [("u", "b", 0, 9)]
    assert len(like(corpus, RATINGS, rows="").words) == 2
    with pytest.raises(UsageError, match="lacks the column 'rating'"):
        like(corpus, RATINGS.drop("rating"))
    assert len(read_unseen(RATINGS.drop("rating"), corpus, DEFAULTS).words) == 2
    assert rows_of(read_pairs_like(RATINGS, corpus, DEFAULTS)) == [("u", "a"), ("u", "b")]


def test_a_column_that_was_text_stays_text():
    invoices = RATINGS.with_columns(invoice=pl.Series(["536", "C537"]))
    assert len(like(read(invoices, rows="invoice not like 'C%'"), invoices.head(1)).words) == 1


def test_new_rows_get_times_only_if_the_model_has_them(saved):
    assert like(read(RATINGS), RATINGS.drop("day")).times.tolist() == [9, 9]
    assert like(read(RATINGS.drop("day")), RATINGS).times is None
    dated = read(saved("user,item,date\nu,a,02/01/1970\n"), time_format="%d/%m/%Y")
    for date in ("03/01/1970", "1970-01-03"):
        assert like(dated, saved(f"user,item,date\nu,b,{date}\n")).times.tolist() == [2 * 86_400]


@pytest.mark.parametrize("text", ["u c d\nv a\n", "user_id,item_id,day\nu,d,2\nv,a,1\nu,c,1\n"])
def test_sequences_go_on_after_the_stored_ones(saved, text):
    corpus = read(saved("u a b\n"), format="sequences")
    assert sorted(rows_of(like(corpus, saved(text)))) == [("u", "c", 2), ("u", "d", 3), ("v", "a", 0)]


def test_documents_are_numbered_on_in_an_update_but_not_in_infer(saved):
    corpus = read(saved("speaker,text,n\nann,tank,1\nann,doll,1\nbob,gun,0\n"), text="text", weight="n")
    more = saved("speaker,text,n\nbob,plane,2\n")
    assert documents_of(like(corpus, more)) == {"4": ["plane"]} and like(corpus, more).values.tolist() == [2]
    assert list(read_unseen(more, corpus, DEFAULTS).documents) == ["1"]


def test_ldac_needs_its_vocabulary_again(saved):
    corpus = read(saved("1 0:1\n"), format="ldac", vocab=["a", "b"])
    assert documents_of(like(corpus, saved("1 1:2\n"), vocab=["a", "b"])) == {"2": ["b", "b"]}
    with pytest.raises(UsageError, match="`vocab`"):
        like(corpus, saved("1 1:2\n"))


@pytest.mark.parametrize(
    ("feed", "name"),
    [
        ("id,status\na,in stock\n", None),
        ("a,17\n", None),
        ("id,stock,alias\na,3,New\n", "alias"),
        ("a,New\n", "column_2"),
    ],
)
def test_only_a_column_of_names_renames_items(saved, feed, name):
    corpus = read(RATINGS, items=saved("id,alias\na,Old\n"))
    assert read_items(ReadOptions(items=saved(feed)), corpus).name == name


def test_items_alone_bring_their_words(saved):
    corpus = read(RATINGS, items=saved("a\tA\twar\n"), tags=3)
    more = like(corpus, None, items=saved("c\tC\tcute|doll\nd\tD\t\n"))
    assert documents_of(more) == {"c": ["cute", "doll"]} and more.times.tolist() == [9, 9]
    assert not len(like(corpus, None, items=saved("id,stock\na,3\n")).words)


@pytest.mark.parametrize("options", [{}, {"items": {"id": ["a"], "tags": ["war"]}, "tags": "tags"}])
def test_histories_in_any_form(saved, options):
    corpus = read(RATINGS, weight="rating", **options)

    def rows(data, **options):
        return rows_of(read_histories(data, corpus, ReadOptions(**options)))

    assert rows(RATINGS) == [("u", "a", 5, 7), ("u", "b", 1, 9)]
    assert rows({"user": ["x"], "item": ["b"]}) == rows({"CustomerID": ["x"], "sku": ["b"]}) == [("x", "b")]
    assert (
        rows(saved("x b a\n"), format="sequences")
        == rows({"x": ["b", "a"]})
        == [("x", "b", 0), ("x", "a", 1)]
    )
    assert rows([["b"], ["a"]]) == [("1", "b", 0), ("2", "a", 0)]


def test_new_texts_replace_openings_but_not_names():
    texts = pl.DataFrame({"id": ["a"], "text": ["tank"]})
    assert list(like(read(texts, text="text"), texts).items.names) == ["tank"]
    named = read(texts, format="text", items={"id": ["a"], "title": ["One"]})
    assert like(named, texts).items.names is None and list(like(named, ["doll"]).items.names) == ["doll"]
