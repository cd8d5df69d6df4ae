"""Helper processes give what this one would, whatever becomes of them."""

import os
import subprocess
import sys
from functools import partial
from operator import call

import psutil
import pytest

from topickin.processes import helpers


def test_tasks_run_in_other_processes_which_then_end():
    with helpers(2, int) as started:
        assert started.map(abs, range(0, -9, -1)) == list(range(9))
        ids = set(started.map(call, [os.getpid] * 4))
    assert os.getpid() not in ids
    assert not any(map(psutil.pid_exists, ids))


def test_the_error_of_a_task_is_raised_here():
    with helpers(2, int) as started, pytest.raises(ValueError, match="three"):
        started.map(int, ["1", "2", "three"])


def test_the_work_of_a_helper_that_dies_is_done_here():
    with helpers(2, partial(os._exit, 1)) as started:
        assert started.map(len, ["x" * 100_000] * 5) == [100_000] * 5


def test_so_is_that_of_helpers_that_cannot_start(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    with helpers(2, int) as started:
        assert list(started.map(call, [os.getpid])) == [os.getpid()]


def test_helpers_end_when_their_parent_is_killed():
    script = """if True:
        import operator, os
        from topickin.processes import helpers
        with helpers(1, int) as started:
            print(*started.map(operator.call, [os.getpid]), flush=True)
            input()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        helper = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    _, alive = psutil.wait_procs([helper], 5)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


def test_a_module_in_the_working_folder_is_not_imported(monkeypatch, tmp_path):
    (tmp_path / "pickle.py").write_text("open('imported', 'w')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if folder])
    with helpers(1, int) as started:
        assert started.map(call, [os.getpid]) != [os.getpid()]
    assert not (tmp_path / "imported").exists()
