import gzip
import io

import pandas as pd
import polars as pl
import pytest
from reading_helpers import documents_of, grouped, read

from topickin.errors import DataError, UsageError
from topickin.io import files


@pytest.fixture
def frame(clean_pairs):
    return pl.DataFrame(clean_pairs, ["user_id", "item_id"], orient="row").cast(pl.Int64)


@pytest.mark.parametrize("write", ["write_parquet", "write_excel", "write_ndjson", "write_csv"])
def test_file_formats_are_told_by_content(frame, clean_pairs, tmp_path, write):
    path = tmp_path / "安装 [1].xlsx"
    getattr(frame.select("item_id", "user_id"), write)(path)
    assert documents_of(read(path)) == grouped(clean_pairs)


def test_frames(frame, clean_pairs):
    with_gap = pd.concat([frame.to_pandas(), pd.DataFrame({"user_id": [None], "item_id": [101.0]})])
    for data in (frame, frame.lazy(), frame.to_pandas(), with_gap, frame.to_pandas().set_index("user_id")):
        assert documents_of(read(data)) == grouped(clean_pairs)


def test_a_folder_of_parquet_parts(frame, clean_pairs, tmp_path):
    for part, (start, size) in enumerate([(0, 19), (19, 0), (19, 21)]):
        frame.slice(start, size).write_parquet(tmp_path / f"part-{part}.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert documents_of(read(tmp_path)) == grouped(clean_pairs)


def test_standard_input(inputs, clean_pairs, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO((inputs / "clean.tsv.gz").read_bytes())))
    assert documents_of(read("-")) == grouped(clean_pairs)


@pytest.mark.parametrize(
    "text",
    [
        "alice\ttetris\nbob\tdoom\n",
        "alice\tcom.example.game\n9001\t101\n9002\t102\n",
        "david\tgame\nbob\tdoom\n",
        "user_1\titem_1\nuser_2\titem_1\n",
        "player\tgame\nplayer\tdoom\nbob\tgame\n",
    ],
)
def test_a_first_row_of_text_ids_is_data(saved, text):
    assert documents_of(read(saved(text))) == grouped(line.split("\t") for line in text.splitlines())


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("id,item_id,user_id\n1,a,u\n2,b,u\n", {}),
        ("游戏ID,用户ID\na,u\nb,u\n", {}),
        (",buyerId,thingId\n0,u,a\n1,u,b\n", {}),
        ("what,who\na,u\nb,u\n", {"user": "WHO"}),
        ("who,what\nu,a\nu,b\n", {"header": True}),
        ("a,u\nb,u\n", {"user": 2, "item": "1"}),
        ("u<>a\nu<>b", {"sep": "<>"}),
        ("u\ta\ru\tb\r", {"sep": "\\t"}),
        ("user\titem\nu\ta\nuser\titem\nu\tb\n", {}),
        ("u\ta\textra\nu\tb\n", {}),
    ],
)
def test_columns(saved, text, options):
    assert documents_of(read(saved(text), **options)) == {"u": ["a", "b"]}


def test_weights_and_times_follow_their_rows(saved, caplog):
    corpus = read(
        saved("user;item;w;year\nu;a;0,5;1990\nv;b;0;1991\nv;a;2;1992\nu;c;3;1993\n"), weight="w", time=4
    )
    assert documents_of(corpus) == {"u": ["a", "c"], "v": ["a"]}
    assert corpus.values.tolist() == [0.5, 3, 2] and corpus.times.tolist() == [1990, 1993, 1992]
    assert "1 row of weight 0" in caplog.text


@pytest.mark.parametrize("weight", ["many", "", "inf", "1e99", "1,234"])
def test_a_bad_weight_names_its_line(saved, weight):
    with pytest.raises(DataError, match=r"line 3.*weight"):
        read(saved(f"1\t2\t3\n\n1\t3\t{weight}\n"), weight=3)


def test_a_bad_time_names_its_line(saved):
    with pytest.raises(DataError, match="line 4"):
        read(saved("1\t2\t2015-01-31\n\n1\t3\t2015-01-31\n1\t4\tsoon\n"), time=3)


def test_min_users_counts_distinct_users(saved, caplog):
    corpus = read(saved("1\ta\n1\ta\n2\tb\n3\tb\n3\tc\n"), min_users=2)
    assert documents_of(corpus) == {"2": ["b"], "3": ["b"]}
    assert "removed 2 items, 3 rows and 1 user" in caplog.text
    with pytest.raises(DataError, match="leaves nothing"):
        read(saved("1\ta\n"), min_users=2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "an image"),
        (b"1\t2\n3\t\x004\n", "line 2: a NUL"),
        ("1\t2\n".encode("utf-16-le"), 'encoding="utf-16"'),
        (gzip.compress(b"1\t2\n" * 1000, mtime=0)[:-9], "gzip"),
        (b"PAR1\x15 cut short", "cannot be read"),
        (b"PK\x03\x04 cut short", "Excel workbook"),
        (b'{"user": 1, "item": 2}\n{"user": \n', "line 2: not a JSON"),
        (b"1,2\n1,3\n1,2,5\n", "line 3: 3 fields"),
        (b"1#2\n1#3\n", "`sep`"),
        (b"1\t" * 30_000, "columns"),
    ],
)
def test_damaged_files(saved, content, message):
    with pytest.raises(DataError, match=message):
        read(saved(content))


def test_a_line_past_the_limit(saved, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_BYTES", 2**21)
    with pytest.raises(DataError, match="line 2: the row is longer than 2 MB"):
        read(saved("1\t2\n" + "x" * 2**22))


def test_other_bad_input(tmp_path):
    with pytest.raises(DataError, match="no such file"):
        read(tmp_path / "absent.tsv")
    with pytest.raises(DataError, match="row 2: a cell holds a NUL"):
        read(pl.DataFrame({"user": ["a", "b\0"], "item": [1, 2]}))
    with pytest.raises(DataError, match="scientific notation"):
        read(pl.DataFrame({"user": [2.0**60], "item": [1]}))
    with pytest.raises(UsageError, match="Did you mean 'hours'"):
        read(pl.DataFrame({"user": [1], "item": [1], "hours": [1]}), weight="huors")
    with pytest.raises(UsageError, match="not int"):
        read(5)


@pytest.mark.parametrize(
    "options",
    [
        {"format": "csv"},
        {"sep": ""},
        {"encoding": "klingon"},
        {"encoding": "base64"},
        {"items_sep": ","},
        {"format": "tokens", "text": "text"},
        {"format": "pairs", "text": "text"},
        {"user": 1, "item": "1"},
        {"min_users": -1},
        {"min_docs": 2},
        {"where": "stars > 3"},
        {"vocab": ["a"]},
    ],
)
def test_options_that_cannot_apply(inputs, options):
    with pytest.raises(UsageError):
        read(inputs / "clean.tsv", **options)
