import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

import pytest

from topickin.cli.app import app


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        header, *lines = (line.split("\t") for line in self.out.splitlines())
        return [dict(zip(header, line, strict=True)) for line in lines]

    @property
    def records(self):
        return [json.loads(line) for line in self.out.split("\n")[:-1]]

    def column(self, name):
        return [row[name] for row in self.rows]


class Screen(io.StringIO):
    def isatty(self):
        return True


def run(*arguments, stdin=b"", terminal=False, status=0):
    """Run `topickin` in this process, and check its exit status."""
    out, err = (Screen(), Screen()) if terminal else (io.StringIO(), io.StringIO())
    with (
        patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        patch.dict("os.environ", COLUMNS="100", TERM="dumb"),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as ending,
    ):
        app([str(argument) for argument in arguments], prog_name="topickin")
    result = Result(ending.value.code, out.getvalue(), err.getvalue())
    assert result.status == status, result.err
    return result


@pytest.fixture(scope="session")
def cli():
    return run


@pytest.fixture(scope="session")
def quick():
    """Options for training in a moment."""
    return ("-k", 2, "--sweeps", 60, "--chains", 1, "--no-blend")


@pytest.fixture(scope="session")
def small_model(tmp_path_factory, inputs, quick):
    path = tmp_path_factory.mktemp("small") / "small.tk"
    run("train", inputs / "clean.tsv", "--items", inputs / "names.csv", *quick, "-o", path)
    return path


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's folder and what it printed."""
    folder = tmp_path_factory.mktemp("demo") / "store"
    return folder, run("demo", "-o", folder).out


@pytest.fixture(scope="session")
def store(demo):
    return demo[0]


@pytest.fixture(scope="session")
def store_model(store):
    return store / "demo.tk"
