"""What `diversity` gains and costs on steam, with default options. Prints Markdown.

python benchmarks/quality_diversity.py DATA_FOLDER
"""

import logging
import sys
from pathlib import Path

import numpy as np
import polars as pl
from datasets import DATASETS
from quality_contests import hidden_rows

import topickin
from topickin.evaluation import metrics
from topickin.evaluation.tasks import Task
from topickin.lda.options import TrainOptions
from topickin.machine import available_cores
from topickin.queries import histories
from topickin.queries.recommend import lists_for
from topickin.queries.selection import select
from topickin.queries.view import View
from topickin.recommend.rules import Rules
from topickin.training.trainer import Trainer


def ndcg(view: View, task: Task, diversity: float) -> float:
    selection = select(view, Rules(diversity=diversity))
    lists = lists_for(view, histories.of_users(view, None), task.queries, metrics.TOP, selection)
    return float(np.mean(metrics.ndcg(lists, task.wanted)))


def main(folder: Path) -> None:
    logging.getLogger("topickin").setLevel(logging.ERROR)
    contest = hidden_rows(DATASETS["steam"].corpus(folder), 0)
    model = topickin.Model(Trainer(contest.train, TrainOptions(), available_cores()).train())
    games = pl.read_csv(folder / "steam/games.tsv", separator="\t", quote_char=None, infer_schema=False)
    names = dict(games.select(pl.nth(0, 1)).rows())
    skyrim = next(game for game, name in names.items() if name == "The Elder Scrolls V Skyrim")
    print("| diversity | nDCG@10 of user lists | change | Skyrim's add-ons among its ten neighbours |")
    print("| --- " * 4 + "|")
    plain = ndcg(model.view, contest.tasks[0], 0)
    for diversity in (0, 0.1, 0.3, 0.6):
        score = ndcg(model.view, contest.tasks[0], diversity)
        add_ons = sum("Skyrim" in names[game] for game in model.similar(skyrim, diversity=diversity)["item"])
        print(f"| {diversity} | {score:.4f} | {score / plain - 1:+.1%} | {add_ons} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
