import pytest
from reading_helpers import documents_of

from topickin.data.reading.lda_rows import read_lda_rows
from topickin.errors import DataError


def test_a_topic_column_is_the_start(saved, caplog):
    path = saved("d\ta\t2\ne\tb\t1\n\nd\tb\t3\n")
    rows = read_lda_rows(path, 1, 3, None)
    assert documents_of(rows.corpus) == {"d": ["a", "b"], "e": ["b"]}
    assert rows.order.tolist() == [0, 2, 1] and rows.start_topics.tolist() == [1, 2, 0]
    assert "starting state" in caplog.text
    assert read_lda_rows(path, 1, 3, 1).start_topics is None


@pytest.mark.parametrize("value", ["0.25", "0", "4"])
def test_another_column_is_ignored(saved, caplog, value):
    assert read_lda_rows(saved(f"d\ta\t2\ne\tb\t{value}\n"), 1, 3, None).start_topics is None
    assert "ignored" in caplog.text


@pytest.mark.parametrize("resume", [None, 2])
def test_rows_may_lack_a_topic(saved, resume):
    rows = read_lda_rows(saved("d\ta\n" * 200 + "d\tb\t2\n"), 1, 3, resume)
    assert rows.start_topics.tolist() == [-1] * 200 + [1]


@pytest.mark.parametrize(
    ("text", "mode", "message"),
    [
        ("d\ta\t1\nd\ta\t4\n", 1, "line 2: the topic '4'"),
        ("d\ta\n", 1, "no row has one"),
        ("d\ta\n", 2, "needs doc, word, kind"),
        ("d\ta\t1990\t1\nd\ta\n", 3, "line 2: the row has no time"),
        ("", 1, "no data rows"),
    ],
)
def test_bad_rows(saved, text, mode, message):
    with pytest.raises(DataError, match=message):
        read_lda_rows(saved(text), mode, 3, 2)


def test_each_kind_has_its_own_vocabulary(saved):
    corpus = read_lda_rows(
        saved("d1\tgame\ttag\nd2\tb\tuser\nd1\tgame\tuser\nd2\tc\ttag\n"), 2, 3, None
    ).corpus
    assert {kind.name: list(kind.vocabulary) for kind in corpus.modalities} == {
        "tag": ["game", "c"],
        "user": ["b", "game"],
    }
    assert corpus.words.tolist() == [0, 3, 2, 1]


def test_times_are_also_kept_as_written(saved):
    rows = read_lda_rows(saved("d\ta\t1970/1/2\t1\ne\ta\t1970/1/3\t2\nd\tb\t1970/1/4\t2\n"), 3, 2, 2)
    assert (rows.corpus.times / 86_400).tolist() == [1, 3, 2]
    assert rows.written_times.labels.take(rows.written_times.numbers) == ["1970/1/2", "1970/1/4", "1970/1/3"]


def test_a_document_on_each_line_is_pointed_out(inputs, caplog):
    read_lda_rows(inputs / "toy-corpus.tsv", 1, 2, 1)
    assert "one token a line: doc, word. For a document on each line" in caplog.text


def test_a_partition_is_never_the_topic(saved, tmp_path):
    for hour in "12":
        saved("d\ta\n", f"log/hour={hour}/000000_0")
    assert read_lda_rows(tmp_path / "log", 1, 3, None).start_topics is None
