"""Bad files and failing machines end in a short error, and nothing is lost."""

import errno
import os

import numpy as np
import pytest

import topickin
from topickin import limits


def short(printed):
    error = printed[printed.index("Error: ") :]
    return len(error) < 500 and len(error.splitlines()) <= 3


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: b"",
        lambda saved: saved[: len(saved) // 2],
        lambda saved: saved[:-1],
        lambda saved: saved.replace(b"com.example.tank", b"com.example.tanq"),
        lambda saved: b"user_id\titem_id\n",
    ],
)
def test_a_damaged_model(cli, small_model, tmp_path, damage):
    (model := tmp_path / "m.tk").write_bytes(damage(small_model.read_bytes()))
    result = cli("similar", model, 101, status=1)
    assert short(result.err) and "damaged" in result.err and not result.out


def test_a_binary_file_as_input(cli, small_model, tmp_path):
    (noise := tmp_path / "noise.tsv").write_bytes(np.random.default_rng(0).bytes(50_000))
    for data in (noise, small_model):
        error = cli("train", data, "-o", tmp_path / "m.tk", status=1).err
        assert short(error) and data.name in error


def test_a_huge_line(cli, tmp_path):
    error = cli("train", "-", "-o", tmp_path / "m.tk", stdin=b"x" * (limits.MAX_LINE_BYTES + 1), status=1).err
    assert short(error) and "line 1" in error and "64 MB" in error


@pytest.mark.parametrize("output", ["absent/m.tk", ".", "x" * 300])
def test_an_unwritable_output_is_refused_before_reading(cli, tmp_path, output):
    error = cli("train", tmp_path / "absent.tsv", "-o", tmp_path / output, status=1).err
    assert short(error) and "Cannot write" in error


def test_the_output_cannot_be_an_input(cli, small_model, inputs, tmp_path):
    (log := tmp_path / "log.tsv").write_bytes((inputs / "clean.tsv").read_bytes())
    for command in (["train"], ["update", small_model]):
        assert "an input" in cli(*command, log, "-o", log, status=1).err
    assert log.read_bytes() == (inputs / "clean.tsv").read_bytes()


def test_a_full_disk_leaves_the_old_model(cli, small_model, inputs, quick, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (model := tmp_path / "m.tk").write_bytes(small_model.read_bytes())
    monkeypatch.setattr(os, "fsync", full)
    for arguments in (["train", inputs / "clean.tsv", *quick], ["update", model, "--remove-items", 101]):
        error = cli(*arguments, "-o", model, status=1).err
        assert short(error) and "No space left" in error
        assert model.read_bytes() == small_model.read_bytes() and list(tmp_path.iterdir()) == [model]


def test_running_out_of_memory(cli, small_model, monkeypatch):
    monkeypatch.setattr(topickin, "load", lambda *arguments: np.empty(2**60, np.uint8))
    assert cli("info", small_model, status=1).err.startswith("Error: Out of memory.")
