"""`update` with 1% new rows: `python benchmarks/speed_updates.py DATA_FOLDER [texts] [steam] ...`"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from datasets import DATASETS
from speed_interfaces import write_texts
from speed_tools import HEADING, Bench, Rows, command, duration, lone_row, time_row

LOGS = ("steam", "citeulike", "movietweetings")


def _split(rows: pl.DataFrame, work: Path) -> tuple[Path, Path]:
    """Files with all rows but the last hundredth, and with that."""
    paths, cut = (work / "before.tsv", work / "new.tsv"), len(rows) * 99 // 100
    for path, part in zip(paths, (rows[:cut], rows[cut:]), strict=True):
        part.write_csv(path, separator="\t")
    return paths


def _update_seconds(model: Path, new: Path) -> float:
    """The second of two runs, since the first may compile."""
    call = "topickin", "update", model, new, "-o", model.with_name("next.tk")
    command(*call)
    return command(*call)[0]


def update_of_log(bench: Bench, name: str) -> Rows:
    corpus, model = DATASETS[name].corpus(bench.data), bench.work / "before.tk"
    ids = corpus.documents.take(corpus.token_documents()), corpus.item_ids.take(corpus.words)
    before, new = _split(
        pl.DataFrame(ids, ["user", "item"]).sample(fraction=1, shuffle=True, seed=0), bench.work
    )
    afresh, _ = command("topickin", "train", before, "-o", model)
    yield time_row(f"`update` with 1% new rows, {name}", _update_seconds(model, new), "`train`", afresh, "5")


def update_of_texts(bench: Bench) -> Rows:
    texts, model = write_texts(bench.work / "lines.tsv", 1_000_000, 6), bench.work / "before.tk"
    before, new = _split(pl.read_csv(texts, separator="\t"), bench.work)
    command("topickin", "train", before, "--text", "text", "-k", 100, "--sweeps", 20, "-o", model)
    yield lone_row("`update` with 1% new rows, a million texts", duration(_update_seconds(model, new)), "4 s")


def updates(bench: Bench, inputs: tuple[str, ...] = (*LOGS, "texts")) -> Rows:
    yield HEADING
    for name in inputs:
        yield from update_of_texts(bench) if name == "texts" else update_of_log(bench, name)


if __name__ == "__main__":
    with TemporaryDirectory() as work:
        for cells in updates(Bench(Path(sys.argv[1]), Path(work)), tuple(sys.argv[2:]) or (*LOGS, "texts")):
            print(f"| {' | '.join(cells)} |", flush=True)
            if cells is HEADING:
                print("| --- " * len(cells) + "|")
