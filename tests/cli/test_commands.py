"""Help, options, and the commands that write files."""

import shlex
import subprocess
import sys
from dataclasses import fields
from importlib.metadata import version

import polars as pl
import pytest
from typer.main import get_command

import topickin
from topickin import limits
from topickin.cli.app import app
from topickin.data.recipe import ReadOptions
from topickin.lda.options import TrainOptions

COMMANDS = get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_examples_that_parse(cli, name):
    lines = [line.strip() for line in cli(name, "--help").out.splitlines()]
    examples = [shlex.split(line)[2:] for line in lines if line.startswith(f"topickin {name}")]
    assert examples
    for arguments in examples:
        COMMANDS[name].make_context(name, arguments)


def test_train_takes_every_option_of_the_library():
    options = {field.name for field in fields(ReadOptions) + fields(TrainOptions)}
    assert options <= {parameter.name for parameter in COMMANDS["train"].params}


def test_version(cli):
    assert cli("--version").out == f"topickin {version('topickin')}\n"


@pytest.mark.parametrize(
    ("typed", "offered"), [("sim", "similar"), ("train --min-u", "--min-users"), ("similar m --by l", "l1")]
)
def test_completion(cli, monkeypatch, typed, offered):
    monkeypatch.setenv("_TOPICKIN_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"topickin {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert offered in cli().out


def test_the_demo_shows_every_query_and_keeps_existing_files(cli, demo):
    folder, shown = demo
    assert "made up" in shown
    for command in ("topics", "similar", "recommend", "word", "search", "relate"):
        assert f"$ topickin {command} " in shown
    saved = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert set(saved) == {"installs.tsv", "apps.tsv", "demo.tk"}
    assert "already exists" in cli("demo", "-o", folder, status=1).err
    assert saved == {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_demo_writes_nothing_unasked_and_its_command_gives_its_model(cli, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    typed = next(line for line in cli("demo").out.splitlines() if line.startswith("$ topickin train"))
    assert not list(tmp_path.iterdir())
    monkeypatch.chdir(store)
    cli(*typed.split()[2:-1], tmp_path / "again.tk")
    assert cli("topics", tmp_path / "again.tk").out == cli("topics", "demo.tk").out


def test_train_gives_the_model_that_python_gives(small_model, inputs, tmp_path):
    options = {"topics": 2, "sweeps": 60, "chains": 1, "blend": False}
    topickin.train(inputs / "clean.tsv", items=inputs / "names.csv", output=tmp_path / "m.tk", **options)
    assert (tmp_path / "m.tk").read_bytes() == small_model.read_bytes()


def test_text_options_reach_the_reader(cli, quick, store, tmp_path):
    (stop_words := tmp_path / "stop.txt").write_text("dragon\n")
    options = ("--text", "description", "--tags", "tags", "--stop-words", stop_words)
    cli("train", store / "apps.tsv", *options, *quick, "-o", tmp_path / "m.tk")
    words = cli("topics", tmp_path / "m.tk", "-n", 10_000).rows
    assert {row["kind"] for row in words} == {"description", "tags", "item"}
    assert "dragon" not in {row["word"] for row in words if row["kind"] == "description"}


LIMITS = {
    "--topics": (0, 1, limits.MAX_TOPICS, limits.MAX_TOPICS + 1),
    "--alpha": (0, limits.MIN_PRIOR, limits.MAX_PRIOR, limits.MAX_PRIOR * 1.1),
    "--beta": (0, limits.MIN_PRIOR, limits.MAX_PRIOR, limits.MAX_PRIOR * 1.1),
    "--sweeps": (-1, 0, 1, limits.MAX_SWEEPS + 1),
    "--chains": (0, 1, limits.MAX_CHAINS, limits.MAX_CHAINS + 1),
    "--seed": (-1, 0, 2**63 - 1, 2**63),
    "--grid": (0, 1, limits.MAX_GRID, limits.MAX_GRID + 1),
    "--threads": (0, 1, limits.MAX_THREADS, limits.MAX_THREADS + 1),
    "--min-users": (-1, 0, 2, "1.5"),
}


@pytest.mark.parametrize("option", LIMITS)
def test_options_at_and_past_their_limits(cli, quick, inputs, tmp_path, option):
    below, least, most, above = LIMITS[option]
    train = ("train", inputs / "clean.tsv", *quick, "--sweeps", 2, "-o", tmp_path / "m.tk")
    for value in (below, above, "nan", "inf", "many", ""):
        assert option in cli(*train, option, value, status=2).err
    assert not list(tmp_path.iterdir())
    for value in (least, most):
        cli(*train, option, value)
        (row,) = cli("mixtures", tmp_path / "m.tk", 9001, "--json").records
        assert sum(list(row.values())[1:]) == pytest.approx(1, abs=1e-5)


def test_update_replaces_the_model_and_skips_what_it_holds(cli, small_model, tmp_path):
    (model := tmp_path / "m.tk").write_bytes(small_model.read_bytes())
    rows = b"9001\t101\n9100\t101\n9100\t105\n"
    cli("update", model, "-", "--keep-repeats", "-o", tmp_path / "repeats.tk", stdin=rows)
    cli("update", model, "-", stdin=rows)
    assert [topickin.load(path).info()["tokens"] for path in (model, tmp_path / "repeats.tk")] == [42, 43]


def test_update_removes_ids_that_are_listed_or_in_a_file(cli, small_model, tmp_path):
    (gone := tmp_path / "gone.txt").write_bytes(b"\xef\xbb\xbf9001\r\n\r\n9002\r\n")
    removing = ("--remove-items", "101, 102", "--remove-items", 201, "--remove-users", gone)
    cli("update", small_model, *removing, "-o", tmp_path / "m.tk")
    assert set(cli("topics", tmp_path / "m.tk").column("word")) == {"103", "104", "202", "203", "204"}
    assert cli("mixtures", tmp_path / "m.tk", 9001, 9002, status=1).rows == []


def test_update_refreshes_names(cli, small_model, tmp_path):
    (names := tmp_path / "names.tsv").write_text("item_id\tname\n102\tRenamed\n")
    cli("update", small_model, "--items", names, "-o", tmp_path / "m.tk")
    assert "Renamed" in cli("similar", tmp_path / "m.tk", 101).column("name")


def test_evaluate_compares_several_numbers_of_topics(cli, store):
    options = ("--text", "description", "--sweeps", 10, "--chains", 1, "--no-blend")
    scores = cli("evaluate", store / "apps.tsv", *options, "-k", "2,3", "-k", 4)
    assert {"2", "3", "4"} <= set(scores.column("topics"))


def test_export_and_report_write_files_but_never_over_the_model(cli, small_model, tmp_path):
    cli("export", small_model, "--to", "public", "-o", tmp_path / "public.tk")
    assert cli("similar", tmp_path / "public.tk", 101).out == cli("similar", small_model, 101).out
    cli("export", small_model, "--to", "norm-csv", "-o", tmp_path / "norm.csv", status=2)
    cli("export", small_model, "--to", "norm-csv", "--any-topics", "-o", tmp_path / "norm.csv")
    cli("report", small_model, "-o", tmp_path / "report.html")
    assert "<html" in (tmp_path / "report.html").read_text("utf-8")
    for command in (["report"], ["export", "--to", "public"]):
        assert "an input" in cli(*command, small_model, "-o", small_model, status=1).err


def test_serve_takes_its_token_from_the_environment(cli, small_model, monkeypatch):
    calls = []
    monkeypatch.setattr("topickin.service.running.serve", lambda *arguments: calls.append(arguments[:4]))
    monkeypatch.setenv("TOPICKIN_TOKEN", "from-the-environment")
    cli("serve", small_model)
    assert calls == [(str(small_model), "127.0.0.1", 8000, "from-the-environment")]


def test_a_missing_extra_gives_an_install_hint(cli, small_model, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("topickin.service.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert ".[serve]" in cli("serve", small_model, status=2).err


def test_a_cluster_without_its_extra_gives_an_install_hint(cli, inputs, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    arguments = ("train", inputs / "clean.tsv", "--scheduler", "inproc://none", "-o", tmp_path / "m.tk")
    assert ".[cluster]" in cli(*arguments, status=2).err


def test_import_reads_the_files_of_lda(cli, inputs, tmp_path):
    lda = [
        *shlex.split("-a 0.2 -b 0.01 -k 2 -n 50 -s 50"),
        "-d",
        inputs / "clean.tsv",
        "-o",
        tmp_path / "output",
    ]
    subprocess.run([sys.executable, "-c", "from topickin.cli.lda import main; main()", *lda], check=True)
    options = ("--items", inputs / "names.csv", "--alpha", 0.2, "--no-blend")
    cli("import", tmp_path / "output", *options, "-o", tmp_path / "m.tk")
    nearest = cli("similar", tmp_path / "m.tk", 101, "-n", 3)
    assert sorted(nearest.column("item")) == ["102", "103", "104"] and all(nearest.column("name"))


def test_edits_survive_an_update_and_training_anew(cli, small_model, inputs, tmp_path):
    old, new = tmp_path / "old.tk", tmp_path / "new.tk"
    cli("edit", small_model, "--name", "2=棋牌", "-o", old)
    cli("update", old, "-", stdin=b"9100\t101\n")
    cli("train", inputs / "clean.tsv", "--like", old, "--sweeps", 30, "--seed", 1, "-o", new)
    assert cli("topics", new, "--summary").column("name")[1] == "棋牌"
    moved = cli("compare", old, new)
    assert moved.column("old_topic") == moved.column("new_topic") == ["", "1", "2"]
    assert cli("compare", old, new, "--json").records == topickin.load(old).compare(new).to_dicts()


def test_the_gate_exits_with_1_for_a_worse_model(cli, store, tmp_path):
    log = pl.read_csv(store / "installs.tsv", separator="\t").drop("day")
    past, later = log[:-4000], tmp_path / "later.tsv"
    log[-4000:].write_csv(later, separator="\t")
    good, bad = tmp_path / "good.tk", tmp_path / "bad.tk"
    for path, topics in ((good, 8), (bad, 1)):
        topickin.train(past, topics=topics, sweeps=30, chains=1, blend=False, output=path)
    assert "better" in cli("evaluate", later, "--model", bad, "--model", good).column("verdict")
    assert "clearly worse" in cli("evaluate", later, "--model", good, "--model", bad, status=1).err
    cli("evaluate", later, "--model", good, "-k", 3, status=2)
