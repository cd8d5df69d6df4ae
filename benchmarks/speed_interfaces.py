"""Every feature through the command line, Python and HTTP, on generated inputs of unlike shapes."""

import json
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import polars as pl
from datasets import DATASETS
from speed_tools import Bench, Rows, command, duration, seconds, serving

import topickin


class Feature(NamedTuple):
    """A call of the method of `Model`, and of the command, that `name` begins with."""

    name: str
    arguments: tuple[Any, ...] = ()
    options: dict[str, Any] | None = None
    http: dict[str, Any] | None = None
    """What stands for `arguments` in a request. None where there is no route."""
    output: Path | None = None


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


def _recombined(path: Path, source: Path, times: int) -> Path:
    """Descriptions that each join the first half of one real text to the second half of another."""
    if not path.exists():
        apps, generator, texts = (
            pl.read_csv(source, separator="\t", quote_char=None),
            np.random.default_rng(0),
            [],
        )
        for _, category in apps.group_by("category", maintain_order=True):
            own = category["description"].fill_null("").to_list()
            for first, second in generator.integers(len(own), size=(times * len(own), 2)):
                texts.append(own[first][: len(own[first]) // 2] + own[second][len(own[second]) // 2 :])
        rows = pl.DataFrame({"text": texts}).sample(fraction=1, shuffle=True, seed=0)
        rows.with_row_index("id").write_csv(path, separator="\t")
    return path


def logs(bench: Bench) -> Rows:
    work, fixed = bench.work, ("--sweeps", 50, "-k")
    small, catalogue = (
        _write_log(work / "small.tsv", 2_000, 8, 400),
        _write_log(work / "catalogue.tsv", 200_000, 10, 200_000),
    )
    inputs = {
        "2,000 users, K = 8": (_dated(small), *fixed, 8),
        "200,000 items, K = 100": (_dated(catalogue), *fixed, 100),
        "10 times the reference log": (bench.log(10),),
    }
    return _table(inputs, work)


def texts(bench: Bench) -> Rows:
    work, fixed = bench.work, ("--text", "text", "--sweeps", 50, "-k")
    apps = _recombined(work / "apps.tsv", DATASETS["app-descriptions"].path(bench.data), 10)
    inputs = {
        "20 texts of 100,000 words, K = 300": (write_texts(work / "long.tsv", 20, 100_000), *fixed, 300),
        "a million one-line texts, K = 100": (write_texts(work / "lines.tsv", 1_000_000, 6), *fixed, 100),
        "10 times app-descriptions": (apps, "--text", "text"),
    }
    return _table(inputs, work)


def _table(inputs: dict[str, tuple[Any, ...]], work: Path) -> Rows:
    """A column for each input, which is given as the arguments of `train`."""
    columns, path = [], work / "shape.tk"
    for data, *options in inputs.values():
        elapsed, peak = command("topickin", "train", data, *options, "-o", path)
        model, cells = topickin.load(path), {"train": f"{duration(elapsed)}, {peak:,.0f} MB"}
        with serving(path) as address:
            for feature in _features(model, path, data, work):
                cells[feature.name] = "; ".join(map(duration, _times(feature, model, path, address)))
        columns.append(cells)
    yield "command line; Python; HTTP", *inputs
    for name in columns[0]:
        yield f"`{name}`", *(cells.get(name, "") for cells in columns)


def _dated(log: Path) -> Path:
    """The log in a random order, with a row every ten seconds."""
    rows, dated = pl.read_csv(log, separator="\t"), log.with_suffix(".shuffled.tsv")
    times = 1_700_000_000 + 10 * pl.int_range(len(rows))
    rows.sample(fraction=1, shuffle=True, seed=0).with_columns(time=times).write_csv(dated, separator="\t")
    return dated


def _features(model: topickin.Model, path: Path, data: Path, work: Path) -> list[Feature]:
    corpus, new = model.view.corpus, work / "new.tsv"
    item, first = corpus.item_ids[0], corpus.documents[0]
    has_header = any(corpus.recipe.data.headings)
    unseen = pl.read_csv(data, separator="\t", n_rows=5, has_header=has_header)
    unseen.with_columns(pl.first() + 10**10).write_csv(new, separator="\t", include_header=has_header)
    features = [
        Feature("topics", http={}),
        Feature("themes", http={}),
        Feature("similar", (item,), http={"item": item}),
        Feature("similar --diversity", (item,), {"diversity": 0.3}, {"item": item}),
        Feature("mixtures --top", (first,), {"top": 3}, {"id": first}),
        Feature("infer", (new,), http={"documents": [[corpus.modalities[0].vocabulary[0]]] * 5}),
        Feature("compare", (path,)),
        Feature("edit", options={"merge": "1,2"}, output=work / "next.tk"),
        Feature("update", (new,), output=work / "next.tk"),
        Feature("report", output=work / "report.html"),
        Feature("export --to vectors", options={"to": "vectors"}, output=work / "vectors"),
    ]
    if corpus.is_log:
        return [
            *features,
            Feature("similar --by also", (item,), {"by": "also"}, {"item": item}),
            Feature("recommend", (first,), http={"user": first}),
            Feature("recommend --explain", (first,), {"explain": True}, {"user": first}),
            Feature("popular", http={}),
            *[Feature("prevalence", options={"by": "time"}, http={})] * (corpus.times is not None),
        ]
    common = corpus.modalities[0].vocabulary.take(np.argsort(-np.bincount(corpus.words))[40:44])
    one, other = " ".join(common[:2]), " ".join(common[2:])
    return [
        *features,
        Feature("word", (common[0],), http={"word": common[0]}),
        Feature("search", (one,), http={"text": one}),
        Feature("relate", (one, other), http={"first": one, "second": other}),
    ]


def _times(feature: Feature, model: topickin.Model, path: Path, address: str) -> list[float]:
    name, options = feature.name.split()[0], feature.options or {}
    flags = [f"--{flag}" if value is True else f"--{flag}={value}" for flag, value in options.items()]
    flags += [] if feature.output is None else ["-o", feature.output]
    written = {"path": feature.output} if name in ("report", "export") else {}
    python = seconds(
        lambda: getattr(model, name)(*feature.arguments, **options, **written),
        1 if feature.http is None else 5,
    )
    shell, _ = command("topickin", name, path, *feature.arguments, *flags)
    if feature.http is None:
        return [shell, python]
    return [shell, python, seconds(lambda: _ask(f"{address}/{name}", feature.http | options), 5)]


def _ask(route: str, fields: dict[str, Any]) -> bytes:
    if route.endswith("/infer"):
        request = Request(route, json.dumps(fields).encode(), {"Content-Type": "application/json"})
    else:
        request = Request(f"{route}?{urlencode(fields)}")
    return build_opener(ProxyHandler({})).open(request).read()
