"""Bringing an item table up to date: a new value wins, and a missing one changes nothing."""

import io
from dataclasses import replace

import numpy as np
import polars as pl

from topickin.data.corpus import Corpus, ItemTable
from topickin.data.id_map import IdMap


def refresh_items(corpus: Corpus, table: ItemTable) -> Corpus:
    """The corpus with the values of `table`, which has one row for each of its items, in order."""
    count = len(corpus.item_ids)
    return replace(corpus, items=overlay(corpus.items, table, np.arange(count), count))


def overlay(old: ItemTable, new: ItemTable, places: np.ndarray, count: int) -> ItemTable:
    """A table of `count` items that begins with those of `old`. Row `r` of `new` is item `places[r]`."""
    new_rows = pl.repeat(None, count, dtype=pl.Int64, eager=True).scatter(places, np.arange(len(places)))

    def combine(before: pl.Series | None, after: pl.Series | None) -> pl.Series:
        if before is not None:
            before = before.extend_constant(None, count - len(before))
        if after is not None:
            after = after.gather(new_rows)
        return _prefer(after, before)

    def labels(before: IdMap | None, after: IdMap | None) -> IdMap | None:
        if before is None and after is None:
            return None
        return IdMap.from_series(combine(*(None if x is None else x.to_series() for x in (before, after))))

    columns = None
    if old.columns is not None or new.columns is not None:
        before, after = _columns(old), _columns(new)
        buffer = io.BytesIO()
        merged = {name: combine(before.get(name), after.get(name)) for name in before | after}
        pl.DataFrame(merged).write_parquet(buffer)
        columns = buffer.getvalue()
    return ItemTable(labels(old.names, new.names), labels(old.packages, new.packages), columns)


def _columns(table: ItemTable) -> dict[str, pl.Series]:
    return {} if table.columns is None else pl.read_parquet(table.columns).to_dict()


def _prefer(new: pl.Series | None, old: pl.Series | None) -> pl.Series:
    if new is not None and new.dtype == pl.String:
        new = new.replace("", None)
    if new is None or (old is not None and new.null_count() == len(new)):
        assert old is not None
        return old
    if old is None or old.null_count() == len(old):
        return new
    if new.dtype != old.dtype and not (new.dtype.is_numeric() and old.dtype.is_numeric()):
        new, old = new.cast(pl.String), old.cast(pl.String)
    return pl.select(pl.coalesce(new, old)).to_series()
