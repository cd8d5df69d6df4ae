import gc
import signal
from pathlib import Path

import pytest
from hypothesis import settings

gc.set_threshold(100_000)  # as the command does; collecting takes a good part of the tests' time
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and the tests that press it would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def inputs():
    """Small files as users really save them."""
    return Path(__file__).parent / "inputs"


@pytest.fixture(scope="session")
def public_data():
    """Public data sets, which belong to other people and so live outside the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file and give its path."""

    def save(content, name="data.tsv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def clean_pairs(inputs):
    return [tuple(line.split("\t")) for line in (inputs / "clean.tsv").read_text().splitlines()]
