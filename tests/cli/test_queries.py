"""The queries give the API's answers, for ids from anywhere."""

import pytest

import topickin
from topickin.cli import answering


@pytest.mark.parametrize(
    ("arguments", "call"),
    [
        (["similar", 10001, 10002], lambda m: m.similar([10001, 10002])),
        (["similar", "--all", "--by", "l1", "-n", 2], lambda m: m.similar(n=2, by="l1")),
        (["similar", 10001, "--where", "stars > 4"], lambda m: m.similar(10001, where="stars > 4")),
        (["recommend", "u0001", "--explain"], lambda m: m.recommend("u0001", explain=True)),
        (["recommend", "u0001", "--no-blend"], lambda m: m.recommend("u0001", blend=False)),
        (["recommend", "--history", "10001， 10002,"], lambda m: m.recommend(history=[10001, 10002])),
        (["topics", "--kind", "item", "-n", 3], lambda m: m.topics(3, kind="item")),
        (["mixtures", "--all"], lambda m: m.mixtures()),
        (["mixtures", 10001, "--top", 2], lambda m: m.mixtures(10001, top=2)),
        (["themes"], lambda m: m.themes()),
        (["prevalence", "--by", "time", "--every", "month"], lambda m: m.prevalence("time", every="month")),
        (["popular", "--max-per", "category=1"], lambda m: m.popular(max_per={"category": 1})),
        (["recommend", "new", "u0001", "--fallback"], lambda m: m.recommend(["new", "u0001"], fallback=True)),
        (
            ["recommend", "u0001", "--history", "10001,10002", "--weights", "2,0", "--include-owned"],
            lambda m: m.recommend("u0001", history=[10001, 10002], weights=[2, 0], include_owned=True),
        ),
        (["word", "dragon", "chef"], lambda m: m.word(["dragon", "chef"])),
        (["search", "瞄准敌人"], lambda m: m.search("瞄准敌人")),
        (["relate", "瞄准敌人", "手雷"], lambda m: m.relate("瞄准敌人", "手雷")),
    ],
)
def test_a_command_gives_what_python_gives(cli, store_model, arguments, call):
    printed = cli(arguments[0], store_model, *arguments[1:], "--json").records
    assert printed and printed == call(topickin.load(store_model)).to_dicts()


def test_lists_of_ids_and_histories_come_from_files(cli, small_model, inputs, tmp_path):
    (ids := tmp_path / "ids.txt").write_text("102\n103\n201\n")
    found = cli("similar", small_model, "--candidates", ids, "--exclude", "103,104", stdin=b"101\n")
    assert found.column("item") == ["102", "201"]
    by_log = cli("recommend", small_model, "--histories", inputs / "semicolon.csv", "--sep", ";")
    assert by_log.out == cli("recommend", small_model, "--all").out


def test_infer_leaves_the_model_alone(cli, small_model):
    before = small_model.read_bytes()
    rows = cli("infer", small_model, "-", "--sep", ";", "--json", stdin=b"8;101\n8;102\n9;201\n").records
    assert [row["id"] for row in rows] == ["8", "9"]
    assert all(row["topic_1"] + row["topic_2"] == pytest.approx(1) for row in rows)
    assert small_model.read_bytes() == before


@pytest.mark.parametrize("read_bytes", [1, 2**16])
@pytest.mark.parametrize(
    ("command", "ids"),
    [("similar", ["101", "201"]), ("recommend", ["9001", "9002"]), ("mixtures", ["9002"] * 2)],
)
def test_ids_on_standard_input(cli, small_model, monkeypatch, command, ids, read_bytes):
    monkeypatch.setattr(answering, "_READ_BYTES", read_bytes)
    typed = f"\ufeff{ids[0]}\r\n\r\n \t\n {ids[1]} ".encode()
    assert cli(command, small_model, stdin=typed).out == cli(command, small_model, *ids).out


def test_an_unknown_id_is_named_and_the_others_are_answered(cli, small_model):
    expected = cli("similar", small_model, 101, 201).out
    for result in (
        cli("similar", small_model, 101, "没有", 201, status=1),
        cli("similar", small_model, stdin="101\n没有\n".encode() + b"\xff\x00\n201\n", status=1),
    ):
        assert result.out == expected and "no item '没有'" in result.err


def test_an_unknown_word_is_named_and_the_others_are_answered(cli, store_model):
    result = cli("word", store_model, "zzz", "dragon", status=1)
    assert set(result.column("word")) == {"dragon"} and "'zzz'" in result.err


def test_no_ids_give_the_header_alone(cli, small_model):
    assert cli("mixtures", small_model).out == "id\ttopic_1\ttopic_2\n"


def test_an_endless_line_of_ids_is_refused(cli, small_model, monkeypatch):
    monkeypatch.setattr(answering, "MAX_LINE_BYTES", 2**20)
    assert "longer than 1 MB" in cli("similar", small_model, stdin=b"1" * 2**21, status=1).err


@pytest.mark.parametrize(
    "arguments",
    [["similar", 10001], ["recommend", "u0001"], ["recommend", "--history", 10001], ["search", "dragon"]],
)
def test_an_empty_list_says_why(cli, store_model, arguments):
    result = cli(arguments[0], store_model, *arguments[1:], "--where", "stars > 9")
    assert not result.rows and "No results" in result.err and "--where" in result.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["similar", 101, "--all"], "not both"),
        (["similar", "--by", "best"], "--by"),
        (["similar", "-n", 0], "-n must be"),
        (["similar", 101, "-n", 10**30], "-n must be"),
        (["recommend", 9001, 9002, "--history", 101], "only one"),
        (["recommend", "--history", ""], "at least one"),
        (["relate", "tank", "doll"], "log alone"),
        (["topics", "--kind", "tags"], "--kind"),
        (["update"], "nothing to update"),
        (["serve", "--port", 65536], "--port"),
        (["export", "--to", "xml", "-o", "x"], "--to"),
    ],
)
def test_a_wrong_call_exits_with_2(cli, small_model, arguments, cause):
    result = cli(arguments[0], small_model, *arguments[1:], status=2)
    assert cause in result.err and not result.out


def test_a_text_without_a_known_word_is_bad_data(cli, store_model):
    result = cli("search", store_model, "zzz", status=1)
    assert "No item matches" in result.err and not result.out


def test_a_text_that_is_not_utf8_is_refused(cli, store_model):
    assert "UTF-8" in cli("search", store_model, "dragon \udcff", status=2).err


def test_relate_takes_a_table_of_pairs(cli, store_model):
    found = cli(
        "relate", store_model, "--pairs", "-", "--json", stdin=b"dragon\tchef\nsniper\trifle\n"
    ).records
    assert found == topickin.load(store_model).relate(["dragon", "sniper"], ["chef", "rifle"]).to_dicts()
    assert "two texts" in cli("relate", store_model, "dragon", status=2).err
