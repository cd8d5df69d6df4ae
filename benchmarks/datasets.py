"""The public data sets, and the options with which topickin reads each."""

import gzip
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from topickin.data.corpus import Corpus
from topickin.data.reading.read import read_corpus
from topickin.data.recipe import ReadOptions


@dataclass(frozen=True)
class Dataset:
    """Paths are relative to the data folder: `topickin.train(data.path(folder), **data.options(folder))`."""

    file: str
    reading: dict[str, Any] = field(default_factory=dict)
    """An option that names a file is a `Path`."""

    def path(self, folder: Path) -> Path:
        return folder / self.file

    def options(self, folder: Path) -> dict[str, Any]:
        return {name: folder / v if isinstance(v, Path) else v for name, v in self.reading.items()}

    def corpus(self, folder: Path) -> Corpus:
        return read_corpus(self.path(folder), ReadOptions(**self.options(folder)))


DATASETS = {
    "steam": Dataset("steam/purchases.tsv.gz"),
    "steam-tags": Dataset("steam/purchases.tsv.gz", {"items": Path("steam/tags.tsv.gz")}),
    "steam-play": Dataset("steam/play.tsv.gz", {"weight": "hours"}),
    "movietweetings": Dataset(
        "movietweetings/ratings.dat.gz", {"sep": "::", "user": 1, "item": 2, "time": "none"}
    ),
    "citeulike": Dataset("citeulike/library.tsv.gz"),
    "citeulike-words": Dataset("citeulike/library.tsv.gz", {"words": Path("citeulike/words.tsv.gz")}),
    "app-descriptions": Dataset("app-descriptions/apps.tsv.gz", {"text": "description"}),
    "headlines": Dataset("headlines/headlines.tsv.gz", {"text": "text"}),
    "nips": Dataset("nips/papers.tsv.gz", {"text": "text"}),
    "ap": Dataset("ap/ap.dat.gz", {"format": "ldac", "vocab": Path("ap/vocab.txt")}),
    "sotu": Dataset("sotu/addresses.tsv.gz", {"text": "text"}),
    "sotu-dates": Dataset("sotu/addresses.tsv.gz", {"text": "text", "time": "date"}),
}


def dated_log(folder: Path, name: str) -> pl.DataFrame:
    """`user, item, time` of movietweetings, retail or beauty. In beauty a time is a place in the history."""
    if name == "retail":
        lines = pl.read_csv(folder / "retail/invoices.csv.gz", infer_schema=False).drop_nulls("CustomerID")
        times = pl.col("InvoiceDate").str.to_datetime().dt.epoch("s")
        return lines.filter(pl.col("Quantity").cast(float) > 0).select(
            user="CustomerID", item="StockCode", time=times
        )
    if name == "beauty":
        with gzip.open(folder / "beauty/sequences.txt.gz", "rt") as file:
            rows = [
                (user, item, at) for user, *items in map(str.split, file) for at, item in enumerate(items)
            ]
    else:
        with gzip.open(DATASETS[name].path(folder), "rt") as file:
            rows = [(user, item, int(time)) for user, item, _, time in (line.split("::") for line in file)]
    return pl.DataFrame(rows, ["user", "item", "time"], orient="row")
