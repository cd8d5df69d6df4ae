"""Compression, archives, folders and nested columns. Spark 4 wrote the files of inputs/spark."""

import bz2
import gzip
import io
import lzma
import pickle
import sys
import tarfile
import zipfile
import zlib

import cramjam
import polars as pl
import pytest

from topickin.errors import DataError
from topickin.io import files
from topickin.io.arrays import as_lists
from topickin.io.sources import Layout, first_table, open_tables

ROWS = [(f"u{row // 7}", str(row * 7919 % 3000)) for row in range(3000)]
TEXT = "".join(f"{user}\t{item}\n" for user, item in ROWS).encode()


def rows_of(data, **layout):
    tables = open_tables(data, Layout(**layout))
    pieces = (p for t in tables for p in t.pieces({str(at): at for at in range(len(t.headings))}))
    return [row for piece in pieces for row in piece.drop("line").rows()]


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def hadoop(compress):
    """Blocks of two chunks, as after a write that was larger than the codec's buffer."""

    def framed(text):
        content = b""
        for block in (text[at : at + 9000] for at in range(0, len(text), 9000)):
            chunks = [bytes(compress(half)) for half in (block[:4000], block[4000:]) if half]
            content += len(block).to_bytes(4) + b"".join(len(chunk).to_bytes(4) + chunk for chunk in chunks)
        return content

    return framed


CODECS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": cramjam.zstd.compress,
    "deflate": zlib.compress,
    "fast deflate": lambda text: zlib.compress(text, 1),
    "snappy": cramjam.snappy.compress,
    "lz4": cramjam.lz4.compress,
    "hadoop snappy": hadoop(cramjam.snappy.compress_raw),
    "hadoop lz4": hadoop(lambda text: cramjam.lz4.compress_block(text, store_size=False)),
}


@pytest.mark.parametrize("codec", CODECS)
def test_compressed_text_whole_joined_and_cut_short(saved, codec):
    packed = bytes(CODECS[codec](TEXT))
    assert rows_of(saved(packed + packed)) == 2 * ROWS
    with pytest.raises(DataError, match="cut short or damaged"):
        rows_of(saved(packed[: len(packed) // 2]))


@pytest.mark.parametrize("first", ["x", "x^", "ORC", "Obj", "BZh9", "SEQ", "PAR1"])
def test_text_may_begin_like_a_binary_file(saved, first):
    assert rows_of(saved(f"{first}\x011\nu\x012\n"), header=False) == [(first, "1"), ("u", "2")]


def test_a_zip_is_a_file_or_a_folder(saved, inputs):
    assert rows_of(saved(zipped({"log.tsv.gz": gzip.compress(TEXT), "__MACOSX/._log": b"\0"}))) == ROWS
    parts = {"log/dt=2/0": "u2\t102\n", "log/dt=1/0": "u1\t101\n", "log/_SUCCESS": ""}
    assert rows_of(saved(zipped(parts))) == [("u1", "101", "1"), ("u2", "102", "2")]
    for name in ("spark/log.orc", "spark/decimals.parquet", "long-numeric-ids.xlsx"):
        assert rows_of(saved(zipped({"file": (inputs / name).read_bytes()}))) == rows_of(inputs / name)


def test_other_binary_files_are_named(saved, inputs):
    avro, tar = io.BytesIO(), io.BytesIO()
    pl.DataFrame({"a": [1]}).write_avro(avro)
    with tarfile.open(fileobj=tar, mode="w:gz") as archive:
        archive.add(inputs / "clean.tsv", "clean.tsv")
    for what, content in {
        "an Avro file": avro.getvalue(),
        "a tar archive": tar.getvalue(),
        "a Python pickle": pickle.dumps(ROWS),
        "a topickin model": (inputs.parent / "storage/saved/v1-log.tk").read_bytes(),
        "a Word document": zipped({"word/document.xml": "", "[Content_Types].xml": ""}),
    }.items():
        with pytest.raises(DataError, match=f"this is {what}"):
            rows_of(saved(content))


def test_orc_without_its_extra_gives_the_command(inputs, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(DataError, match=r"pip install 'topickin\[orc\]'"):
        rows_of(inputs / "hive-orc")


@pytest.mark.parametrize(
    ("marker", "given", "name"),
    [
        ("t/_delta_log/0.json", "", "Delta"),
        ("t/_delta_log/0.json", "t/data/dt=1", "Delta"),
        ("t/.hoodie/hoodie.properties", "t", "Hudi"),
        ("t/metadata/v1.metadata.json", "t", "Iceberg"),
        ("t/metadata/00001-ab.metadata.json", "t/data", "Iceberg"),
        ("t/data/dt=1/delete_delta_0000002_0000002_0000/bucket_00000", "t", "transactional"),
        ("t/base_0000005_v0000012/bucket_00000", "t", "transactional"),
    ],
)
def test_tables_that_keep_old_files_are_refused(saved, tmp_path, marker, given, name):
    saved(TEXT, "t/data/dt=1/part-0")
    saved("{}", marker)
    with pytest.raises(DataError, match=rf"{name}.*\n.*Export the current rows"):
        rows_of(tmp_path / given)


def test_the_parts_of_a_folder_have_one_set_of_columns(saved, tmp_path):
    saved('{"user_id": "u1"}\n', "json/dt=1/0")
    saved('{"day": 5, "item_id": 2, "user_id": "u2"}\n', "json/dt=2/0")
    expected = [("u1", "", "", "1"), ("u2", "5", "2", "2")]
    assert rows_of(tmp_path / "json") == expected
    assert rows_of(tmp_path / "json", parts=slice(1, 2)) == expected[1:]
    table = first_table(tmp_path / "json", Layout())
    assert (table.headings, table.partitions) == (("user_id", "day", "item_id", "dt"), (3,))
    assert pickle.loads(pickle.dumps(table)).sample.rows() == expected[:1]

    for name, text in {"a": "user_id,item_id\nu1,1\n", "b": "item_id,user_id\n2,u2\n", "c": "u3,3\n"}.items():
        saved(text, f"csv/{name}")
    for header in (None, True):
        assert rows_of(tmp_path / "csv", header=header) == [("u1", "1"), ("u2", "2"), ("u3", "3")]
    saved("item_id,name\n1,Tank\n", "csv/d")
    with pytest.raises(DataError, match="parts of one table"):
        rows_of(tmp_path / "csv")


def test_sparks_escapes(inputs):
    names = [row[1] for row in rows_of(inputs / "spark/nested.parquet")]
    assert names[:2] == ['7" Tablet, HD', '"quoted"']
    for name in ("names.csv", "names.tsv", "nested.json", "nested.orc"):
        assert [row[1] for row in rows_of(inputs / "spark" / name)] == names


def test_a_backslash_is_text_in_excels_csv(saved):
    text = 'id,name\n1,"C:\\a, b\\"\n2,"\\\\server, ""x"""\n3,"{""a"":""\\""""}"\n'
    assert [name for _, name in rows_of(saved(text))] == ["C:\\a, b\\", '\\\\server, "x"', '{"a":"\\""}']


@pytest.mark.parametrize("name", ["nested.txt", "nested.json", "nested.orc", "nested.parquet", "arrays.csv"])
def test_sparks_arrays_and_maps(inputs, name):
    row = rows_of(inputs / "spark" / name)[2]
    tags, pairs = as_lists(pl.Series([row[1 if name == "arrays.csv" else 2], row[3]]), "|").to_list()
    assert tags == ["war", 'ta"nk, x'] and sorted(pairs) == ["age:3", "os:ios"]


@pytest.mark.parametrize(
    "cell",
    [
        *(
            "war|a b",
            "war\x02\\N\x02a b",
            '["war",null,"a b"]',
            "[war, a b]",
            "['war', 'a b']",
            "['war' 'a b']",
        ),
        *(
            "war\x030.9\x02a b\x031",
            '{"war":0.9,"a b":1}',
            "{war -> 0.9, a b -> 1}",
            "{'war': 0.9, 'a b': 1}",
        ),
    ],
)
def test_arrays_and_maps_of_weights(cell):
    assert as_lists(pl.Series([cell, "[new]|[hot]"]), "|").to_list() == [["war", "a b"], ["[new]", "[hot]"]]


def test_json_values_keep_their_digits_and_lines(saved):
    text = '\n{"a": 12345678901234567890, "b": "\\u67aa\\n\\""}\n\n{"b": true, "a": 1.50}\n'
    (table,) = open_tables(saved("[" + text.replace("}\n\n", "},") + "]", "array"), Layout())
    assert (
        table.sample.rows() == rows_of(saved(text)) == [("12345678901234567890", '枪\n"'), ("1.50", "true")]
    )
    assert [list(p["line"]) for t in open_tables(saved(text), Layout()) for p in t.pieces({"a": 0})] == [
        [2, 4]
    ]


def test_the_encoding_of_training_applies_only_to_what_is_not_utf8(saved):
    for encoding in ("utf-8", "latin-1"):
        assert files.read_text(saved("é".encode(encoding)), earlier="latin-1") == "é\n"
    with pytest.raises(DataError, match='encoding="latin-1"'):
        files.read_text(saved("é".encode("latin-1")), option="encoding")


def test_a_quote_after_a_backslash_in_standard_csv_and_in_sparks(saved):
    assert rows_of(saved('"u1","\\",",a"\n"u2","b","c"\n')) == [("u1", "\\", ",a"), ("u2", "b", "c")]
    assert rows_of(saved('1,"7\\""\n2,b\n')) == [("1", '7"'), ("2", "b")]


def test_json_below_a_comment_is_not_taken_for_csv(saved):
    with pytest.raises(DataError, match="line 1: not a JSON object"):
        rows_of(saved('# installs\n{"user": 1, "item": 2}\n'))
