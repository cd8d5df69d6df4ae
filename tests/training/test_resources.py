"""A job respects the memory and cores that it has."""

from types import SimpleNamespace

import psutil
import pytest
from variants import train

import topickin
from topickin import machine
from topickin.lda import budget


@pytest.fixture
def container(tmp_path, monkeypatch):
    """Writes the control files of a container on a machine with 64 cores and 100 GB; we hold 1 GB."""
    monkeypatch.setattr(machine, "_CGROUP", tmp_path)
    monkeypatch.setattr(machine.os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100e9))
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=1e9))

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return write


@pytest.mark.parametrize(
    ("files", "cores", "memory"),
    [
        ({}, 64, 100e9),
        ({"cpu.max": "max 100000", "memory.max": "max"}, 64, 100e9),
        ({"cpu.max": "250000 100000", "memory.max": 4 * 10**9}, 3, 3e9),
        ({"cpu.max": "10000 100000", "memory.max": 10**12}, 1, 100e9),
        ({"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100_000}, 64, 100e9),
        ({"cpu/cpu.cfs_quota_us": 200_000, "cpu/cpu.cfs_period_us": 100_000}, 2, 100e9),
        ({"memory/memory.limit_in_bytes": 2 * 10**9}, 64, 1e9),
    ],
)
def test_a_containers_limits_count(container, files, cores, memory):
    container(files)
    assert (machine.available_cores(), machine.available_memory()) == (cores, memory)


def test_a_job_that_cannot_fit_is_refused_and_the_old_model_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "available_memory", lambda: 1000)
    output, steps = tmp_path / "model.tk", []
    output.write_bytes(b"yesterday")
    with pytest.raises(topickin.DataError, match=r"(?s)needs about .* GB.*Lower `topics`"):
        train("log", output=output, force=True, progress=steps.append)
    assert not any(step.sweeps_done for step in steps)
    assert output.read_bytes() == b"yesterday"


def test_an_unwritable_output_is_reported_before_reading(tmp_path):
    with pytest.raises(topickin.OutputError, match="folder does not exist"):
        topickin.train("absent.tsv", output=tmp_path / "nowhere" / "model.tk")
