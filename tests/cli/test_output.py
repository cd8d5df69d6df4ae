"""What a pipe and a terminal get."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from rich.cells import cell_len

import topickin
from topickin.cli import output
from topickin.queries.answer import Answer

LISTS = "query rank item name score package"


@pytest.mark.parametrize(
    ("arguments", "columns"),
    [
        (["similar", 10001], LISTS),
        (["recommend", "u0001"], LISTS),
        (["recommend", "--history", "10001,10002", "--explain"], f"{LISTS} topics because reason"),
        (["search", "dragon"], f"{LISTS} snippet"),
        (["word", "dragon"], "word topic share rank item name score package topic_name"),
        (["topics"], "topic rank word name probability kind topic_name"),
        (["topics", "--summary"], "topic share stability name theme words coherence"),
        (["mixtures", 10001], "id " + " ".join(f"topic_{topic}" for topic in range(1, 9))),
        (["relate", "dragon", "chef"], "score percentile topics words topic_names theme"),
        (["info"], "key value"),
    ],
)
def test_a_pipe_and_json_have_the_same_columns(cli, store_model, arguments, columns):
    command, *rest = arguments
    rows, records = cli(command, store_model, *rest).rows, cli(command, store_model, *rest, "--json").records
    assert list(rows[0]) == list(records[0]) == columns.split()
    assert len(rows) == len(records)
    assert cli(command, store_model, *rest, terminal=True).out.strip()


@given(st.lists(st.tuples(st.text(), st.floats(), st.integers(0, 2**40)), min_size=1), st.booleans())
@example([("a\tb\r\n\x85\u2028", 1.25e-5, 1), ("", -1e-5, 2), ('"', 3e-7, 3), ("\\", 1e16, 4)], False)
@example([("a\tb\r\n\x85\u2028\x7f", 1.25e-5, 1), ("", -1e-5, 2), ('"', 3e-7, 3), ("\\", 1e16, 4)], True)
def test_python_and_polars_write_the_same_bytes(rows, as_json):
    names, scores, ranks = zip(*rows, strict=True)
    table = Answer({"name": list(names), "score": np.array(scores), "rank": np.array(ranks)})
    lines = output.python_lines(list(table.columns), table.rows(), as_json)
    assert lines == output.polars_lines(table, as_json)
    if as_json:
        assert [json.loads(line)["name"] for line in lines.split("\n")[:-1]] == list(names)
    else:
        assert [line.count("\t") for line in lines.splitlines()] == [2] * len(rows)


@pytest.mark.parametrize("command", ["similar", "recommend", "mixtures"])
@pytest.mark.parametrize("form", [(), ("--json",)])
def test_long_output_is_the_same_through_polars(cli, store_model, monkeypatch, command, form):
    outputs = []
    for cells in (0, 10**9):
        monkeypatch.setattr(output, "_CELLS_BEFORE_POLARS", cells)
        outputs.append(cli(command, store_model, "--all", *form).out.splitlines())
    assert outputs[0] == outputs[1]


@pytest.fixture(scope="module")
def awkward_model(inputs, tmp_path_factory):
    names = ["坦克大战", "[bold]x[/]", "a\tb\nc", "\x1b[2J:smile:", "[/nothing]", "e", "f", "g"]
    items = pl.DataFrame({"item_id": [101, 102, 103, 104, 201, 202, 203, 204], "name": names})
    path = tmp_path_factory.mktemp("awkward") / "m.tk"
    topickin.train(inputs / "clean.tsv", items=items, topics=2, sweeps=60, chains=1, blend=False, output=path)
    return path


def test_tabs_and_line_breaks_cannot_shift_a_column(cli, awkward_model, store_model):
    assert "a b c" in cli("similar", awkward_model, 101).column("name")
    text = "dragon\tchef\n"
    assert set(cli("search", store_model, text).column("query")) == {"dragon chef "}
    assert {row["query"] for row in cli("search", store_model, text, "--json").records} == {text}


@pytest.mark.parametrize("arguments", [["similar", "--all"], ["topics"], ["word", 101, 201]])
def test_a_terminal_shows_names_and_does_not_obey_them(cli, awkward_model, arguments):
    shown = cli(arguments[0], awkward_model, *arguments[1:], terminal=True).out
    assert all(name in shown for name in ("[bold]x[/]", "[/nothing]", "[2J:smile:"))
    assert "\x1b" not in shown and "\t" not in shown


def test_columns_line_up_around_double_width_names(cli, awkward_model):
    shown = cli("similar", awkward_model, 102, "-n", 3, terminal=True).out
    assert "坦克大战" in shown
    assert len({cell_len(line.rstrip()) for line in shown.splitlines() if line.strip()}) == 1


def test_a_terminal_shows_each_topics_share_stability_and_time(cli, store, tmp_path):
    model = tmp_path / "dated.tk"
    options = ("--text", "description", "--time", "released", "--sweeps", 20, "--chains", 2, "--no-blend")
    cli("train", store / "apps.tsv", *options, "-k", 12, "-o", model, terminal=True)
    shown = cli("topics", model, terminal=True).out
    assert [shown.count(fact) for fact in ("share ", "stability ", "peak ")] == [12] * 3
    assert "main topics" in cli("mixtures", model, 10001, terminal=True).out


def test_explanations_take_the_place_of_packages_on_a_narrow_terminal(cli, store_model):
    assert "package" in cli("recommend", store_model, "u0001", terminal=True).out
    headings = cli("recommend", store_model, "u0001", "--explain", terminal=True).out.partition("\n")[0]
    assert "because" in headings and "package" not in headings
