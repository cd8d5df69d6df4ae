"""A job respects the memory and cores that it has."""

import threading
import weakref
from types import SimpleNamespace

import psutil
import pytest
from variants import train

import topickin
from topickin import parallel
from topickin.lda import budget


@pytest.fixture
def container(tmp_path, monkeypatch):
    """Writes the control files of a container on a machine with 64 cores and 100 GB; we hold 1 GB."""
    monkeypatch.setattr(parallel, "_CGROUP", tmp_path)
    monkeypatch.setattr(parallel.os, "sched_getaffinity", lambda _: range(64), raising=False)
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
    assert (parallel.available_cores(), parallel.available_memory()) == (cores, memory)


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


def test_a_failure_on_another_thread_reaches_the_caller():
    assert parallel.run_all(lambda number: number**2, range(50), 3) == [number**2 for number in range(50)]
    with pytest.raises(ZeroDivisionError):
        parallel.run_all(lambda number: 1 / (number - 20), range(50), 3)


def test_work_that_a_busy_pool_never_took_keeps_no_result_alive():
    class Result:
        pass

    both_busy = threading.Barrier(2, timeout=30)

    def outer(_):
        both_busy.wait()
        dropped = weakref.ref(parallel.run_all(lambda _: Result(), range(2), 2)[0])
        is_freed = dropped() is None
        both_busy.wait()
        return is_freed

    assert parallel.run_all(outer, range(2), 2) == [True, True]
