"""Search beside bm25s, and the neighbours of texts.

    python benchmarks/search.py DATA_FOLDER [--models FOLDER]    # quality, on default models
    python benchmarks/search.py DATA_FOLDER --speed              # one search on a million one-line texts

bm25s gets Snowball stems and its English stop words, or jieba's words in its search mode.
"""

import argparse
import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import bm25s
import numpy as np
import polars as pl
import rjieba
import Stemmer
from datasets import DATASETS, Dataset

import topickin

TEXTS = DATASETS | {"cranfield": Dataset("cranfield/abstracts.tsv.gz", {"text": "text"})}
TOP, EXACT_QUERIES, LEAST_CATEGORY, LABELLED_POOL = 10, 500, 20, 7_000

Ranker = Callable[[str], list[int]]
"""From a query to the rows of the best texts."""


def table(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False).fill_null("")


def default_model(name: str, data: Path, models: Path | None) -> topickin.Model:
    path = models and models / f"{name}.tk"
    if path and path.exists():
        return topickin.load(path)
    model = topickin.train(TEXTS[name].path(data), **TEXTS[name].options(data))
    if path:
        model.save(path)
    return model


def ours(model: topickin.Model, ids: pl.Series, **rules: object) -> Ranker:
    rows = {item: row for row, item in enumerate(ids)}

    def rank(query: str) -> list[int]:
        try:
            return [rows[item] for item in model.search(query, n=TOP, **rules)["item"]]
        except topickin.TopickinError:
            return []

    return rank


def chinese_words(texts: Sequence[str]) -> list[list[str]]:
    return [[word for word in rjieba.cut_for_search(text.lower()) if word.isalnum()] for text in texts]


def english_words(texts: Sequence[str]) -> list[list[str]]:
    return bm25s.tokenize(
        list(texts), stemmer=Stemmer.Stemmer("english"), return_ids=False, show_progress=False
    )


def peer(texts: Sequence[str], cut: Callable, allowed: np.ndarray | None = None, backend="numpy") -> Ranker:
    index = bm25s.BM25(backend=backend)
    index.index(cut(texts), show_progress=False)

    def rank(query: str) -> list[int]:
        rows, scores = index.retrieve(cut([query]), k=TOP, show_progress=False, weight_mask=allowed)
        return rows[scores > 0].tolist()

    return rank


def ndcg(rank: Ranker, relevant: dict[str, set[int]]) -> float:
    gains = 1 / np.log2(np.arange(2, TOP + 2))
    return np.mean(
        [
            sum(gain for gain, row in zip(gains, rank(query), strict=False) if row in rows)
            / gains[: len(rows)].sum()
            for query, rows in relevant.items()
        ]
    )


def precision(rank: Ranker, relevant: dict[str, set[int]]) -> float:
    return np.mean([len(rows.intersection(rank(query))) / TOP for query, rows in relevant.items()])


def alike(model: topickin.Model, rows: pl.DataFrame) -> float:
    """Among labelled texts, the share of the ten nearest that have the same category."""
    labelled = rows.filter(pl.col("category") != "")
    labelled = labelled.sample(min(LABELLED_POOL, len(labelled)), seed=0)
    ids, categories = labelled[:, 0], labelled["category"]
    lists = model.similar(ids.to_list(), n=TOP, candidates=ids.to_list())
    same = lists["query"].replace(ids, categories) == lists["item"].replace(ids, categories)
    return same.sum() / (TOP * len(ids))


def quality(data: Path, models: Path | None) -> None:
    def show(task: str, measure: Callable, rankers: Sequence[Ranker], relevant: dict[str, set[int]]) -> None:
        print(task, *(f"{measure(rank, relevant):.3f}" for rank in rankers), sep=" | ", flush=True)

    print("task | topickin | bm25s")
    rows, model = table(TEXTS["cranfield"].path(data)), default_model("cranfield", data, models)
    judged = table(data / "cranfield/relevant.tsv").join(rows.select("doc_id").with_row_index(), "doc_id")
    judged = judged.join(table(data / "cranfield/queries.tsv"), "query_id").group_by("text").agg("index")
    rankers = ours(model, rows["doc_id"]), peer(rows["text"], english_words)
    show("search, cranfield", ndcg, rankers, {query: set(found) for query, found in judged.rows()})

    rows, model = table(TEXTS["app-descriptions"].path(data)), default_model("app-descriptions", data, models)
    ids, texts, labelled = rows["app_id"], rows["description"].str.to_lowercase(), rows["category"] != ""
    holders = Counter(word for text in texts for word in set(rjieba.cut(text)))
    words = sorted(
        word for word, count in holders.items() if 10 <= count <= 30 and word[1:] and word.isalnum()
    )
    exact = {
        word: set(texts.str.contains(word, literal=True).arg_true())
        for word in words[:: 1 + len(words) // EXACT_QUERIES]
    }
    show("search, exact words", precision, [ours(model, ids), peer(texts, chinese_words)], exact)
    groups = rows.with_row_index().filter(labelled).group_by("category").agg("index")
    categories = {name: set(members) for name, members in groups.rows() if len(members) >= LEAST_CATEGORY}
    rankers = ours(model, ids, where="category != ''"), peer(texts, chinese_words, labelled.to_numpy())
    show("search, category names", precision, rankers, categories)

    print(f"alike, app-descriptions | {alike(model, rows):.3f}")
    rows, model = table(TEXTS["headlines"].path(data)), default_model("headlines", data, models)
    print(f"alike, headlines | {alike(model, rows):.3f}")


def speed(data: Path, count: int) -> None:
    """The texts are runs of 12 words from the NIPS papers, and the queries runs of three."""
    words = table(TEXTS["nips"].path(data))["text"].str.extract_all("[A-Za-z]{2,}").explode().to_list()
    starts = np.random.default_rng(0).integers(len(words) - 12, size=count + 200).tolist()
    texts = [" ".join(words[start : start + 12]) for start in starts[:count]]
    queries = [
        query for start in starts[count:] if english_words([query := " ".join(words[start : start + 3])])[0]
    ]
    model = topickin.train(texts, topics=100, sweeps=20, chains=1)
    print("search | first query | median | 90th percentile")
    for name, rank in {
        "topickin": model.search,
        "bm25s": peer(texts, english_words),
        "bm25s with Numba": peer(texts, english_words, backend="numba"),
    }.items():
        times = []
        for query in queries:
            began = time.perf_counter()
            try:
                rank(query)
            except topickin.TopickinError:
                continue
            times.append(1e3 * (time.perf_counter() - began))
        print(name, *(f"{ms:.2f} ms" for ms in (times[0], *np.percentile(times, [50, 90]))), sep=" | ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--models", type=Path, help="a folder in which trained models are kept for the next run"
    )
    parser.add_argument("--speed", type=int, nargs="?", const=1_000_000, metavar="TEXTS")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    if arguments.speed:
        speed(arguments.data, arguments.speed)
    else:
        quality(arguments.data, arguments.models)
