"""The quality of `search` beside bm25s, of `alike` and of `relate`, on default models. Prints Markdown.

    python benchmarks/quality_text.py DATA_FOLDER [--only search alike relate] [--models FOLDER]

bm25s gets Snowball stems and its English stop words, or jieba's words in its search mode.
The sentences of relate_pairs.tsv are model-written and model-labelled.
"""

import argparse
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import bm25s
import numpy as np
import polars as pl
import rjieba
import Stemmer
from datasets import DATASETS, Dataset
from scipy.stats import mannwhitneyu

import topickin
from topickin.queries.query_text import query_bags

TEXTS = DATASETS | {"cranfield": Dataset("cranfield/abstracts.tsv.gz", {"text": "text"})}
TOP, EXACT_QUERIES, LEAST_CATEGORY, LABELLED_POOL, PAIRS = 10, 300, 20, 7_000, 2_000
OPENING = 30  # characters that `relate` gets: whole descriptions nearly always share a word
EXAMPLES = [("乔布斯离我们而去了", "苹果什么时候降价"), ("考研复习攻略", "研究生招生简章")]

Ranker = Callable[[str], list[int]]
"""From a query to the rows of the best texts."""


def table(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False).fill_null("")


@cache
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


def indexed(texts: Sequence[str], cut: Callable) -> bm25s.BM25:
    index = bm25s.BM25()
    index.index(cut(texts), show_progress=False)
    return index


def peer(index: bm25s.BM25, cut: Callable, allowed: np.ndarray | None = None) -> Ranker:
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


def same_category(model: topickin.Model, rows: pl.DataFrame) -> float:
    """Among labelled texts, the share of the ten nearest that have the same category."""
    labelled = rows.filter(pl.col("category") != "")
    labelled = labelled.sample(min(LABELLED_POOL, len(labelled)), seed=0)
    ids, categories = labelled[:, 0], labelled["category"]
    lists = model.similar(ids.to_list(), n=TOP, candidates=ids.to_list())
    same = lists["query"].replace(ids, categories) == lists["item"].replace(ids, categories)
    return same.sum() / (TOP * len(ids))


def relate_areas(model: topickin.Model, rows: pl.DataFrame) -> list[float]:
    """The AUC of pairs with one category and no common word, against misleading pairs and random ones.

    Both of those have two categories, and a misleading pair has a word in common.
    """
    rows = rows.filter(pl.col("category") != "")
    texts, categories = rows[:, -1].str.head(OPENING), rows["category"].rank("dense").to_numpy()
    bags = query_bags(model.view, texts.to_list())
    a, b = np.random.default_rng(0).choice(np.flatnonzero(bags.sizes), (2, 100 * PAIRS))
    share_a_word = (bags.to_scipy()[a] * bags.to_scipy()[b]).sum(axis=1) > 0
    same = categories[a] == categories[b]
    related, *others = (
        model.relate(texts[a[kind][:PAIRS]].to_list(), texts[b[kind][:PAIRS]].to_list())["score"]
        for kind in (same & ~share_a_word, ~same & share_a_word, ~same)
    )
    return [mannwhitneyu(related, other)[0] / len(related) / len(other) for other in others]


def search(data: Path, models: Path | None) -> Iterator[str]:
    def row(task: str, measure: Callable, rankers: Sequence[Ranker], relevant: dict[str, set[int]]) -> str:
        return f"| {task} | {' | '.join(f'{measure(rank, relevant):.3f}' for rank in rankers)} |"

    yield "| search | topickin | bm25s |\n| --- | --- | --- |"
    rows, model = table(TEXTS["cranfield"].path(data)), default_model("cranfield", data, models)
    judged = table(data / "cranfield/relevant.tsv").join(rows.select("doc_id").with_row_index(), "doc_id")
    judged = judged.join(table(data / "cranfield/queries.tsv"), "query_id").group_by("text").agg("index")
    rankers = ours(model, rows["doc_id"]), peer(indexed(rows["text"], english_words), english_words)
    yield row("cranfield, nDCG@10", ndcg, rankers, {query: set(found) for query, found in judged.rows()})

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
    index = indexed(texts, chinese_words)
    rankers = ours(model, ids), peer(index, chinese_words)
    yield row("app-descriptions, exact words, precision@10", precision, rankers, exact)
    groups = rows.with_row_index().filter(labelled).group_by("category").agg("index")
    categories = {name: set(members) for name, members in groups.rows() if len(members) >= LEAST_CATEGORY}
    rankers = ours(model, ids, where="category != ''"), peer(index, chinese_words, labelled.to_numpy())
    yield row("app-descriptions, category names, precision@10", precision, rankers, categories)


def alike(data: Path, models: Path | None) -> Iterator[str]:
    yield "| alike | ten nearest in the same category |\n| --- | --- |"
    for name in ("app-descriptions", "headlines"):
        share = same_category(default_model(name, data, models), table(TEXTS[name].path(data)))
        yield f"| {name} | {share:.3f} |"


def relate(data: Path, models: Path | None) -> Iterator[str]:
    triples = table(Path(__file__).with_name("relate_pairs.tsv"))
    yield "| relate | AUC against misleading pairs | against random pairs | model-labelled triples in order |"
    yield "| --- " * 4 + "|"
    for name in ("headlines", "app-descriptions"):
        model, own = default_model(name, data, models), triples.filter(pl.col("dataset") == name)
        misleading, random = relate_areas(model, table(TEXTS[name].path(data)))
        near, far = (
            model.relate(list(own["text"]), list(own[kind]))["score"] for kind in ("related", "misleading")
        )
        yield f"| {name} | {misleading:.3f} | {random:.3f} | {(near > far).sum()} of {len(own)} |"
    yield "\n| first | second | percentile on headlines |\n| --- | --- | --- |"
    for first, second in EXAMPLES:
        percentile = default_model("headlines", data, models).relate(first, second)["percentile"][0]
        yield f"| {first} | {second} | {percentile} |"


def main() -> None:
    sections = {"search": search, "alike": alike, "relate": relate}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    parser.add_argument("--models", type=Path, help="keep the default models here between runs")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for name in arguments.only:
        for line in sections[name](arguments.data, arguments.models):
            print(line, flush=True)
        print()


if __name__ == "__main__":
    main()
