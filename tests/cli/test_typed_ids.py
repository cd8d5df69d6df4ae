"""Ids and rows as people really type and save them."""

import pytest

import topickin


def users(path):
    return set(topickin.load(path).view.user_ids)


@pytest.mark.parametrize("lines", [b"9001\n9002\n", b'user_id\r\n"9001"\r\n"9002"\r\n'])
def test_ids_to_remove_may_come_through_a_pipe(cli, small_model, tmp_path, lines):
    cli("update", small_model, "--remove-users", "-", "-o", tmp_path / "m.tk", stdin=lines)
    assert users(small_model) - users(tmp_path / "m.tk") == {"9001", "9002"}


def test_a_removal_that_would_miss_its_ids_fails(cli, small_model, tmp_path):
    update = ("update", small_model, "-o", tmp_path / "m.tk", "--remove-users")
    assert "no such file" in cli(*update, "gone.txt", status=1).err
    assert "line 2: more than one field" in cli(*update, "-", stdin=b"id,why\n9001,asked\n", status=1).err
    assert not (tmp_path / "m.tk").exists()


def test_quoted_ids_on_standard_input(cli, small_model):
    assert cli("similar", small_model, "-n", 1, stdin=b'"101"\n"201"\n').column("query") == ["101", "201"]


def test_an_unknown_id_gets_advice(cli, small_model):
    (row,) = cli("similar", small_model, 101, "-n", 1).rows
    for meaning in ("name", "package"):
        assert (
            f"{meaning} of the item '{row['item']}'"
            in cli("similar", small_model, row[meaning], status=1).err
        )
    assert "of its own" in cli("similar", small_model, "101,102", status=1).err
    assert "--history" in cli("recommend", small_model, 101, status=1).err


def test_an_update_knows_ids_saved_as_floats_and_notices_swapped_columns(cli, small_model, tmp_path):
    update = ("update", small_model, "-", "-o", tmp_path / "m.tk")
    for rows in (b"9001\t201.0\n9002\t101.0\n", b"9001.0\t201\n9002.0\t101\n"):
        cli(*update, stdin=rows)
        facts = topickin.load(tmp_path / "m.tk").info()
        assert (facts["users"], facts["items"], facts["tokens"]) == (12, 8, 42)
    assert "holds no item of the new rows" in cli(*update, stdin=b"201\t9001\n101\t9002\n").err


def test_json_records(cli, small_model):
    rows = b'{"user": "a", "item": 101}', b'{"user": "b", "item": 201}'
    expected = cli("infer", small_model, "-", stdin=b"a\t101\nb\t201\n").out
    assert cli("infer", small_model, "-", stdin=b"[\n%s,\n%s]" % rows).out == expected
    faulty = rows[0] + b"\n" + rows[1].replace(b"201", b"NaN")
    assert "line 2: NaN is not JSON" in cli("infer", small_model, "-", stdin=faulty, status=1).err


@pytest.mark.parametrize("weight", ["1e15", "1e-30"])
def test_weights_at_and_past_their_limits(cli, quick, tmp_path, weight):
    train = ("train", "-", "--weight", 3, "--weighting", "none", *quick, "-o", tmp_path / "m.tk")
    rows = "".join(f"u{user}\t{item}\t{weight}\n" for user in range(9) for item in "ab")
    cli(*train, stdin=rows.encode())
    assert sum(map(float, cli("topics", tmp_path / "m.tk").column("probability"))) == pytest.approx(2)
    assert "line 1: the weight '2e15'" in cli(*train, stdin=b"u\ta\t2e15\n", status=1).err
