import codecs
import csv
import errno
import io
import re

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from topickin import OutputError, UsageError
from topickin.export import tables, writers
from topickin.export.formats import export
from topickin.export.hive_script import load_statements

TABLES = {"topics", "topic_summary", "themes", "word_topic", "doc_topic", "word_topic_item", "similar"}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("shape", ["log", "text", "collective"])
def test_the_tables_are_the_queries(models, shape, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "CELLS_AT_ONCE", 2000)
    model = models[shape]
    model.export("parquet", tmp_path, n=3, users=shape == "log")
    read = {path.stem: pl.read_parquet(path) for path in tmp_path.iterdir()}
    assert read.keys() == TABLES
    for name, answer in {
        "topics": model.topics(3),
        "topic_summary": model.topic_summary(),
        "similar": model.similar(n=3),
        "doc_topic": model.mixtures(),
    }.items():
        assert_frame_equal(read[name].select(answer.columns), answer)
    words = read["word_topic"]["word"]  # the query sums a word's forms over the kinds
    words = words.filter((words if shape == "log" else words.str.to_lowercase().str.head(4)).is_unique())
    words = words.to_list()[::7]
    linked, answer = read["word_topic_item"].filter(pl.col("word").is_in(words)), model.word(words, 3)
    assert_frame_equal(linked.select(answer.columns), answer)
    assert {*linked["topic_name"], *read["topics"]["topic_name"]} == {*read["topic_summary"]["name"]}
    totals = read["word_topic"].select(pl.col(r"^topic_\d+$").sum()).to_numpy()
    assert np.allclose(totals, 2 if shape == "collective" else 1)
    assert "=1+1" in read["word_topic" if shape == "log" else "doc_topic"]["name"]
    assert read["similar"].filter(query="10002")["query_name"][0] == "=1+1"


def test_csv_is_safe_in_a_spreadsheet(models, tmp_path):
    models["text"].export("csv", tmp_path)
    cells = set()
    for content in contents(tmp_path).values():
        assert content.startswith(codecs.BOM_UTF8)
        rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
        assert len({len(row) for row in rows}) == 1
        cells.update(*rows)
    assert {'神枪手, "黎明"版', "'=1+1", "'-2+3", "1,\t0\n8"} <= cells
    assert not [cell for cell in cells if re.match(r"(?!-[0-9.]+$)[-=+@]", cell)]


def test_hive_columns_never_shift(models, tmp_path):
    model = models["log"]
    model.export("hive", tmp_path)
    rows = [line.split("\t") for line in (tmp_path / "word_topic.tsv").read_text("utf-8").splitlines()]
    assert {len(row) for row in rows} == {53} and len(rows) == model.info()["items"]
    assert {'神枪手, "黎明"版', "=1+1", "a b c"} <= {row[1] for row in rows}
    script = (tmp_path / "load.sql").read_text("utf-8")
    assert script.count("CREATE TABLE") == script.count("LOAD DATA") == 6


def test_a_path_stays_text_in_the_script(tmp_path):
    script = load_statements("t", pl.Schema({"a": pl.String}), tmp_path / "it's; ${x}")
    assert r"/it\047s\073 \044{x}' OVERWRITE" in script


@pytest.mark.parametrize("shape", ["log", "collective"])
def test_users_are_written_only_when_asked_for(models, shape, tmp_path, caplog):
    models[shape].export("csv", tmp_path)
    assert not any(b"private-" in content for content in contents(tmp_path).values())
    assert ("Add `users=True`" in caplog.text) == (shape == "log") != (tmp_path / "doc_topic.csv").exists()


def test_other_files_are_kept(models, tmp_path, caplog):
    (tmp_path / "doc_topic.csv").write_text("mine")
    models["log"].export("csv", tmp_path)
    assert (tmp_path / "doc_topic.csv").read_text() == "mine" and "earlier export" in caplog.text


def test_a_failed_export_changes_nothing(models, tmp_path):
    models["text"].export("hive", tmp_path)
    (tmp_path / "similar.tsv").unlink()
    before = contents(tmp_path)
    (tmp_path / "similar.tsv").mkdir()
    with pytest.raises(OutputError, match=r"similar\.tsv"):
        models["collective"].export("hive", tmp_path)
    (tmp_path / "similar.tsv").rmdir()
    assert contents(tmp_path) == before


@pytest.mark.parametrize("write", [writers.write_csv, writers.write_hive, writers.write_parquet])
def test_a_full_disk_is_an_os_error(write):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        write(iter([pl.DataFrame({"a": ["b"]})]), Full())


@pytest.mark.parametrize(
    ("shape", "to", "options"),
    [
        ("log", "xml", {}),
        ("log", "csv", {"n": 0}),
        ("log", "public", {"users": True}),
        ("text", "csv", {"users": True}),
    ],
)
def test_a_wrong_call_writes_nothing(models, tmp_path, shape, to, options):
    with pytest.raises(UsageError):
        models[shape].export(to, tmp_path / "out", **options)
    assert not contents(tmp_path)


@pytest.mark.parametrize("folder", ["12:30", "run[1]", "{a}", "a*"])
def test_a_folder_that_hive_cannot_load_from_is_refused(models, tmp_path, folder):
    with pytest.raises(OutputError, match="cannot load from"):
        models["text"].export("hive", tmp_path / folder / "tables")
    assert not contents(tmp_path)


@pytest.mark.parametrize(
    ("to", "file"),
    [("csv", "topics.csv"), ("parquet", "topics.parquet"), ("hive", "topics.tsv"), ("norm-csv", "")],
)
def test_an_export_replaces_only_an_earlier_one(models, tmp_path, to, file):
    def write(path, **options):
        export(models["text"].view, to, path, n=1, any_topics=True, **options)

    write(tmp_path / "twice")
    write(tmp_path / "twice")
    mine = tmp_path / "mine" / file
    mine.parent.mkdir(exist_ok=True)
    mine.write_text("topic,name\n1,war\n")
    with pytest.raises(OutputError, match="force"):
        write(tmp_path / "mine")
    with pytest.raises(OutputError, match="an input"):
        write(tmp_path / "mine", force=True, inputs=[mine])
    assert mine.read_text() == "topic,name\n1,war\n"
    write(tmp_path / "mine", force=True)
    assert mine.read_bytes() == (tmp_path / "twice" / file).read_bytes()


@pytest.mark.parametrize("to", ["csv", "vectors"])
def test_an_export_with_users_is_private(models, tmp_path, to):
    (tmp_path / "plain").touch()
    for users, mode in ((False, (tmp_path / "plain").stat().st_mode & 0o777), (True, 0o600)):
        export(models["log"].view, to, tmp_path / str(users), users=users, dimensions=8)
        assert {path.stat().st_mode & 0o777 for path in (tmp_path / str(users)).iterdir()} == {mode}
