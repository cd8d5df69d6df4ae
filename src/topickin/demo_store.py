"""A small made-up app store: games in eight genres, and users who each favour one or two of them."""

import tomllib
from datetime import date, timedelta
from importlib.resources import files
from itertools import product
from typing import Any

import numpy as np
import polars as pl

EXAMPLE_TEXTS = ("用狙击枪瞄准敌人", "投掷手雷解救人质")
"""Two texts that share a topic but no word."""
EXAMPLE_WORD = "dragon"

_USERS = 3_000
_FIRST_ITEM_ID = 10_001
_FIRST_DAY, _DAYS = date(2024, 1, 1), 90
_UNRELEASED_GAMES = 4
_CLOSINGS = {
    "en": ["The game is free to play.", "Play the game offline.", "Download the free game today."],
    "zh": ["游戏免费下载。", "这款游戏无需联网。", "快来下载游戏吧！"],
}

Genres = dict[str, dict[str, Any]]


def make_store(seed: int = 0) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The install log and the table of games. A few games are too new to have any installs."""
    random = np.random.default_rng(seed)
    genres = tomllib.loads((files("topickin") / "demo_genres.toml").read_text("utf-8"))
    games = pl.DataFrame(
        _game(random, genres, genre, first, second)
        for genre, parts in genres.items()
        for first, second in product(range(len(parts["first"])), range(len(parts["second"])))
    )
    games = games[random.permutation(len(games))].with_row_index("item_id", _FIRST_ITEM_ID)
    games = games.cast({"item_id": pl.Int64})
    log = _installs(random, genres, games["category"].to_numpy())

    users = np.bincount(log["item_id"] - _FIRST_ITEM_ID, minlength=len(games))
    installs = (users * random.uniform(2.5, 3.5, len(games))).astype(np.int64)
    ages = np.where(users > 0, random.integers(1, 3_000, len(games)), -_DAYS)
    return log, games.select(
        "item_id",
        "name",
        "package_name",
        "category",
        stars=np.clip(random.normal(4.0, 0.6, len(games)), 1, 5).round(1),
        downloads=(installs * random.uniform(1.1, 1.6, len(games))).astype(np.int64),
        installs=installs,
        users=users,
        released=pl.Series([_FIRST_DAY - timedelta(int(age)) for age in ages]),
        tags="tags",
        description="description",
    )


def _game(random: np.random.Generator, genres: Genres, genre: str, first: int, second: int) -> dict[str, str]:
    parts = genres[genre]
    english_name = f"{parts['first'][first]} {parts['second'][second]}"
    # Mixed descriptions are what ties a genre's Chinese words to its English ones.
    languages = [["en"], ["zh"], ["en", "zh"], ["zh", "en"]][random.integers(4)]
    sentences = [
        sentence
        for language in languages
        for sentence in random.choice(parts[language], 6 if len(languages) == 1 else 4, replace=False)
    ]
    if random.random() < 0.25:
        sentences.append(random.choice(genres[parts["neighbour"]][languages[-1]]))
    if random.random() < 0.5:
        sentences.append(random.choice(_CLOSINGS[languages[-1]]))
    return {
        "name": english_name
        if languages[0] == "en"
        else parts["first_zh"][first] + parts["second_zh"][second],
        "package_name": "com.example." + "".join(filter(str.isalpha, english_name.lower())),
        "category": genre,
        "tags": "|".join([parts["tags"][0], *random.choice(parts["tags"][1:], 2, replace=False)]),
        "description": " ".join(sentences).replace("。 ", "。"),
    }


def _installs(random: np.random.Generator, genres: Genres, categories: np.ndarray) -> pl.DataFrame:
    favourites = random.choice(list(genres), _USERS)[:, None]
    neighbours = np.array([[genres[genre]["neighbour"]] for genre in favourites[:, 0]])
    liking = (
        0.008 + (categories == favourites) + (categories == neighbours) * random.beta(0.3, 3, (_USERS, 1))
    )
    appeal = liking * random.lognormal(0, 0.5, len(categories))
    appeal[:, -_UNRELEASED_GAMES:] = 0
    # The largest of appeal / exponential noise are a weighted sample without repeats.
    ranked = np.argsort(-appeal / random.exponential(size=appeal.shape), axis=1, kind="stable")
    users, ranks = np.nonzero(np.arange(len(categories)) < 2 + random.poisson(4.7, (_USERS, 1)))
    games = ranked[users, ranks]
    preference = 1 + 3 * liking[users, games] + random.normal(0, 0.7, len(users))
    return pl.DataFrame(
        {
            "user_id": [f"u{user + 1:04}" for user in users],
            "item_id": games + _FIRST_ITEM_ID,
            "preference": np.clip(preference, 0.5, 5).round(1),
            "day": np.datetime64(_FIRST_DAY) + random.integers(_DAYS, size=len(users)),
        }
    ).sort("day", maintain_order=True)
