"""Texts, documents that come cut, collective inputs, and more data for a model."""

import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from reading_helpers import documents_of, like, read
from scipy import sparse

from topickin.data.id_map import IdMap
from topickin.data.reading.read import read_item_table
from topickin.data.recipe import ReadOptions
from topickin.data.where import matching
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


def test_each_column_is_a_modality():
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


@pytest.mark.parametrize(
    ("suffix", "options"),
    [(".md", {}), (".rst", {"format": "text"}), ("", {"format": "text"}), ("", {"text": "text"})],
)
def test_each_file_of_a_folder_is_a_document(saved, suffix, options):
    saved("doll\ndress", f"posts/toys/1{suffix}")
    saved(b"\x89PNG\0", "posts/toys/doll.png")
    folder = saved("tank\nbattle", f"posts/war/1{suffix}").parents[1]
    corpus = read(folder, **options)
    assert documents_of(corpus) == {"toys/1": ["doll", "dress"], "war/1": ["tank", "battle"]}
    assert list(read(folder, where="folder = 'war'", **options).documents) == ["war/1"]


def test_a_zip_of_documents_whose_stems_clash(tmp_path):
    with zipfile.ZipFile(tmp_path / "notes.zip", "w") as archive:
        for name, text in {"a.md": "tank", "a.txt": "doll", "more/b.md": "plane"}.items():
            archive.writestr(name, text)
    assert documents_of(read(tmp_path / "notes.zip")) == {
        "a.md": ["tank"],
        "a.txt": ["doll"],
        "more/b": ["plane"],
    }


@pytest.mark.parametrize("name", ["000000_0", "part-00000.txt", "apps.tsv"])
def test_the_parts_of_a_table_are_no_documents(saved, name):
    folder = saved("7\ttank\n8\tdoll\n", f"export/{name}").parent
    assert documents_of(read(folder, format="text")) == {"7": ["tank"], "8": ["doll"]}


def test_a_gensim_corpus():
    class Streamed:
        def __iter__(self):
            return iter([[(0, 2), (1, 1)], [], [(2, 1.0)]])

    expected, words = {"1": ["a", "a", "b"], "2": [], "3": ["c"]}, dict(enumerate("abc"))
    assert documents_of(read(Streamed(), vocab=words)) == expected
    assert documents_of(read(Streamed(), dictionary=words)) == expected
    assert documents_of(read(Streamed(), vocab={"c": 2, "a": 0, "b": 1})) == expected
    assert documents_of(read(Streamed()))["1"] == ["0", "0", "1"]
    assert read([[(0, 0.25), (1, 2.0)]]).values.tolist() == [0.25, 2]
    with pytest.raises(DataError, match="no word 2"):
        read(Streamed(), vocab=["a", "b"])


def test_the_index_of_a_series_gives_the_ids():
    texts = pd.Series(["tank", "plane", "doll"])
    assert list(read(texts).documents) == ["1", "2", "3"]
    assert list(read(texts.iloc[[0, 2]]).documents) == ["0", "2"]
    assert list(read(texts.set_axis([7.0, 8.0, 9.0]).str.split()).documents) == ["7", "8", "9"]
    assert list(read(texts.set_axis(["a", "a", "b"])).documents) == ["1", "2", "3"]
    assert documents_of(read({"x": "tank", "y": "doll"})) == {"x": ["tank"], "y": ["doll"]}


def test_an_item_table_that_counts_from_zero(saved):
    titles = pl.DataFrame({"id": [0, 1], "title": ["First", "Second"]})
    for data, options in [(saved("1 0:1\n1 1:1\n"), {"format": "ldac"}), (["tank", "doll"], {})]:
        corpus = read(data, items=titles, **options)
        assert list(corpus.documents) == ["0", "1"] and list(corpus.items.names) == ["First", "Second"]


@pytest.mark.parametrize("holder", ["texts", "items"])
def test_a_text_of_weight_0_is_skipped(holder):
    tables = {"texts": APPS.select("item_id", "about"), "items": APPS.select("item_id", "name")}
    tables[holder] = tables[holder].with_columns(uses=pl.Series([2, 0, 1, 1]))
    corpus = read(tables["texts"], format="text", items=tables["items"], weight="uses")
    assert list(corpus.items.names) == ["One", "Three", "Four"] and corpus.values.tolist() == [2, 2, 1, 1]


def test_conditions_on_tags_and_on_partitions(saved):
    saved("item_id,tags\n1,war|retro\n", "apps/store=north/part-0.csv")
    folder = saved("item_id,tags\n2,cute\n", "apps/store=south/part-0.csv").parents[1]
    items = read(LOG, items=folder, tags="tags").items
    assert matching(items, "tags like '%war%'").tolist() == [False, True, False]
    assert matching(items, "store = 'south'").tolist() == [True, False, False]


def test_item_rows_that_the_log_lacks_are_kept_aside():
    spare = read(LOG, items=APPS, where="stars > 3").spare_items
    assert list(spare.ids) == ["2", "3", "4"] and list(spare.table.names) == ["Two", "Three", "Four"]


def test_a_folder_that_is_no_log_points_to_the_format(saved):
    with pytest.raises(DataError, match='`format="text"`'):
        read(saved("From: ann\nSubject: tanks and planes\nThey fly\n", "posts/war/1").parents[1])


def test_a_series_with_a_missing_text():
    assert documents_of(read(pd.Series(["tank", None], dtype="string"))) == {"1": ["tank"], "2": []}
