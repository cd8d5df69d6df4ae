"""Putting items in the order of their ids.

Items are numbered as they first appear, so the first of a log's items are its first user's history. Where a
user must leave no trace, that order has to go.
"""

import io
from dataclasses import replace

import numpy as np
import polars as pl

from topickin.data.arrays import spans, starts_of
from topickin.data.corpus import Corpus, ItemTable
from topickin.data.id_map import IdMap
from topickin.data.scattered import with_arrays


def id_order(ids: IdMap) -> np.ndarray:
    """The positions of the ids, shortest first and then as text, which puts 9 before 10."""
    table = ids.to_series("id").to_frame().with_row_index()
    return table.sort(pl.col("id").str.len_bytes(), "id")["index"].to_numpy()


def in_id_order(corpus: Corpus) -> tuple[Corpus, np.ndarray]:
    """A log or a collective corpus with its items in `id_order`, and each token's position in `corpus`."""
    order = id_order(corpus.item_ids)
    ids, table = _taken(corpus.item_ids, order), _rows(corpus.items, order)
    if corpus.is_log:
        modality, numbers = replace(corpus.modalities[0], vocabulary=ids), order.argsort().astype(np.uint32)
        log = replace(corpus, modalities=(modality,), words=numbers[corpus.words], items=table)
        return log, np.arange(len(corpus.words))
    lengths = corpus.lengths[order]
    tokens = spans(corpus.indptr[order], lengths)
    return with_arrays(
        corpus,
        lambda array: array[tokens],
        documents=ids,
        indptr=starts_of(lengths),
        items=table,
        left_out=corpus.left_out and in_id_order(corpus.left_out)[0],
    ), tokens


def _taken(labels: IdMap, order: np.ndarray) -> IdMap:
    return IdMap.from_series(labels.to_series().gather(order))


def _rows(table: ItemTable, order: np.ndarray) -> ItemTable:
    columns = table.columns
    if columns is not None:
        pl.read_parquet(columns)[order].write_parquet(buffer := io.BytesIO())
        columns = buffer.getvalue()
    names, packages, texts = (
        None if labels is None else _taken(labels, order)
        for labels in (table.names, table.packages, table.texts)
    )
    return ItemTable(names, packages, columns, texts)
