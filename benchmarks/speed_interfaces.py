"""Every feature through the command line, Python and HTTP, on generated inputs of unlike shapes."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import polars as pl
from speed_tools import Bench, Rows, command, duration, seconds, serving

import topickin


class Feature(NamedTuple):
    name: str
    arguments: list[Any]
    call: Callable[[], Any]
    route: str | None = None
    body: dict[str, Any] | None = None


def _planted(rows: int, length: int, vocabulary: int) -> tuple[np.ndarray, np.ndarray]:
    """The row and word of each token. Each row favours two of 40 groups of words, which follow Zipf's law."""
    generator = np.random.default_rng(rows)
    owners = np.arange(rows).repeat(1 + generator.poisson(length - 1, rows))
    groups = generator.integers(40, size=(rows, 2))[owners, (generator.random(len(owners)) < 0.3).astype(int)]
    return owners, ((vocabulary / 40) ** generator.random(len(owners))).astype(int) * 40 + groups


def write_texts(path: Path, documents: int, length: int) -> Path:
    if not path.exists():
        owners, words = _planted(documents, length, 30_000)
        tokens = pl.DataFrame({"id": owners, "text": words}).with_columns(
            pl.format("w{}", "text").alias("text")
        )
        tokens.group_by("id", maintain_order=True).agg(pl.col("text").str.join(" ")).write_csv(
            path, separator="\t"
        )
    return path


def _write_log(path: Path, users: int, length: int, items: int) -> Path:
    if not path.exists():
        owners, words = _planted(users, length, items)
        pl.DataFrame({"user_id": owners, "item_id": words}).write_csv(path, separator="\t")
    return path


def interfaces(bench: Bench) -> Rows:
    yield "input", "feature", "command line", "Python", "HTTP"
    work, text = bench.work, ("--text", "text")
    shapes = {
        "2,000 users, K = 8": (_write_log(work / "small.tsv", 2_000, 8, 400), 8, ()),
        "200,000 items, K = 100": (_write_log(work / "catalogue.tsv", 200_000, 10, 200_000), 100, ()),
        "20 texts of 100,000 words, K = 300": (write_texts(work / "long.tsv", 20, 100_000), 300, text),
        "a million one-line texts, K = 100": (write_texts(work / "lines.tsv", 1_000_000, 6), 100, text),
    }
    for shape, (data, topics, reading) in shapes.items():
        path = work / "shape.tk"
        elapsed, peak = command("topickin", "train", data, *reading, "-k", topics, "--sweeps", 50, "-o", path)
        yield shape, "train, 50 sweeps", f"{duration(elapsed)}, {peak:,.0f} MB", "", ""
        with serving(path) as address:
            for feature in _features(topickin.load(path), data, work, reading):
                shell, _ = command("topickin", feature.name.split()[0], path, *feature.arguments)
                python = seconds(feature.call, 5) if feature.route else seconds(feature.call)
                http = seconds(lambda f=feature: _ask(address, f), 5) if feature.route else None
                yield "", feature.name, duration(shell), duration(python), duration(http) if http else ""


def _features(model: topickin.Model, data: Path, work: Path, reading: tuple[str, ...]) -> list[Feature]:
    corpus, new = model.view.corpus, work / "new.tsv"
    item, first = corpus.item_ids[0], corpus.documents[0]
    pl.read_csv(data, separator="\t", n_rows=5).with_columns(pl.first() + 10**8).write_csv(
        new, separator="\t"
    )
    options = {"text": "text"} if reading else {}
    features = [
        Feature("topics", [], model.topics, "/topics"),
        Feature("similar", [item], lambda: model.similar(item), _route("similar", item=item)),
        Feature("mixtures", [first], lambda: model.mixtures(first)),
        Feature(
            "infer",
            [new, *reading],
            lambda: model.infer(new, **options),
            "/infer",
            {"documents": [[corpus.modalities[0].vocabulary[0]]] * 5},
        ),
        Feature("update", [new, *reading, "-o", work / "next.tk"], lambda: model.update(new, **options)),
        Feature("report", ["-o", work / "report.html"], lambda: model.report(work / "report.html")),
    ]
    if corpus.is_log:
        return [
            *features,
            Feature(
                "similar --by also",
                [item, "--by", "also"],
                lambda: model.similar(item, by="also"),
                _route("similar", item=item, by="also"),
            ),
            Feature("recommend", [first], lambda: model.recommend(first), _route("recommend", user=first)),
        ]
    one, other = "w40 w80", "w120 w41"
    return [
        *features,
        Feature("word", ["w40"], lambda: model.word("w40"), _route("word", word="w40")),
        Feature("search", [one], lambda: model.search(one), _route("search", text=one)),
        Feature(
            "relate",
            [one, other],
            lambda: model.relate(one, other),
            _route("relate", first=one, second=other),
        ),
    ]


def _route(name: str, **parameters: str) -> str:
    return f"/{name}?{urlencode(parameters)}"


def _ask(address: str, feature: Feature) -> bytes:
    body = None if feature.body is None else json.dumps(feature.body).encode()
    request = Request(address + feature.route, body, {"Content-Type": "application/json"})
    return build_opener(ProxyHandler({})).open(request).read()
