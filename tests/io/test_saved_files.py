"""Each file of tests/inputs gives its stated result."""

import pytest
from reading_helpers import documents_of, grouped, read

from topickin.errors import DataError
from topickin.io.sources import Layout, open_tables

SAME_AS_CLEAN = [
    "clean.tsv", "header.tsv", "bom-crlf.tsv", "quoted.csv", "semicolon.csv", "spaces.txt", "hive-ctrl-a.txt",
    "hive-parts", "clean.tsv.gz", "blank-rows.tsv", "title-row.tsv", "null-ids.tsv", "preference.tsv",
    "hive-deflate", "hive-snappy", "hive-orc", "pandas-float-ids.csv", "json-parts",
    "spark/log.csv.lz4", "spark/log.csv.snappy", "spark/log.orc", "spark/decimals.orc",
    "spark/decimals.parquet", "spark/decimals.json", "spark/decimals.csv",
]  # fmt: skip


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_logs_give_the_rows_of_the_clean_one(inputs, clean_pairs, name):
    corpus = read(inputs / name)
    assert list(documents_of(corpus).items()) == list(grouped(clean_pairs).items())
    assert list(corpus.item_ids) == ["101", "102", "103", "104", "201", "202", "203", "204"]
    assert corpus.is_log and corpus.values is None


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("hive-warn.tsv", "line 41.*WARN"),
        ("excel-mangled-ids.tsv", "line 9.*scientific notation.*Excel"),
        ("one-field.tsv", "line 21"),
        ("empty.tsv", "no data rows"),
        ("header-only.tsv", "no data rows"),
        ("beeline-table.txt", r"beeline.*\n.*--outputformat=tsv2"),
        ("delta-table", "Delta Lake"),
        ("long-numeric-ids.xlsx", "row 2.*Excel.*rounded"),
        ("stray-cell.xlsx", "XFD1048576"),
        ("spark/sequence-file", "SequenceFile"),
        ("spark/rc-file", "RCFile"),
        ("spark/empty.orc", "no data rows"),
    ],
)
def test_bad_logs_are_refused(inputs, name, message):
    with pytest.raises(DataError, match=f"{name}.*{message}"):
        read(inputs / name)


def test_rows_without_an_id_are_counted(inputs, caplog):
    read(inputs / "null-ids.tsv")
    assert "Skipped 4 rows" in caplog.text and "line 6" in caplog.text


@pytest.mark.parametrize(("name", "skipped"), [("pandas-float-ids.csv", "2 rows"), ("json-parts", "1 row")])
def test_gaps_are_skipped_and_the_ids_match_the_names(inputs, caplog, name, skipped):
    assert all(read(inputs / name, items=inputs / "names.csv").items.names)
    assert f"Skipped {skipped}" in caplog.text


def test_a_partition_may_hold_the_items(inputs, clean_pairs):
    documents = documents_of(read(inputs / "partitioned-by-item"))
    assert sorted((user, item) for user in documents for item in documents[user]) == sorted(clean_pairs)


def test_sparks_escaped_quote(inputs):
    assert read(inputs / "clean.tsv", items=inputs / "names-spark.csv").items.names[0] == '7" Tablet, HD'


@pytest.mark.parametrize("name", ["tags-hive-array.txt", "tags-json-array.tsv"])
def test_an_array_holds_tags(inputs, name):
    assert set(read(inputs / name, tags=3).modalities[0].vocabulary) == {"war", "tank", "dress", "doll"}


def test_a_pandas_index_holds_the_ids(inputs):
    documents = read(inputs / "texts-pandas-index.parquet", text="description").documents
    assert list(documents) == ["101", "102", "103", "104", "201", "202", "203", "204"]


def test_a_small_weight_keeps_its_row(inputs):
    corpus = read(inputs / "preference.tsv", weight=3)
    assert len(corpus.words) == 40
    assert corpus.values[:3].tolist() == [0.25, 1, 3.5]


def test_leading_zeros_make_another_id(inputs):
    items = list(read(inputs / "leading-zeros.tsv").item_ids)
    assert len(items) == 8 and {"007", "7"} <= set(items)


@pytest.mark.parametrize(
    ("name", "encoding"), [("names.csv", None), ("names-gbk.csv", "gbk"), ("names-utf16.txt", "utf-16")]
)
def test_names(inputs, name, encoding):
    corpus = read(inputs / "clean.tsv", items=inputs / name, items_encoding=encoding)
    names = dict(zip(corpus.item_ids, corpus.items.names, strict=True))
    assert len(names) == 8 and all(names.values())
    assert names["102"] == '神枪手, "黎明"版'
    assert corpus.items.packages[0] == "com.example.tank"


@pytest.mark.parametrize("name", ["names-gbk.csv", "names-utf16.txt"])
def test_another_encoding_names_its_option(inputs, name):
    with pytest.raises(DataError, match="items_encoding"):
        read(inputs / "clean.tsv", items=inputs / name)


def test_texts(inputs, caplog):
    texts = documents_of(read(inputs / "texts.tsv", text="text"))
    assert list(texts) == [f"t{number:02}" for number in range(1, 11)]
    assert "枪" in texts["t01"] and "苹果" in texts["t02"]
    assert {"dota", "spa", "iphone4s"} <= set(texts["t03"])
    assert texts["t04"] == texts["t03"]
    assert texts["t05"] == texts["t06"] == []
    assert "坦克" in texts["t07"] and "面膜" in texts["t08"] and "下载" in texts["t09"]
    assert {"tank", "game", "computer"} <= set(texts["t10"])
    assert "2 empty documents" in caplog.text


def test_the_toy_corpus(inputs):
    corpus = read(inputs / "toy-corpus.tsv", format="tokens")
    assert (len(corpus.documents), len(corpus.words), len(corpus.modalities[0].vocabulary)) == (7, 34, 18)
    assert documents_of(corpus)["doc1"] == ["枪", "游戏", "计算机", "dota", "电脑"]


def test_public_data(public_data):
    ap = read(public_data / "ap/ap.dat.gz", format="ldac", vocab=public_data / "ap/vocab.txt")
    assert (len(ap.documents), len(ap.words)) == (2246, 435_838)
    papers = read(public_data / "citeulike/library.tsv.gz", words=public_data / "citeulike/words.tsv.gz")
    assert [len(kind.vocabulary) for kind in papers.modalities] == [7947, 19_998]
    assert len(papers.words) == 134_860 + 804_343
    films = public_data / "movietweetings"
    ratings = read(films / "ratings.dat.gz", sep="::", items=films / "movies.dat.gz", items_sep="::", time=4)
    assert (len(ratings.words), ratings.time_format) == (100_000, "seconds")
    assert ratings.items.names[0] == "Skyfall (2012)"


def test_a_run_of_a_folders_parts_is_read_alone(tmp_path):
    for part in "abcd":
        (tmp_path / part).write_text("u1\t101\n")
    tables = open_tables(tmp_path, Layout(is_log=True, parts=slice(1, 3)))
    assert [table.name for table in tables] == [str(tmp_path / part) for part in "bc"]
