import pytest

from topickin.cli.lda import main


@pytest.fixture(scope="session")
def token_rows():
    """For each `-t`: two groups of documents, interleaved, with counts of one, two and three digits."""
    pairs = [(f"d{d}", f"{'甲乙'[d % 2]}{(d + turn) % 5}") for turn in range(6) for d in range(24)]
    pairs += [("007", "甲0")] * 130 + [("7", "乙1")] * 12
    return {
        1: [list(pair) for pair in pairs],
        2: [[d, w if at % 3 else f"u{w}", "tag" if at % 3 else "uid"] for at, (d, w) in enumerate(pairs)][1:],
        3: [[d, w, f"{2001 if w[0] == '甲' else 2015}/1/{at % 28 + 1}"] for at, (d, w) in enumerate(pairs)],
    }


@pytest.fixture
def lda(tmp_path):
    """Run the command on a path or on rows, and give its output folder."""

    def run(data, *flags, output="out"):
        if isinstance(data, list):
            text, data = "".join("\t".join(row) + "\n" for row in data), tmp_path / "input"
            data.write_text(text, "utf-8")
        main(["-d", str(data), "-o", str(tmp_path / output), *map(str, flags)])
        return tmp_path / output

    return run
