"""How often seeded topics name the category of a held-out headline, beside tomotopy. Prints Markdown.

python benchmarks/quality_topics.py DATA_FOLDER [--topics 10 auto] [--seed N]

Each category has five model-chosen seed words. A headline is given its largest seeded topic.
tomotopy gets the same tokens, number of topics and sweeps, once with the same word priors and once with
priors of 1.
"""

import argparse
import logging
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import tomotopy
from datasets import DATASETS
from speed_tools import token_lists

import topickin
from topickin.lda.seeds import seed_priors
from topickin.queries.query_text import query_bags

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


def rows(arguments: argparse.Namespace) -> Iterator[str]:
    table = pl.read_csv(DATASETS["headlines"].path(arguments.data), separator="\t", quote_char=None)
    held_out = table["doc_id"].str.starts_with("test")
    train, test = table.filter(~held_out), table.filter(held_out)
    truth = test["category"].replace_strict(list(SEEDS), range(len(SEEDS))).to_numpy()
    words = {name: its.split() for name, its in SEEDS.items()}
    yield "| topics | topickin | tomotopy, same priors | tomotopy, priors of 1 |"
    yield "| --- " * 4 + "|"
    for given in arguments.topics:
        topics = None if given == "auto" else int(given)
        model = topickin.train(train, text="text", topics=topics, seeds=words, seed=arguments.seed)
        ours = model.infer(test).drop("id").to_numpy()
        peers = (tomotopy_mixtures(model, test, same, arguments.seed) for same in (True, False))
        accuracies = ((each[:, : len(SEEDS)].argmax(axis=1) == truth).mean() for each in (ours, *peers))
        label = given if topics else f"{ours.shape[1]} (default)"
        yield f"| {label} | {' | '.join(f'{accuracy:.3f}' for accuracy in accuracies)} |"


def tomotopy_mixtures(model: topickin.Model, test: pl.DataFrame, same_weights: bool, seed: int) -> np.ndarray:
    """The held-out texts' mixtures under tomotopy, given our tokens, number of topics, sweeps and seeds."""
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
    mixtures[bags.sizes > 0] = peer.infer(
        [peer.make_doc(each) for each in tokens if each], together=True, workers=1
    )[0]
    return mixtures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--topics", nargs="+", default=[str(len(SEEDS)), "auto"])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.getLogger("topickin").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="tomotopy")
    for row in rows(arguments):
        print(row, flush=True)


if __name__ == "__main__":
    main()
