"""Every feature through the command line, Python and HTTP, on generated inputs of unlike shapes."""

import json
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import polars as pl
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


def interfaces(bench: Bench) -> Rows:
    yield "input", "feature", "command line", "Python", "HTTP"
    work, text = bench.work, ("--text", "text")
    shapes = {
        "2,000 users, K = 8": (_dated(_write_log(work / "small.tsv", 2_000, 8, 400)), 8, ()),
        "200,000 items, K = 100": (_dated(_write_log(work / "catalogue.tsv", 200_000, 10, 200_000)), 100, ()),
        "20 texts of 100,000 words, K = 300": (write_texts(work / "long.tsv", 20, 100_000), 300, text),
        "a million one-line texts, K = 100": (write_texts(work / "lines.tsv", 1_000_000, 6), 100, text),
    }
    for shape, (data, topics, reading) in shapes.items():
        path = work / "shape.tk"
        elapsed, peak = command("topickin", "train", data, *reading, "-k", topics, "--sweeps", 50, "-o", path)
        yield shape, "train, 50 sweeps", f"{duration(elapsed)}, {peak:,.0f} MB", "", ""
        model = topickin.load(path)
        with serving(path) as address:
            for feature in _features(model, path, data, work):
                yield "", feature.name, *_times(feature, model, path, address)


def _dated(log: Path) -> Path:
    """The log in a random order, with a row every ten seconds."""
    rows, dated = pl.read_csv(log, separator="\t"), log.with_suffix(".shuffled.tsv")
    times = 1_700_000_000 + 10 * pl.int_range(len(rows))
    rows.sample(fraction=1, shuffle=True, seed=0).with_columns(time=times).write_csv(dated, separator="\t")
    return dated


def _features(model: topickin.Model, path: Path, data: Path, work: Path) -> list[Feature]:
    corpus, new = model.view.corpus, work / "new.tsv"
    item, first = corpus.item_ids[0], corpus.documents[0]
    unseen = pl.read_csv(data, separator="\t", n_rows=5).with_columns(pl.first() + 10**8)
    unseen.write_csv(new, separator="\t")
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
    ]
    if corpus.is_log:
        return [
            *features,
            Feature("similar --by also", (item,), {"by": "also"}, {"item": item}),
            Feature("recommend", (first,), http={"user": first}),
            Feature("recommend --explain", (first,), {"explain": True}, {"user": first}),
            Feature("popular", http={}),
            Feature("export --to vectors", options={"to": "vectors"}, output=work / "vectors"),
            Feature("prevalence", options={"by": "time"}, http={}),
        ]
    one, other = "w40 w80", "w120 w41"
    return [
        *features,
        Feature("word", ("w40",), http={"word": "w40"}),
        Feature("search", (one,), http={"text": one}),
        Feature("relate", (one, other), http={"first": one, "second": other}),
    ]


def _times(feature: Feature, model: topickin.Model, path: Path, address: str) -> tuple[str, str, str]:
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
        return duration(shell), duration(python), ""
    http = seconds(lambda: _ask(f"{address}/{name}", feature.http | options), 5)
    return duration(shell), duration(python), duration(http)


def _ask(route: str, fields: dict[str, Any]) -> bytes:
    if route.endswith("/infer"):
        request = Request(route, json.dumps(fields).encode(), {"Content-Type": "application/json"})
    else:
        request = Request(f"{route}?{urlencode(fields)}")
    return build_opener(ProxyHandler({})).open(request).read()
