"""Whole jobs and single queries, as users run them."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from datasets import DATASETS
from speed_tools import (
    BETA,
    HEADING,
    THREADS,
    Bench,
    Rows,
    Tomotopy,
    command,
    duration,
    lone_row,
    seconds,
    time_row,
    token_lists,
)

import topickin
from topickin.data.interactions import histories
from topickin.queries.recommender import user_histories
from topickin.queries.topic_tables import infer_counts, shown_phi

_REFERENCE = ("-k", 50, "--alpha", 0.2, "--beta", BETA, "--chains", 1, "--sweeps", 200)
_TO_FIRST_SWEEP = """
import os, sys, time
from topickin import train
import topickin.data.reading.read, topickin.training.trainer
began = time.perf_counter()
def leave(step):
    if step.stage == "Sampling":
        open(sys.argv[2], "w").write(str(time.perf_counter() - began))
        os._exit(0)
train(sys.argv[1], topics=50, alpha=0.2, beta=0.01, chains=1, progress=leave)
"""


def log_jobs(bench: Bench) -> Rows:
    yield HEADING
    log, model, clock = bench.log(), bench.work / "plain.tk", bench.work / "clock.txt"
    command("topickin", "train", bench.log(0.05), "-k", 5, "-o", model)  # compiles
    with TemporaryDirectory() as empty:
        for state, variables in (("compiled", {}), ("first use", {"NUMBA_CACHE_DIR": empty})):
            whole, _ = command("python", "-c", _TO_FIRST_SWEEP, log, clock, **variables)
            figure = f"{duration(float(clock.read_text()))}; {duration(whole)} with imports"
            yield lone_row(f"file to first sweep, {state}", figure, "10 s" if variables else "1 s")

    peer = Tomotopy(token_lists(bench.corpus("reference log")), 50, 0.2)
    theirs = 10 * seconds(lambda: peer.train(100))
    with TemporaryDirectory(dir=bench.work) as output:
        command("lda", "-d", bench.log(0.05), "-o", output)
        ours, _ = command(
            "lda", "-a", 0.2, "-b", BETA, "-k", 50, "-n", 1000, "-s", 100, "-d", log, "-o", output
        )
    yield time_row("the `lda` reference command", ours, "tomotopy's sweeps alone", theirs, "22")

    for extra in ((), ("--no-blend",)):
        elapsed, peak = command("topickin", "train", log, *_REFERENCE, *extra, "-o", model)
        yield lone_row(
            " ".join(["`train`, one chain, 200 sweeps", *extra]),
            f"{duration(elapsed)}, {peak:.0f} MB",
            "300 MB",
        )
    yield from _update(bench)


def _update(bench: Bench) -> Rows:
    rows = pl.read_csv(bench.log(), separator="\t", has_header=False, new_columns=["user_id", "item_id"])
    share = len(rows) // 100
    hidden, paths = rows[:share], {name: bench.work / f"{name}.tsv" for name in ("new", "old", "all")}
    for path, part in zip(
        paths.values(), (rows[share : 2 * share], rows[2 * share :], rows[share:]), strict=True
    ):
        part.write_csv(path, separator="\t")
    old, updated, fresh = (bench.work / f"{name}.tk" for name in ("old", "updated", "fresh"))
    times, likelihoods = [], []
    for seed in range(3):
        afresh, _ = command("topickin", "train", paths["all"], "--seed", seed, "-o", fresh)
        command("topickin", "train", paths["old"], "--seed", seed, "-o", old)
        times.append((command("topickin", "update", old, paths["new"], "-o", updated)[0], afresh))
        likelihoods.append([_held_out_likelihood(topickin.load(path), hidden) for path in (updated, fresh)])
    ours, afresh = np.median(times, axis=0)
    yield time_row("`update` with 1% new rows", ours, "training afresh", afresh, "5")
    ours, theirs = (
        f"{each.mean():.4f} ({each.min():.4f} to {each.max():.4f})" for each in np.transpose(likelihoods)
    )
    yield "its held-out log-likelihood, 3 seeds", ours, f"afresh {theirs}", "", "the same"


def _held_out_likelihood(model: topickin.Model, hidden: pl.DataFrame) -> float:
    view = model.view
    users = view.user_ids.positions(hidden["user_id"].cast(str).to_list())
    items = view.corpus.item_ids.positions(hidden["item_id"].cast(str).to_list())
    known = (users >= 0) & (items >= 0)
    mixed = infer_counts(view, user_histories(view, users[known])) + view.shown.priors.alpha
    return float(np.log((mixed * shown_phi(view)[items[known]]).sum(axis=1) / mixed.sum(axis=1)).mean())


def text_jobs(bench: Bench) -> Rows:
    yield HEADING
    apps, model = DATASETS["app-descriptions"].path(bench.data), bench.work / "apps.tk"
    fixed = ("--text", "description", "-k", 50, "--alpha", 0.1, "--beta", BETA, "--chains", 1, "-o", model)
    command("topickin", "train", apps, *fixed, "--sweeps", 1)  # compiles
    ours, _ = command("topickin", "train", apps, *fixed, "--sweeps", 500)
    stop_words = set(topickin.load(model).view.corpus.modalities[0].text.stop_words)
    theirs = seconds(lambda: _jieba_then_tomotopy(apps, stop_words, bench.work / "tomotopy.bin"))
    yield time_row("raw app-descriptions to a model, 500 sweeps", ours, "jieba and tomotopy", theirs, "4")
    yield from _infer(token_lists(bench.corpus("app-descriptions")))


def _jieba_then_tomotopy(path: Path, stop_words: set[str], output: Path) -> None:
    import jieba

    texts = pl.read_csv(path, separator="\t", quote_char=None)["description"].fill_null("")
    documents = [
        [word for word in jieba.cut(text.lower()) if word.isalpha() and word not in stop_words]
        for text in texts
    ]
    peer = Tomotopy(documents, 50, 0.1, min_df=3)
    peer.train(500)
    peer.model.save(str(output))


def _infer(documents: list[list[str]]) -> Rows:
    """Each infers from every other word of unseen documents, and predicts the rest with its own topics."""
    known, unseen = documents[:-2000], [words for words in documents[-2000:] if len(words) > 9]
    halves = [words[::2] for words in unseen]
    ours = topickin.train(known, topics=50, alpha=0.1, beta=BETA, chains=1, sweeps=300, blend=False)
    peer = Tomotopy(known, 50, 0.1)
    peer.train(300)

    def infer_peer() -> np.ndarray:
        return np.array(
            peer.model.infer([peer.model.make_doc(words) for words in halves], workers=THREADS)[0]
        )

    def perplexity(mixed: np.ndarray, fit: np.ndarray, vocabulary: list[str]) -> float:
        line = {word: number for number, word in enumerate(vocabulary)}
        probabilities = [
            fit[[line[w] for w in words[1::2] if w in line]] @ row
            for words, row in zip(unseen, mixed, strict=True)
        ]
        return float(np.exp(-np.log(np.concatenate(probabilities)).mean()))

    mine = perplexity(
        ours.infer(halves).drop("id").to_numpy(),
        shown_phi(ours.view),
        list(ours.view.corpus.modalities[0].vocabulary),
    )
    fit = np.transpose([peer.model.get_topic_word_dist(topic) for topic in range(50)])
    theirs = perplexity(infer_peer(), fit, list(peer.model.used_vocabs))
    yield time_row(
        f"`infer`, {len(halves):,} documents",
        seconds(lambda: ours.infer(halves), 3),
        "tomotopy",
        seconds(infer_peer, 3),
        "5",
    )
    yield "its held-out perplexity", f"{mine:,.0f}", f"tomotopy {theirs:,.0f}", "", "no higher"


def queries(bench: Bench) -> Rows:
    from implicit.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    yield HEADING
    path = bench.reference_model()
    for arguments, target in ((["--help"], "0.15 s"), (["similar", path, "10042"], "0.4 s")):
        elapsed = median(command("topickin", *arguments)[0] for _ in range(7))
        yield lone_row(f"`topickin {arguments[0]}` from the shell", duration(elapsed), target)
    model = topickin.load(path)
    ids = iter(list(model.view.corpus.item_ids))
    yield lone_row(
        "one `similar` in Python", duration(seconds(lambda: model.similar(next(ids)), 3000)), "0.2 ms"
    )
    elapsed, peak = command("topickin", "recommend", path, "--all")
    yield lone_row("`recommend --all`", f"{duration(elapsed)}, {peak:.0f} MB", "30 s")

    single = topickin.train(bench.log(), topics=50, chains=1, sweeps=200, blend=False)
    with threadpool_limits(1, "blas"):  # as implicit asks
        peer = AlternatingLeastSquares(50, iterations=2, num_threads=THREADS)
        peer.fit(histories(single.view.corpus).to_scipy(), show_progress=False)
        theirs = seconds(lambda: peer.similar_items(np.arange(len(peer.item_factors)), N=11), 9)
    yield time_row("`similar` of all items, one chain", seconds(single.similar, 9), "implicit", theirs, "1")
