"""Bringing an item table up to date: a new value wins, and a missing one changes nothing."""

import io
from dataclasses import replace

import numpy as np
import polars as pl

from topickin.data.arrays import count_ids
from topickin.data.corpus import Corpus, ItemTable, SpareItems
from topickin.data.excerpts import trimmed
from topickin.data.id_map import IdMap
from topickin.data.recipe import TableRecipe
from topickin.data.subsets import keep_words


def with_rows(corpus: Corpus, ids: IdMap, table: ItemTable) -> Corpus:
    """The corpus with the values of `table`, whose rows are those of `ids`.

    A log takes in the items that it lacks, with no tokens, until `split_spare_items`. Others skip them.
    """
    if corpus.is_log:
        vocabulary, places = corpus.item_ids.extended(ids)
        corpus = replace(corpus, modalities=(replace(corpus.modalities[0], vocabulary=vocabulary),))
    else:
        places = corpus.item_ids.positions(ids)
    return replace(corpus, items=overlay(corpus.items, table, places, len(corpus.item_ids)))


def split_spare_items(corpus: Corpus) -> Corpus:
    """Take out of a log the items that nobody has. Those that a table described are kept as `spare_items`."""
    if not corpus.is_log or (used := count_ids(corpus.words, len(corpus.item_ids)) > 0).all():
        return corpus
    spare = keep_words(
        replace(
            corpus,
            indptr=corpus.indptr[:1],
            documents=IdMap(),
            words=corpus.words[:0],
            values=None,
            times=None,
        ),
        _described(corpus) & ~used,
    )
    spare_items = SpareItems(spare.item_ids, spare.items) if len(spare.item_ids) else None
    return replace(keep_words(corpus, used), spare_items=spare_items)


def _described(log: Corpus) -> np.ndarray:
    """A mask of the items of which an item table, and not just the rows of the log, told more than the id."""
    table, ids, read = log.items, log.item_ids.to_series(), log.recipe.data or TableRecipe()
    described = np.zeros(len(ids), bool)
    for labels, column_of_log in ((table.names, read.name), (table.packages, read.package)):
        if labels is not None and column_of_log is None:
            described |= (labels.to_series() != "").to_numpy()
    for column in _columns(table).values():
        may_be_id = column.dtype == pl.String or column.dtype.is_integer()
        has_value = (column.cast(pl.String) != ids).fill_null(False) if may_be_id else column.is_not_null()
        described |= has_value.to_numpy()
    return described


def overlay(old: ItemTable, new: ItemTable, places: np.ndarray, count: int) -> ItemTable:
    """A table of `count` items that begins with those of `old`. Row `r` of `new` is item `places[r]`.

    A row whose place is -1 is skipped.
    """
    used = np.flatnonzero(places >= 0)
    new_rows = pl.repeat(None, count, dtype=pl.Int64, eager=True).scatter(places[used], used)

    def combine(before: pl.Series | None, after: pl.Series | None) -> pl.Series:
        if before is not None:
            before = before.extend_constant(None, count - len(before))
        if after is not None:
            after = after.gather(new_rows)
        return _prefer(after, before)

    def labels(before: IdMap | None, after: IdMap | None) -> IdMap | None:
        if before is None and after is None:
            return None
        if before is not None and after is not None and np.array_equal(places, np.arange(len(before), count)):
            return IdMap(before.packed + after.packed)  # only new items, so no old label is decoded
        return IdMap.from_series(combine(*(None if x is None else x.to_series() for x in (before, after))))

    columns = None
    if old.columns is not None or new.columns is not None:
        before, after = _columns(old), _columns(new)
        buffer = io.BytesIO()
        merged = {name: combine(before.get(name), after.get(name)) for name in before | after}
        pl.DataFrame(merged).write_parquet(buffer)
        columns = buffer.getvalue()
    texts = labels(old.texts, new.texts and trimmed(new.texts, count))
    if (
        texts and old.texts and count.bit_length() > len(old.texts).bit_length()
    ):  # now and then, as it is slow
        texts = trimmed(texts)
    return ItemTable(labels(old.names, new.names), labels(old.packages, new.packages), columns, texts)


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
