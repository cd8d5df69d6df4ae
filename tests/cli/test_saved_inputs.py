"""Files as users save them, through training to the printed lists."""

import pytest

SAME_AS_CLEAN = [
    "header.tsv", "bom-crlf.tsv", "quoted.csv", "semicolon.csv", "spaces.txt", "hive-ctrl-a.txt",
    "hive-parts", "clean.tsv.gz", "blank-rows.tsv", "title-row.tsv", "null-ids.tsv", "preference.tsv",
]  # fmt: skip


@pytest.fixture
def neighbours(cli, quick, tmp_path):
    def train_and_list(*arguments, stdin=b""):
        cli("train", *arguments, *quick, "-o", tmp_path / "m.tk", stdin=stdin)
        return cli("similar", tmp_path / "m.tk", "--all", "-n", 3)

    return train_and_list


def groups(result):
    found = {}
    for row in result.rows:
        found.setdefault(row["query"], {row["query"]}).add(row["item"])
    return {frozenset(group) for group in found.values()}


GROUPS = {frozenset(f"{hundred}0{one}" for one in "1234") for hundred in "12"}


def test_two_topics_separate_the_groups(neighbours, inputs):
    assert groups(neighbours(inputs / "clean.tsv")) == GROUPS


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_each_log_gives_the_lists_of_the_clean_one(neighbours, inputs, name):
    assert neighbours(inputs / name).out == neighbours(inputs / "clean.tsv").out


def test_a_log_on_standard_input(neighbours, inputs):
    clean = inputs / "clean.tsv"
    assert neighbours("-", stdin=clean.read_bytes()).out == neighbours(clean).out


def test_a_weight_column_keeps_every_item(neighbours, inputs):
    assert groups(neighbours(inputs / "preference.tsv", "--weight", 3)) == GROUPS


def test_leading_zeros_are_printed_as_written(neighbours, inputs):
    assert groups(neighbours(inputs / "leading-zeros.tsv")) == {
        frozenset({"007", "102", "103", "104"}),
        frozenset({"7", "202", "203", "204"}),
    }


def test_skipped_rows_are_reported_once(cli, quick, inputs, tmp_path):
    result = cli("train", inputs / "null-ids.tsv", *quick, "-o", tmp_path / "m.tk")
    assert result.err.count("Skipped 4 rows") == 1 and not result.out


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("hive-warn.tsv", "line 41"),
        ("excel-mangled-ids.tsv", "scientific notation"),
        ("one-field.tsv", "line 21"),
        ("empty.tsv", "no data rows"),
        ("header-only.tsv", "no data rows"),
        ("absent.tsv", "no such file"),
    ],
)
def test_a_bad_log_leaves_the_old_model(cli, small_model, inputs, tmp_path, name, cause):
    (model := tmp_path / "m.tk").write_bytes(small_model.read_bytes())
    error = cli("train", inputs / name, "-o", model, status=1).err
    assert name in error and cause in error and len(error.splitlines()) <= 3
    assert model.read_bytes() == small_model.read_bytes() and list(tmp_path.iterdir()) == [model]


@pytest.mark.parametrize(("name", "encoding"), [("names-gbk.csv", "gbk"), ("names-utf16.txt", "utf-16")])
def test_names_in_another_encoding(cli, neighbours, inputs, tmp_path, name, encoding):
    log, table = inputs / "clean.tsv", inputs / name
    named = neighbours(log, "--items", table, "--items-encoding", encoding)
    assert named.out == neighbours(log, "--items", inputs / "names.csv").out
    assert '神枪手, "黎明"版' in named.column("name") and all(named.column("name"))
    assert "--items-encoding" in cli("train", log, "--items", table, "-o", tmp_path / "m.tk", status=1).err


def test_an_item_that_only_the_table_has_is_never_recommended(cli, small_model):
    items = set(cli("recommend", small_model, "--all", "-n", 100).column("item"))
    assert items and "999" not in items


@pytest.mark.parametrize("seed", range(3))
def test_the_toy_corpus_splits_in_two(cli, inputs, tmp_path, seed):
    model = tmp_path / "toy.tk"
    cli("train", inputs / "toy-corpus.tsv", "--format", "tokens", "-k", 2, "--seed", seed, "-o", model)
    facts = {record["key"]: record["value"] for record in cli("info", model, "--json").records}
    assert (facts["documents"], facts["tokens"], facts["words"]) == (7, 34, 18)
    first = {row["id"] for row in cli("mixtures", model, "--all", "--json").records if row["topic_1"] > 0.5}
    assert first in ({"doc1", "doc2", "doc3", "doc7"}, {"doc4", "doc5", "doc6"})


def test_empty_texts_keep_their_rows_and_are_nobodys_neighbours(cli, quick, inputs, tmp_path):
    model = tmp_path / "texts.tk"
    cli("train", inputs / "texts.tsv", "--text", "text", "--min-docs", 1, *quick, "-o", model)
    assert cli("mixtures", model, "--all").column("id") == [f"t{number:02}" for number in range(1, 11)]
    lists = cli("similar", model, "--all")
    assert not {"t05", "t06"} & {*lists.column("item"), *lists.column("query")}
    assert "No results for 2 items, such as 't05'" in lists.err
    assert {"枪", "苹果", "DOTA", "iPhone4S", "tank"} == set(
        cli("word", model, "枪", "苹果", "DOTA", "iPhone4S", "tank").column("word")
    )
