"""Updated models beside fresh ones: `python benchmarks/quality_updates.py DATA_FOLDER [options]`.

Each row of the Markdown table is a share of the fresh model's figure, but `like`, which is the mean number of
top ten words that same-numbered topics share after training anew with a quarter more data and another seed.
"""

import argparse
import logging
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from datasets import DATASETS

import topickin

LOGS = ("steam", "citeulike", "movietweetings")
TEXTS = ("app-descriptions", "headlines")
CHECKS = {"doubled": 0.97, "tripled": 0.97, "daily": 0.97, "joined": 0.95, "like": 7}
_TOP, _MOST_USERS, _DAYS, _JOINING = 10, 3_000, 30, 100
_DISCOUNTS = 1 / np.log2(2 + np.arange(_TOP))

Figures = tuple[float, float | None]
"""The updated model's and the fresh one's."""


class Trial:
    """One log and seed. Its rows are shuffled, and a fifth of those of users with five or more is hidden."""

    def __init__(self, name: str, folder: Path, seed: int, options: dict) -> None:
        self.name, self.folder, self.seed, self.options = name, folder, seed, options
        corpus = DATASETS[name].corpus(folder)
        ids = corpus.documents.take(corpus.token_documents()), corpus.item_ids.take(corpus.words)
        rows = (
            pl.DataFrame(ids, ["user", "item"])
            .unique(maintain_order=True)
            .sample(fraction=1, shuffle=True, seed=seed)
        )
        drawn = pl.Series(np.random.default_rng(seed).random(len(rows)) < 0.2)
        hides = drawn & rows.select(pl.len().over("user") >= 5).to_series()
        self.rows, hidden = rows.filter(~hides), rows.filter(hides).join(rows.filter(~hides), "user", "semi")
        users = hidden["user"].unique().sort()
        self.hidden = hidden.filter(pl.col("user").is_in(users.shuffle(seed)[:_MOST_USERS].implode()))

    def train(self, rows: pl.DataFrame, **options) -> topickin.Model:
        return topickin.train(rows, **{"seed": self.seed} | self.options | options)

    def ndcg(self, model: topickin.Model) -> float:
        sizes = self.hidden.group_by("user").len()
        hits = model.recommend(sizes["user"].to_list(), _TOP).join(
            self.hidden, left_on=["query", "item"], right_on=["user", "item"]
        )
        hits = hits.join(sizes, left_on="query", right_on="user")
        ideal = _DISCOUNTS.cumsum()[np.minimum(hits["len"].to_numpy(), _TOP) - 1]
        return float((_DISCOUNTS[hits["rank"].to_numpy() - 1] / ideal).sum() / len(sizes))

    @cached_property
    def fresh(self) -> float:
        return self.ndcg(self.train(self.rows))

    @cached_property
    def half(self) -> topickin.Model:
        return self.train(self.rows[: len(self.rows) // 2])

    def doubled(self) -> Figures:
        return self.ndcg(self.half.update(self.rows[len(self.rows) // 2 :])), self.fresh

    def tripled(self) -> Figures:
        third = len(self.rows) // 3
        return self.ndcg(self.train(self.rows[:third]).update(self.rows[third:])), self.fresh

    def daily(self) -> Figures:
        model, later = self.half, self.rows[len(self.rows) // 2 :]
        for day in later.iter_slices(-(-len(later) // _DAYS)):
            model = model.update(day)
        return self.ndcg(model), self.fresh

    def joined(self) -> Figures | None:
        """The tag overlap of the neighbours of items that join a collective model with tags and no rows."""
        tags = self._tags()
        if tags is None:
            return None
        joining = tags.join(self.rows, left_on="id", right_on="item", how="semi", maintain_order="left")
        joining = joining.sample(_JOINING, seed=self.seed)
        rows = self.rows.join(joining, left_on="item", right_on="id", how="anti", maintain_order="left")
        before = self.train(rows, items=tags.join(joining, "id", "anti", maintain_order="left"), tags="tags")
        sets = {item: set(text.split("|")) for item, text in tags.rows()}

        def overlap(model: topickin.Model) -> float:
            pairs = model.similar(joining["id"].to_list(), _TOP)["query", "item"].rows()
            return float(
                np.mean([len(sets[a] & sets[b]) / len(sets[a] | sets[b]) for a, b in pairs if b in sets])
            )

        return overlap(before.update(items=joining)), overlap(self.train(rows, items=tags, tags="tags"))

    def like(self) -> Figures:
        return words_kept(self.rows, self.seed), None

    def _tags(self) -> pl.DataFrame | None:
        if self.name == "steam":
            table = pl.read_csv(
                self.folder / "steam/tags.tsv.gz", separator="\t", infer_schema=False, quote_char=None
            )
            return table.select(id=pl.first(), tags="tags").drop_nulls().unique("id", maintain_order=True)
        if self.name == "movietweetings":
            lines = pl.read_csv(
                self.folder / "movietweetings/movies.dat.gz",
                separator="\0",
                has_header=False,
                quote_char=None,
            )
            fields = lines.to_series().str.split("::")
            table = pl.DataFrame({"id": fields.list.first(), "tags": fields.list.last()})
            return table.filter(pl.col("tags") != "").unique("id", maintain_order=True)
        return None


def words_kept(rows: pl.DataFrame, seed: int, **reading: str) -> float:
    """The figure of `like`. Only the shown chain has a say in it, so no other is trained."""
    options = {"chains": 1, "blend": False, **reading}
    old = topickin.train(rows[: len(rows) * 4 // 5], seed=seed, **options)
    new = topickin.train(rows, like=old, seed=seed + 100, **options)
    before, after = (model.topics(_TOP, kind=reading.get("text", "item")) for model in (old, new))
    return len(before.join(after, ["topic", "word"])) / old.info()["topics"]


def trials(
    name: str, folder: Path, seed: int, checks: list[str], options: dict
) -> Iterator[tuple[str, Figures]]:
    """Each check that suits the data, with its figures. Texts have only `like`."""
    if name in LOGS:
        trial = Trial(name, folder, seed, options)
        yield from ((check, found) for check in checks if (found := getattr(trial, check)()))
    elif "like" in checks:
        texts = pl.read_csv(DATASETS[name].path(folder), separator="\t", quote_char=None, infer_schema=False)
        texts = texts.select(text=DATASETS[name].reading["text"]).sample(fraction=1, shuffle=True, seed=seed)
        yield "like", (words_kept(texts, seed, text="text"), None)


def table(
    folder: Path, names: list[str], checks: list[str], seeds: list[int], options: dict
) -> Iterator[str]:
    yield "| data | seed | check | updated | fresh | figure | target | met |"
    yield "| --- " * 8 + "|"
    for name, seed in product(names, seeds):
        for check, (ours, fresh) in trials(name, folder, seed, checks, options):
            figure, beside = (ours, "") if fresh is None else (ours / fresh, f"{fresh:.4f}")
            met = "yes" if figure >= CHECKS[check] else "NO"
            cells = name, seed, check, f"{ours:.4f}", beside, f"{figure:.3f}", CHECKS[check], met
            yield f"| {' | '.join(map(str, cells))} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", nargs="+", default=LOGS + TEXTS, choices=LOGS + TEXTS)
    parser.add_argument("--checks", nargs="+", default=list(CHECKS), choices=CHECKS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--chains", type=int, help="For a quick look. Default: as train chooses.")
    parser.add_argument("--sweeps", type=int, help="Of training, likewise.")
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    options = {"chains": given.chains, "sweeps": given.sweeps}
    for line in table(given.folder, given.data, given.checks, given.seeds, options):
        print(line, flush=True)
