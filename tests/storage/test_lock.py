import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import topickin

HOLD = "import sys, topickin\nwith topickin.locked(sys.argv[1]):\n print(flush=True); sys.stdin.read()"


def test_writers_take_turns_and_leave_no_file(tmp_path):
    (path := tmp_path / "count").write_text("0")
    (link := tmp_path / "link").symlink_to(path)

    def add_one(name):
        with topickin.locked(name):
            count = int(path.read_text())
            with topickin.locked(name):  # as a save inside the block does
                time.sleep(0.005)
            path.write_text(str(count + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, [path, link] * 6))
    assert path.read_text() == "12"
    assert set(tmp_path.iterdir()) == {path, link}


def test_a_killed_process_leaves_no_lock(tmp_path, caplog):
    def write():
        with topickin.locked(tmp_path / "m.tk"):
            return "written"

    command = [sys.executable, "-c", HOLD, tmp_path / "m.tk"]
    with (
        ThreadPoolExecutor() as pool,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder,
    ):
        holder.stdout.readline()
        waiting = pool.submit(write)
        while "Waiting for another process" not in caplog.text and not waiting.done():
            time.sleep(0.01)
        assert not waiting.done()
        holder.kill()
        assert waiting.result(timeout=30) == "written"
    assert not list(tmp_path.iterdir())


def test_a_missing_folder_is_not_made(tmp_path):
    with (
        pytest.raises(topickin.OutputError, match="folder does not exist"),
        topickin.locked(tmp_path / "a" / "m.tk"),
    ):
        pass
    assert not list(tmp_path.iterdir())
