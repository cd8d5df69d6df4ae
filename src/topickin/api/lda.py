"""The job of the `lda` command: read token rows, sample one chain, and write its snapshots."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from topickin.api.options import thread_count
from topickin.data.recipe import ReadOptions
from topickin.errors import UsageError
from topickin.io.outputs import PathLike, check_writable, make_folder, replacing_together
from topickin.lda.options import TrainOptions
from topickin.progress import Monitor, Step, run_monitored


def run_lda(
    data: PathLike,
    output: PathLike = ".",
    *,
    mode: int = 1,
    resume: int | None = None,
    alpha: float = 0.05,
    beta: float = 0.01,
    topics: int = 50,
    sweeps: int = 20,
    every: int = 10,
    seed: int = 0,
    grid: int | None = None,
    threads: int | None = None,
    sep: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    progress: Callable[[Step], None] | None = None,
) -> None:
    """`mode` is `-t`, `resume` is `-r` and `every` is `-s`. The input may be a file of `output`."""
    if mode not in (1, 2, 3):
        raise UsageError(f"-t is 1 (plain), 2 (collective) or 3 (topics over time), not {mode}.")
    if resume not in (None, 1, 2):
        raise UsageError(f"-r is 1 (start at random) or 2 (go on from the input's topics), not {resume}.")
    if every < 1:
        raise UsageError(f"-s must be 1 or more, not {every}.")
    options = TrainOptions(topics=topics, alpha=alpha, beta=beta, sweeps=sweeps, seed=seed, grid=grid)
    reading, cores = ReadOptions(sep=sep, encoding=encoding, header=header), thread_count(threads)
    states: list[Path] = []

    def job(monitor: Monitor) -> None:
        from topickin.data.reading.lda_rows import read_lda_rows
        from topickin.export.lda_files import LdaFiles
        from topickin.io.sources import Layout
        from topickin.training.snapshots import Snapshot, snapshots

        def write(snapshot: Snapshot, prefix: str) -> None:
            with replacing_together(folder, durable=False) as create:
                for name, pieces in files.of(snapshot):
                    holds_users = name in ("doc_topic", "token_topic") or (mode == 2 and name == "word_topic")
                    with create(f"{prefix}_{name}", private=holds_users) as file:
                        for piece in pieces:
                            if monitor.stopped.is_set():
                                raise KeyboardInterrupt
                            file.write(piece)
            states.append(folder / f"{prefix}_token_topic")

        monitor.report("Reading")
        rows = read_lda_rows(
            data, mode, topics, resume, Layout(reading.sep, reading.encoding, reading.header)
        )
        files = LdaFiles(rows, topics, with_modalities=mode == 2)
        folder = make_folder(output)
        check_writable(folder / "f_token_topic")
        chain = snapshots(rows.corpus, options, every, rows.start_topics, cores, monitor)
        del rows
        with ThreadPoolExecutor(1) as writer:  # one snapshot is written while the chain runs on to the next
            writing = writer.submit(lambda: None)
            for snapshot in chain:
                prefixes = [str(snapshot.sweep)] if snapshot.sweep < max(sweeps, 1) else []
                for prefix in prefixes + ["f"] * (snapshot.sweep == sweeps):
                    writing.result()
                    writing = writer.submit(write, snapshot, prefix)
            writing.result()

    try:
        run_monitored(job, progress)
    except KeyboardInterrupt as interrupt:
        if states:
            interrupt.add_note(f"To go on from the last snapshot, run again with -r 2 -d {states[-1]}")
        raise
