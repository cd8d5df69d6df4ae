import pytest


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
