"""What only a real process shows: signals, pipes, locales, caches and imports."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import topickin
from topickin.storage.archive import read_archive
from topickin.training.checkpoints import Checkpoint

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}

on_unix = pytest.mark.skipif(os.name != "posix", reason="needs Unix signals and limits")


@pytest.fixture
def start():
    """Start `topickin`, after running the Python code `setup` in its process."""
    processes = []

    def started(*arguments, setup="", env=None, **streams):
        program = f"import os, signal, sys, time\n{setup}\nfrom topickin.cli import main\nmain()"
        command = [sys.executable, "-c", program, *map(str, arguments)]
        processes.append(subprocess.Popen(command, env=os.environ | (env or {}), **PIPES | streams))
        return processes[-1]

    yield started
    for process in processes:
        with process:
            process.kill()


def finish(process, status=0):
    out, err = process.communicate(timeout=120)
    assert process.returncode == status and "Traceback" not in err, err
    return out, err


@pytest.mark.parametrize(("asks_model", "unwanted"), [(False, {"numpy"}), (True, set())])
def test_help_and_similar_load_nothing_heavy(start, store_model, asks_model, unwanted):
    arguments = ["similar", store_model, 10001] if asks_model else ["--help"]
    setup = "leave = os._exit\nos._exit = lambda status: (print(*sys.modules, flush=True), leave(status))"
    loaded = set(finish(start(*arguments, setup=setup))[0].splitlines()[-1].split())
    assert "typer" in loaded and not loaded & {"polars", "scipy", "numba", "rich", *unwanted}


def test_each_line_is_answered_as_it_arrives(start, small_model):
    process = start("similar", small_model, "-n", 1)
    assert process.stdout.readline().startswith("query\t")
    for item in ("101", "201"):
        print(f"unknown\n{item}", file=process.stdin, flush=True)
        assert process.stdout.readline().startswith(f"{item}\t1\t")
    assert finish(process, 1)[1].count("'unknown'") == 2


def test_a_closed_pipe_is_no_error(start, store_model):
    process = start("similar", store_model, "--all", "-n", 100)
    process.stdout.readline()
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)


def test_the_demo_keeps_its_files_when_the_pipe_closes(start, store, tmp_path):
    demo = str(store / "demo.tk")
    trained = f"import topickin.cli.app\ntopickin.train = lambda *_, **__: topickin.load({demo!r})"
    process = start("demo", "-o", tmp_path, setup=trained)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)
    assert (tmp_path / "demo.tk").read_bytes() == (store / "demo.tk").read_bytes()


@on_unix
@pytest.mark.parametrize("env", [{"PYTHONUNBUFFERED": ""}, {"PYTHONUNBUFFERED": "1"}])
def test_a_full_disk_under_standard_output(start, store_model, tmp_path, env):
    setup = (
        "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))\nsys.dont_write_bytecode = 1"
    )
    with (tmp_path / "lists.tsv").open("w") as file:
        error = finish(start("similar", store_model, "--all", setup=setup, env=env, stdout=file), 1)[1]
    assert error == "Error: Cannot write the output: File too large.\n"


def test_chinese_paths_and_text_in_the_c_locale(start, cli, store, quick, tmp_path):
    (folder := tmp_path / "我的 数据").mkdir()
    table, model = shutil.copy(store / "apps.tsv", folder / "游戏 表.tsv"), folder / "模 型.tk"
    env = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    assert (
        str(model) in finish(start("train", table, "--text", "description", *quick, "-o", model, env=env))[1]
    )
    assert finish(start("word", model, "敌人", env=env))[0] == cli("word", model, "敌人").out


# Slow sweeps give a signal time to arrive, however fast the machine is.
SLOW_SWEEPS = """
from topickin.lda.run import Run
advance = Run.advance
Run.advance = lambda *arguments: (time.sleep(0.05), advance(*arguments))[1]
signal.signal(signal.SIGINT, signal.default_int_handler)
"""


def saved_sweep(checkpoint):
    state = read_archive(checkpoint, Checkpoint).state if checkpoint.exists() else None
    return 0 if state is None else state.sweep


@on_unix
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_stopped_run_resumes_to_the_same_bytes(start, cli, store, tmp_path, name, status):
    train = ("train", store / "installs.tsv", "-k", 8, "--sweeps", 300, "--chains", 2, "--no-blend", "-o")
    model, checkpoint = tmp_path / "m.tk", tmp_path / "m.tk.checkpoint"
    cli(*train, tmp_path / "unbroken.tk")
    process = start(*train, model, setup=SLOW_SWEEPS)
    while process.poll() is None and saved_sweep(checkpoint) < 2:
        time.sleep(0.05)
    process.send_signal(getattr(signal, name))
    assert ("--resume" in finish(process, status)[1]) == (name == "SIGINT")
    assert not model.exists()
    assert f"Resuming from sweep {saved_sweep(checkpoint)} " in cli(*train, model, "--resume").err
    assert model.read_bytes() == (tmp_path / "unbroken.tk").read_bytes() and not checkpoint.exists()


@on_unix
def test_a_kill_during_a_save_leaves_the_old_model(start, cli, small_model, tmp_path):
    model = shutil.copy(small_model, tmp_path)
    setup = "import zipfile\nzipfile.ZipFile.writestr = lambda *_: os.kill(os.getpid(), signal.SIGKILL)"
    finish(start("update", model, "--remove-items", 101, setup=setup), -9)
    assert Path(model).read_bytes() == small_model.read_bytes()
    assert "7 items" in cli("update", model, "--remove-items", 101).err


def test_two_runs_that_write_one_model_leave_one_of_theirs(start, cli, inputs, quick, tmp_path):
    train, alone = ("train", inputs / "clean.tsv", *quick), []
    for seed in (1, 2):
        cli(*train, "--seed", seed, "-o", tmp_path / "alone.tk")
        alone.append((tmp_path / "alone.tk").read_bytes())
    slow = SLOW_SWEEPS.replace("0.05", "0.015")
    for process in [start(*train, "--seed", seed, "-o", tmp_path / "m.tk", setup=slow) for seed in (1, 2)]:
        finish(process)
    assert (tmp_path / "m.tk").read_bytes() in alone
    assert {path.name for path in tmp_path.iterdir()} == {"alone.tk", "m.tk"}


def test_a_damaged_compile_cache(start, cli, small_model, tmp_path):
    query, env = ("mixtures", small_model, 9001), {"NUMBA_CACHE_DIR": str(tmp_path)}
    finish(start(*query, env=env))
    cached = list(tmp_path.rglob("*.nb[ic]"))
    for path in cached:
        path.write_bytes(path.read_bytes()[:40])
    assert cached and finish(start(*query, env=env)) == (cli(*query).out, "")


def test_an_install_and_a_home_that_cannot_be_written(start, cli, small_model, tmp_path):
    # A file where a folder is wanted stops even root, which permissions do not.
    package = tmp_path / "site" / "topickin"
    shutil.copytree(Path(topickin.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for module in list(package.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    (home := tmp_path / "home").touch()
    env = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(home))
    query = ("mixtures", small_model, 9001)
    setup = f"import topickin\nassert topickin.__file__.startswith({str(package)!r})"
    process = start(*query, setup=setup, env=env | {"PYTHONPATH": str(package.parent)})
    assert finish(process) == (cli(*query).out, "")
