"""Raw text to tokens, and one `search` on a million one-line texts beside bm25s. Prints Markdown.

    python benchmarks/speed_text.py DATA_FOLDER [--only tokens search] [--texts N] [--models FOLDER]

The one-line texts are runs of 12 words from the NIPS papers, and the queries runs of three.
"""

import argparse
import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from datasets import DATASETS
from quality_text import Ranker, english_words, indexed, peer, table

import topickin

QUERIES, TEXT_WORDS, QUERY_WORDS = 200, 12, 3


def tokens(arguments: argparse.Namespace) -> Iterator[str]:
    yield "| from the file to a corpus | tokens | CPU time |\n| --- | --- | --- |"
    for name in ("app-descriptions", "headlines", "sotu"):
        seconds = []
        for _ in range(2):  # the first run loads the libraries
            began = time.process_time()
            corpus = DATASETS[name].corpus(arguments.data)
            seconds.append(time.process_time() - began)
        yield f"| {name} | {len(corpus.words):,} | {min(seconds):.2f} s |"


def search(arguments: argparse.Namespace) -> Iterator[str]:
    papers = table(DATASETS["nips"].path(arguments.data))["text"]
    words = [word for paper in papers for word in paper.split() if word.isalpha()]
    starts = (
        np.random.default_rng(0).integers(len(words) - TEXT_WORDS, size=QUERIES + arguments.texts).tolist()
    )
    queries = [" ".join(words[start : start + QUERY_WORDS]) for start in starts[:QUERIES]]
    queries = [query for query in queries if english_words([query])[0]]
    texts = [" ".join(words[start : start + TEXT_WORDS]) for start in starts[QUERIES:]]
    path = arguments.models and arguments.models / f"lines-{len(texts)}.tk"
    if path and path.exists():
        model = topickin.load(path)
    else:
        model = topickin.train(texts, topics=100, sweeps=20, chains=1, output=path)

    def row(name: str, rank: Ranker) -> str:
        times = []
        for query in queries:
            began = time.perf_counter()
            with suppress(topickin.UnknownIdError):
                rank(query)
            times.append(1e3 * (time.perf_counter() - began))
        cells = (f"{ms:,.2f} ms" for ms in (times[0], *np.percentile(times, [50, 90])))
        return f"| {name} | {' | '.join(cells)} |"

    yield f"| search in {len(texts):,} texts | first query | median | 90th percentile |"
    yield "| --- " * 4 + "|"
    yield row("topickin", model.search)
    index = indexed(texts, english_words)
    yield row("bm25s", peer(index, english_words))
    index.backend = "numba"
    yield row("bm25s with Numba", peer(index, english_words))


def main() -> None:
    sections = {"tokens": tokens, "search": search}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    parser.add_argument("--texts", type=int, default=1_000_000)
    parser.add_argument("--models", type=Path, help="keep the model here between runs")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for name in arguments.only:
        for line in sections[name](arguments):
            print(line, flush=True)
        print()


if __name__ == "__main__":
    main()
