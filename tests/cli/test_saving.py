"""What a command may replace, who can read what it writes, and two writers of one model."""

import os
import shutil
import stat

import pytest

import topickin


@pytest.fixture
def folder(tmp_path, inputs, small_model, monkeypatch):
    shutil.copytree(inputs / "hive-parts", tmp_path / "parts")
    shutil.copy(inputs / "clean.tsv", tmp_path / "log.tsv")
    for name in ("a.tk", "b.tk"):
        shutil.copy(small_model, tmp_path / name)
    (tmp_path / "words.txt").write_text("101\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "train parts -o parts/000000_0",
        "train log.tsv --text 2 --stop-words words.txt -o words.txt",
        "train log.tsv --seeds words.txt -o words.txt",
        "update a.tk log.tsv -o ./log.tsv",
        "update a.tk --remove-items words.txt -o words.txt",
        "export a.tk --to public -o a.tk",
        "report a.tk -o a.tk",
    ],
)
def test_not_even_force_replaces_an_input(cli, folder, command):
    target = folder / command.split()[-1]
    before = target.read_bytes()
    assert "an input" in cli(*command.split(), "--force", status=1).err
    assert target.read_bytes() == before


@pytest.mark.parametrize(
    "command",
    [
        "train parts -k 2 --sweeps 5 --no-blend -o log.tsv",
        "edit a.tk --hide 1 -o log.tsv",
        "update a.tk --sweeps 1 -o log.tsv",
        "report a.tk -o b.tk",
        "export a.tk --to public --min-users 1 -o b.tk",
    ],
)
def test_a_file_of_another_kind_is_replaced_only_by_force(cli, folder, command):
    target = folder / command.split()[-1]
    before = target.read_bytes()
    assert "--force" in cli(*command.split(), status=1).err
    assert target.read_bytes() == before
    cli(*command.split(), "--force")
    assert target.read_bytes() != before


@pytest.mark.skipif(os.name != "posix", reason="needs Unix permissions")
def test_a_new_model_is_private_and_a_replaced_one_keeps_its_mode(cli, folder):
    (folder / "a.tk").chmod(0o640)
    cli("update", "a.tk", "--sweeps", 1)
    cli("update", "a.tk", "--sweeps", 1, "-o", "new.tk")
    assert [stat.S_IMODE((folder / name).stat().st_mode) for name in ("a.tk", "new.tk")] == [0o640, 0o600]


def test_a_save_cannot_undo_a_removal_that_came_in_between(cli, folder):
    model = topickin.load("a.tk").edit(name={1: "First"})
    model.save("a.tk")
    model.save("a.tk")  # its own saves are no such change
    cli("update", "a.tk", "--remove-users", 9001)
    with pytest.raises(topickin.OutputError, match="changed since it was loaded"):
        model.save("a.tk")
    assert topickin.load("a.tk").info()["users"] == 11
