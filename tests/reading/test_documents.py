"""Texts, documents that come cut, collective inputs, and more data for a model."""

import numpy as np
import polars as pl
import pytest
from reading_helpers import documents_of, read
from scipy import sparse

from topickin.data.id_map import IdMap
from topickin.data.reading.new_data import read_like
from topickin.data.reading.read import read_item_table
from topickin.data.recipe import ReadOptions
from topickin.errors import DataError, UsageError

LOG = pl.DataFrame({"user_id": ["u", "v", "u"], "item_id": ["2", "1", "9"], "year": [2000, 2002, 2010]})
APPS = pl.DataFrame(
    {
        "item_id": ["1", "2", "3", "4"],
        "name": ["One", "Two", "Three", "Four"],
        "stars": [5, 1, 4, 4],
        "released": [1991, 1992, 1993, 1994],
        "tags": ["war|retro", "cute", "", ""],
        "about": ["tank battle", "doll dress", "tank doll", ""],
    }
)
WORDS = pl.DataFrame({"item_id": ["1", "5", "1"], "word": ["null", "b", "c"], "count": [2, 1, 0]})


def like(corpus, data, **options):
    return read_like(data, corpus, ReadOptions(**options))


def test_each_column_is_a_kind():
    corpus = read(APPS, text="about", tags="tags", time="released", weight="stars", where="stars > 3")
    assert documents_of(corpus) == {"1": ["tank", "battle", "war", "retro"], "3": ["tank", "doll"], "4": []}
    assert [kind.name for kind in corpus.modalities] == ["about", "tags"]
    assert corpus.times.tolist() == [1991] * 4 + [1993] * 2 and corpus.values.tolist() == [5] * 4 + [4] * 2
    assert list(corpus.items.names) == ["One", "Three", "Four"]
    assert pl.read_parquet(corpus.items.columns).columns == ["item_id", "name", "stars", "released", "tags"]


def test_texts_without_ids_are_numbered(saved):
    expected = {"1": ["tank", "battle"], "2": ["doll"]}
    assert documents_of(read(["tank battle", "doll"])) == expected
    assert documents_of(read(pl.Series(["tank battle", "doll"]))) == expected
    assert documents_of(read(saved("text\ntank, battle\ndoll\n"), format="text")) == expected


def test_a_folder_of_texts(saved):
    saved("doll", "texts/more/b.txt")
    folder = saved("tank\nbattle", "texts/a.txt").parent
    assert documents_of(read(folder, text="text")) == {"a": ["tank", "battle"], "more/b": ["doll"]}


def test_own_stop_words_and_dictionary(saved):
    corpus = read(["tank 云朵换装"], stop_words=saved("\ufefftank\r\n"), dictionary=["云朵换装"])
    assert documents_of(corpus) == {"1": ["云朵换装"]}


def test_stray_quotes_swallow_nothing(saved):
    corpus = read(saved('id\ttext\n1\t"tank\n2\tdoll"\n3\t"war\nplane"\n'), text="text")
    assert documents_of(corpus) == {"1": ["tank"], "2": ["doll"], "3": ["war", "plane"]}


def test_an_id_with_two_texts_is_refused(saved):
    assert len(read(saved("id\ttext\n1\ttank\n1\ttank\n"), text="text").words) == 1
    with pytest.raises(DataError, match="line 3: the id '1' comes again"):
        read(saved("id\ttext\n1\ttank\n1\tdoll\n"), text="text")


def test_counts_become_tokens(saved):
    expected = {"1": ["a", "a", "c"], "2": [], "3": ["b"]}
    matrix = np.array([[2, 0, 1], [0, 0, 0], [0, 1, 0]])
    assert documents_of(read([["a", "a", "c"], [], ("b",)])) == expected
    assert documents_of(read(sparse.csc_matrix(matrix), vocab=list("abc"))) == expected
    assert documents_of(read(saved("2 0:2 2:1\n0\n1 1:1\n"), format="ldac", vocab=list("abc"))) == expected
    assert read(matrix / 2).values.tolist() == [1, 0.5, 0.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [("1 0:1\n2 0:1\n", "line 2: not LDA-C"), ("1 3:1\n", "line 1: word 3"), ("1 0:9999999999\n", "limit")],
)
def test_bad_ldac(saved, text, message):
    with pytest.raises(DataError, match=message):
        read(saved(text), format="ldac", vocab=list("abc"))


def test_cut_documents_are_filtered_only_on_request():
    documents = [["common", f"rare{number}"] for number in range(200)]
    assert len(read(documents).words) == 400
    assert documents_of(read([["a", "b"], ["a"]], min_docs=2)) == {"1": ["a"], "2": ["a"]}


def test_cut_documents_take_an_item_table():
    corpus = read([["a"], ["b"], ["c"]], items=APPS, where="stars > 3", time="released")
    assert documents_of(corpus) == {"1": ["a"], "3": ["c"]}
    assert list(corpus.items.names) == ["One", "Three"] and corpus.times.tolist() == [1991, 1993]


def test_collective():
    corpus = read(LOG, items=APPS, text="about", words=WORDS, time="year")
    assert corpus.is_collective
    assert list(documents_of(corpus).items()) == [
        ("2", ["u", "doll", "dress"]),
        ("1", ["v", "tank", "battle", "null", "null"]),
        ("9", ["u"]),
        ("3", ["tank", "doll"]),
        ("5", ["b"]),
    ]
    assert list(corpus.items.names) == ["Two", "One", "", "Three", ""]
    assert corpus.times[corpus.indptr[1:] - 1].tolist() == [2000, 2002, 2010, 2004, 2004]


def test_filters_on_a_log_and_a_collective():
    assert documents_of(read(LOG, items=APPS, where="stars > 3")) == {"v": ["1"]}
    corpus = read(LOG, items=APPS, text="about", words=WORDS, where="stars > 3")
    assert list(corpus.documents) == ["1", "3"] and list(corpus.modalities[2].vocabulary) == ["null"]
    corpus = read(LOG, items=APPS, text="about", where="stars > 3", min_users=1)
    assert list(corpus.modalities[1].vocabulary) == ["tank", "battle"]
    with pytest.raises(DataError, match="leaves nothing"):
        read(LOG, items=APPS, where="stars > 9")


def test_an_item_table_must_share_ids_with_the_data():
    assert list(read_item_table(ReadOptions(items=APPS), IdMap.of(["3", "8"])).names) == ["Three", ""]
    with pytest.raises(DataError, match="`id`"):
        read(LOG, items=APPS, id="name")


def test_more_texts_are_cut_the_same_way(saved):
    corpus = read(APPS, text="about", tags="tags", stop_words=["dress"])
    assert documents_of(like(corpus, ["dress plane", ""])) == {"5": ["plane"], "6": []}
    assert documents_of(like(corpus, [["dress"]])) == {"5": ["dress"]}
    more = like(corpus, saved("key\ttags\tabout\n7\topen world\tdress plane\n"))
    assert documents_of(more) == {"7": ["plane", "open world"]}
    assert [kind.text for kind in more.modalities] == [kind.text for kind in corpus.modalities]
    only_tags = like(corpus, APPS, tags="tags")
    assert [len(kind.vocabulary) for kind in only_tags.modalities] == [0, 3]


def test_more_data_for_a_collective():
    corpus = read(LOG, items=APPS, text="about", words=WORDS)
    assert documents_of(like(corpus, LOG, items=APPS, words=WORDS)) == documents_of(corpus)
    assert documents_of(like(corpus, LOG)) == {"2": ["u"], "1": ["v"], "9": ["u"]}
    texts = like(corpus, APPS)
    assert texts.is_collective and documents_of(texts)["1"] == ["tank", "battle"]


def test_more_data_for_a_log_and_for_cut_documents(saved):
    log = read(LOG, time="year")
    assert like(log, LOG, time="year").times.tolist() == log.times.tolist()
    assert like(log, [["1", "2"]]).is_log
    with pytest.raises(UsageError, match="knows no words"):
        like(log, ["tank"])
    cut = read([["a"]])
    assert documents_of(like(cut, saved("d\tA\tb\n"))) == {"d": ["A", "b"]}
    assert documents_of(like(cut, ["A b"])) == {"2": ["A", "b"]}


def test_records_with_lists_and_nested_columns():
    records = [{"id": 1, "tags": ["war", "retro"], "shots": [{"url": "a"}], "icon": b"\xff"}, {"id": 2}]
    assert documents_of(read(records, tags="tags")) == {"1": ["war", "retro"], "2": []}
