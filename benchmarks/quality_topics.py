"""The quality of `relate` and of seeded topics, on default models. Prints Markdown.

python benchmarks/quality_topics.py DATA_FOLDER [--only relate seeds] [--models FOLDER] [--seed N]

The sentence pairs of relate_pairs.tsv are model-labelled.
"""

import argparse
import logging
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from datasets import DATASETS
from scipy.stats import mannwhitneyu

import topickin
from topickin.queries.query_text import query_bags

PAIRS = 5_000
OPENING = 30  # characters: whole descriptions nearly always share a word
EXAMPLES = [
    ("乔布斯离我们而去了", "苹果什么时候降价"),
    ("考研复习攻略", "研究生招生简章"),
]
SEEDS = {
    "finance": "基金 期货 黄金 银行 理财",
    "realty": "楼市 房价 别墅 开盘 地产",
    "stocks": "股市 沪指 大盘 港股 股票",
    "education": "高考 考研 留学 考生 招生",
    "science": "手机 互联网 相机 微软 笔记本",
    "society": "男子 女子 司机 警方 老人",
    "politics": "总统 总理 政府 外交部 会谈",
    "sports": "比赛 冠军 球员 主帅 火箭",
    "game": "游戏 网游 玩家 公测 魔兽",
    "entertainment": "电影 明星 导演 演唱会 主演",
}


def texts_of(name: str, folder: Path) -> pl.DataFrame:
    """`id, category, text` of the documents that have a category."""
    table = pl.read_csv(DATASETS[name].path(folder), separator="\t", quote_char=None, infer_schema=False)
    return table.rename(dict(zip(table.columns, ("id", "category", "text"), strict=True))).drop_nulls()


def default_model(name: str, arguments: argparse.Namespace) -> topickin.Model:
    path = arguments.models and arguments.models / f"{name}.tk"
    if path and path.exists():
        return topickin.load(path)
    data = DATASETS[name]
    return topickin.train(
        data.path(arguments.data), output=path, seed=arguments.seed, **data.options(arguments.data)
    )


def relate(arguments: argparse.Namespace) -> Iterator[str]:
    """Related texts have one category and no word in common. Misleading ones have two, and a common word."""
    own_pairs = pl.read_csv(Path(__file__).with_name("relate_pairs.tsv"), separator="\t")
    yield "| data | AUC against misleading pairs | against random pairs | model-labelled triples in order |"
    yield "| --- " * 4 + "|"
    models = {name: default_model(name, arguments) for name in ("headlines", "app-descriptions")}
    for name, model in models.items():
        table = texts_of(name, arguments.data)
        texts, categories = table["text"].str.head(OPENING), table["category"].rank("dense").to_numpy()
        bags = query_bags(model.view, texts.to_list())
        a, b = np.random.default_rng(0).choice(np.flatnonzero(bags.sizes), (2, 100 * PAIRS))
        share_a_word = (bags.to_scipy()[a] * bags.to_scipy()[b]).sum(axis=1) > 0
        same = categories[a] == categories[b]
        related, misleading, random = (
            model.relate(texts[a[kind][:PAIRS]].to_list(), texts[b[kind][:PAIRS]].to_list())["score"]
            for kind in (same & ~share_a_word, ~same & share_a_word, ~same)
        )
        areas = [
            mannwhitneyu(related, other)[0] / len(related) / len(other) for other in (misleading, random)
        ]
        own = own_pairs.filter(pl.col("dataset") == name)
        near, far = (
            model.relate(list(own["text"]), list(own[kind]))["score"] for kind in ("related", "misleading")
        )
        yield f"| {name} | {areas[0]:.3f} | {areas[1]:.3f} | {(near > far).sum()} of {len(own)} |"
    yield "\n| first | second | percentile on headlines |\n| --- | --- | --- |"
    for first, second in EXAMPLES:
        yield f"| {first} | {second} | {models['headlines'].relate(first, second)['percentile'][0]} |"


def seeds(arguments: argparse.Namespace) -> Iterator[str]:
    """How often the largest seeded topic of a held-out headline is that of its category."""
    table = texts_of("headlines", arguments.data)
    held_out = table["id"].str.starts_with("test")
    train, test = table.filter(~held_out), table.filter(held_out)
    truth = test["category"].replace_strict(list(SEEDS), range(len(SEEDS))).to_numpy()
    words = {name: its.split() for name, its in SEEDS.items()}
    yield "| topics | topickin | tomotopy, same priors | tomotopy, priors of 1 |"
    yield "| --- " * 4 + "|"
    for topics in (len(SEEDS), None):
        model = topickin.train(train, text="text", topics=topics, seeds=words, seed=arguments.seed)
        mixtures = model.infer(test).drop("id").to_numpy()
        results = [
            mixtures,
            *(tomotopy_mixtures(model, test, same, arguments.seed) for same in (True, False)),
        ]
        accuracies = (f"{(each[:, : len(SEEDS)].argmax(axis=1) == truth).mean():.3f}" for each in results)
        yield f"| {mixtures.shape[1]} | {' | '.join(accuracies)} |"


def tomotopy_mixtures(model: topickin.Model, test: pl.DataFrame, same_weights: bool, seed: int) -> np.ndarray:
    """The held-out texts' mixtures under tomotopy, given our tokens, number of topics, sweeps and seeds."""
    import tomotopy
    from speed_tools import token_lists

    from topickin.lda.seeds import seed_priors

    trained = model.view.trained
    peer = tomotopy.LDAModel(k=trained.topics, seed=seed + 1)
    for document in filter(None, token_lists(trained.corpus)):
        peer.add_doc(document)
    for word, topic, weight in seed_priors(trained.corpus, None, trained.options.seeds, must_match=True):
        prior = peer.eta + (np.arange(trained.topics) == topic) * (weight if same_weights else 1)
        peer.set_word_prior(f"w{word}", prior.tolist())
    peer.train(trained.record.sweeps, workers=1)
    bags = query_bags(model.view, test["text"].to_list())
    tokens = [
        [f"w{word}" for word in words.repeat(counts.astype(int))]
        for words, counts in map(bags.row, range(len(bags)))
    ]
    mixtures = np.tile(peer.alpha, (len(bags), 1))
    mixtures[bags.sizes > 0] = peer.infer([peer.make_doc(each) for each in tokens if each], workers=1)[0]
    return mixtures


def main() -> None:
    sections = {"relate": relate, "seeds": seeds}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    parser.add_argument("--models", type=Path, help="keep the default models here between runs")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.getLogger("topickin").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="tomotopy")
    for name in arguments.only:
        print(f"\n### {name}\n")
        for line in sections[name](arguments):
            print(line, flush=True)


if __name__ == "__main__":
    main()
