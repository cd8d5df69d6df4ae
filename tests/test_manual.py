"""Every `sh` and `python` block of the manual runs, in order, in a folder that holds the demo's files."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from topickin.demo_store import make_store

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SETUP = re.compile(r"^(make|pip)\b.*\n", re.MULTILINE)
QUOTED = re.compile(r"""'[^']*'|"[^"$`]*\"""")
NEEDS_A_SHELL = re.compile(r"[|&;<>$`*(]")
SPANS_LINES = re.compile(r"<<|^\s*(for|while|if|cd|export|\w+=\S*)(\s|$)|[|&]$", re.MULTILINE)


@pytest.fixture(scope="session")
def demo_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    for name, frame in zip(("installs.tsv", "apps.tsv"), make_store(), strict=True):
        frame.write_csv(folder / name, separator="\t")
    return folder


def run_in_shell(script):
    if not (bash := shutil.which("bash")):
        pytest.skip("this example needs bash")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        [bash, "-e", "-o", "pipefail", "-c", script],
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=300,
    )
    assert done.returncode == 0, f"{script}\n{done.stderr.decode()}"


def run_line(line):
    """Our own programs run in this process where they can, which saves a start for each."""
    words = shlex.split(line, comments=True)
    if not words:
        return
    if words[0] not in ("topickin", "lda") or NEEDS_A_SHELL.search(QUOTED.sub("", line).partition(" #")[0]):
        run_in_shell(line)
        return
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ending:
        patch.setattr(sys, "argv", words)
        patch.setattr(os, "_exit", sys.exit)
        sys.exit(entry_points(group="console_scripts")[words[0]].load()())
    assert not ending.value.code, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, demo_files, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(demo_files, tmp_path / "work"))
    names = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif SPANS_LINES.search(script := SETUP.sub("", code.replace("\\\n", " "))):
            run_in_shell(script)
        else:
            for line in script.splitlines():
                run_line(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
