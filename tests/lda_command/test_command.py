import subprocess
import sys

import pytest

from topickin.api.lda import run_lda
from topickin.export import lda_files

FILES = ("doc_topic", "word_topic", "token_topic")


def rows_of(path):
    return [line.split("\t") for line in path.read_bytes().decode().split("\n")[:-1]]


def recount(tokens, columns, topics):
    table = {}
    for row in tokens:
        assert 1 <= int(row[-1]) <= topics
        table.setdefault(tuple(row[columns]), [0] * topics)[int(row[-1]) - 1] += 1
    return [[*key, *map(str, counts)] for key, counts in table.items()]


def assert_agree(folder, prefix, given, mode, topics):
    tokens = rows_of(folder / f"{prefix}_token_topic")
    assert [row[:-1] for row in tokens] == given
    assert rows_of(folder / f"{prefix}_doc_topic") == recount(tokens, slice(1), topics)
    assert rows_of(folder / f"{prefix}_word_topic") == recount(tokens, slice(1, 2 + (mode == 2)), topics)


@pytest.mark.parametrize("mode", [1, 2, 3])
def test_every_snapshot_has_files_that_agree(lda, token_rows, mode):
    out = lda(token_rows[mode], "-t", mode, "-r", 1, "-k", 12, "-n", 9, "-s", 3)
    names = FILES + ("topic_time",) * (mode == 3)
    assert {path.name for path in out.iterdir()} == {f"{at}_{name}" for at in "036f" for name in names}
    for prefix in "036f":
        assert_agree(out, prefix, token_rows[mode], mode, 12)


@pytest.mark.parametrize("mode", [1, 2, 3])
def test_a_run_goes_on_in_its_own_folder_with_new_rows(lda, token_rows, mode):
    rows, state = token_rows[mode], lda(token_rows[mode], "-t", mode, "-k", 3) / "f_token_topic"
    before, new = rows_of(state), ["new", *rows[0][1:]]
    state.write_text(state.read_text("utf-8") + "\t".join(new) + "\n", "utf-8")
    out = lda(state, "-t", mode, "-k", 3, "-r", 2, "-n", 4)
    assert rows_of(out / "0_token_topic")[:-1] == before
    assert_agree(out, "f", [*rows, new], mode, 3)


@pytest.mark.parametrize("topics", [1, 1000])
def test_files_are_written_in_pieces(lda, token_rows, monkeypatch, topics):
    monkeypatch.setattr(lda_files, "_BUFFER_BYTES", 40)
    rows = [*token_rows[1], ["d" * 3000, "w" * 5000]]
    out = lda(rows, "-k", topics, "-n", 0)
    assert_agree(out, "f", rows, 1, topics)
    assert rows_of(out / "0_token_topic") == rows_of(out / "f_token_topic")


def test_an_extra_column_is_the_start_or_is_ignored(lda, token_rows, capsys):
    rows = [[*row, "2"] for row in token_rows[1]]
    assert rows_of(lda(rows, "-k", 3) / "0_token_topic") == rows
    assert "starting state" in capsys.readouterr().err
    assert rows_of(lda(rows, "-k", 3, "-r", 1) / "0_token_topic") != rows
    assert_agree(lda([[*row, "0.5"] for row in token_rows[1]], "-k", 3), "f", token_rows[1], 1, 3)
    assert "ignored" in capsys.readouterr().err


def test_an_early_topic_peaks_early(lda, token_rows):
    out = lda(token_rows[3], "-t", 3, "-k", 2, "-n", 60)
    means = {topic: float(a) / (float(a) + float(b)) for topic, a, b in rows_of(out / "f_topic_time")}
    topics = {row[0]: row[-1] for row in rows_of(out / "f_token_topic")}
    assert means[topics["007"]] < 0.5 < means[topics["7"]]


def test_the_seed_decides_and_threads_do_not(lda, token_rows):
    one, two, other = (
        (lda(token_rows[1], "--grid", 2, *flags) / "f_token_topic").read_bytes()
        for flags in (["--threads", 1], ["--threads", 2], ["--seed", 1])
    )
    assert one == two != other


def test_the_worked_example(lda, inputs):
    rows = [[doc, word] for doc, *words in rows_of(inputs / "toy-corpus.tsv") for word in words]
    out = lda(rows, "-k", 2, "-a", 0.01, "-b", 0.01, "-n", 10_000, "-s", 10_000)
    side = {doc: int(first) > int(second) for doc, first, second in rows_of(out / "f_doc_topic")}
    assert {doc for doc in side if side[doc] == side["doc1"]} == {"doc1", "doc2", "doc3", "doc7"}


@pytest.mark.parametrize("name", ["header.tsv", "bom-crlf.tsv", "quoted.csv", "hive-parts", "clean.tsv.gz"])
def test_a_saved_file_gives_the_same_output(lda, inputs, name):
    assert_agree(lda(inputs / name, "-k", 2), "f", rows_of(inputs / "clean.tsv"), 1, 2)


def test_reading_options(lda, tmp_path):
    (tmp_path / "gbk").write_bytes("甲##乙\n张##枪\n".encode("gbk"))
    out = lda(tmp_path / "gbk", "--sep", "##", "--encoding", "gbk", "--header", "-k", 1)
    assert rows_of(out / "f_token_topic") == [["张", "枪", "1"]]


@pytest.mark.parametrize(
    ("rows", "flags", "status", "message"),
    [
        ([["d", "w"]], ["-k", 0], 2, "topics"),
        ([["d", "w"]], ["-a", "nan"], 2, "alpha"),
        ([["d", "w"]], ["-s", 0], 2, "-s must"),
        ([["d", "w"]], ["-t", 4], 2, "-t is"),
        ([["d", "w"]], ["-r", 3], 2, "-r is"),
        ([["d", "w", "9"]], ["-r", 2, "-k", 2], 1, "line 1"),
        ([['d,"w', 'x"']], ["--sep", ","], 1, "holds a tab"),
        ([], [], 1, "no data rows"),
    ],
)
def test_a_bad_call_writes_nothing(lda, tmp_path, capsys, rows, flags, status, message):
    with pytest.raises(SystemExit) as stop:
        lda(rows, *flags)
    assert stop.value.code == status and message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_file_is_no_output_folder(lda, capsys):
    with pytest.raises(SystemExit):
        lda([["d", "w"]], output="input")
    assert "it is a file" in capsys.readouterr().err


def test_a_stopped_run_names_its_last_snapshot(inputs, tmp_path):
    def stop(step):
        if step.sweeps_done == 15:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stopped:
        run_lda(inputs / "clean.tsv", tmp_path, progress=stop)
    assert stopped.value.__notes__[0].endswith("10_token_topic")
    assert {path.name for path in tmp_path.iterdir()} == {f"{at}_{name}" for at in (0, 10) for name in FILES}


def test_the_defaults_on_standard_input(inputs, tmp_path):
    command = [sys.executable, "-c", "from topickin.cli.lda import main; main()", "-d", "-"]
    subprocess.run(command, input=(inputs / "clean.tsv").read_bytes(), cwd=tmp_path, check=True)
    assert {path.name.split("_")[0] for path in tmp_path.iterdir()} == {"0", "10", "f"}
    assert_agree(tmp_path, "f", rows_of(inputs / "clean.tsv"), 1, 50)
