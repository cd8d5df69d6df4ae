"""Join a log, texts and an item table into a log corpus, a text corpus or a collective one."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from topickin.data.arrays import count_ids
from topickin.data.building import Tokens, build_corpus
from topickin.data.corpus import Corpus, ItemTable, Modality, TimeFormat
from topickin.data.id_map import IdMap
from topickin.data.reading.bags import Bags
from topickin.data.reading.catalogue import Catalogue
from topickin.data.reading.gathering import Coded
from topickin.data.reading.log import Log
from topickin.data.scattered import by_pieces, take
from topickin.data.weighting import document_weights

Dates = Callable[[IdMap], tuple[np.ndarray, TimeFormat]]
"""Gives the time of each of these items, from a column of their table."""


def log_corpus(log: Log, catalogue: Catalogue | None, dates: Dates | None) -> Corpus:
    """Users as documents. With `dates`, each row has the time of its item."""
    if dates is not None:
        times, time_format = dates(log.items.labels)
        log = replace(log, times=take(times, log.items.numbers), time_format=time_format)
    return log.as_corpus(_item_table(log, catalogue, log.items.labels))


def text_corpus(
    ids: IdMap, modalities: Sequence[Bags], items: ItemTable, dates: Dates | None, weights: np.ndarray | None
) -> Corpus:
    """The documents `ids`, with their tokens of each modality. `weights` has one for each document."""
    tokens = [_renumbered(bags, ids) for bags in modalities]
    times, time_format = (None, None) if dates is None else dates(ids)
    if weights is not None:
        tokens = [replace(each, values=_weighted(each.documents, each.values, weights)) for each in tokens]
    return build_corpus(ids, _dated(tokens, times), items, time_format)


def collective_corpus(
    log: Log, modalities: Sequence[Bags], catalogue: Catalogue | None, dates: Dates | None, needs_users: bool
) -> Corpus:
    """Items as documents: the log's first, then, unless each `needs_users`, those that have only words."""
    ids = log.items.labels if needs_users else with_words(log.items.labels, modalities)
    modality = Modality("users", "users", log.users.labels)
    users = Tokens(modality, log.items.numbers, log.users.numbers, log.values, log.times)
    words, time_format = [_renumbered(bags, ids) for bags in modalities], log.time_format
    if dates is not None:
        times, time_format = dates(ids)
        tokens = _dated([users, *words], times)
    elif log.times is not None:
        tokens = [users, *_dated(words, mean_times(build_corpus(ids, [users], time_format=time_format)))]
    else:
        tokens = [users, *words]
    return replace(
        build_corpus(ids, tokens, _item_table(log, catalogue, ids), time_format), ignored=log.ignored
    )


def with_words(items: IdMap, modalities: Sequence[Bags]) -> IdMap:
    """The items, and after them the other documents that have a token in any of these modalities."""
    for owners, tokens in modalities:
        items, _ = items.extended(owners.keep(count_ids(tokens.documents, len(owners)) > 0))
    return items


def keep_owners(bags: Bags, wanted: IdMap) -> Bags:
    """Only the tokens of the `wanted` documents."""
    return wanted, _renumbered(bags, wanted)


def _renumbered(bags: Bags, ids: IdMap) -> Tokens:
    """The tokens with their documents numbered as in `ids`. Those of other documents go, with their words."""
    owners, tokens = bags
    if owners == ids:
        return tokens
    positions = ids.positions(owners)
    kept = take(positions >= 0, tokens.documents)
    documents = take(positions.astype(np.uint32), take(tokens.documents, kept))
    words = Coded(tokens.modality.vocabulary, tokens.words).keep(kept)
    values = None if tokens.values is None else take(tokens.values, kept)
    return Tokens(replace(tokens.modality, vocabulary=words.labels), documents, words.numbers, values)


@by_pieces()
def _weighted(documents: np.ndarray, values: np.ndarray | None, weights: np.ndarray) -> np.ndarray:
    return weights[documents] * (1 if values is None else values)


def mean_times(users: Corpus) -> np.ndarray:
    """An item's words are dated by its rows in the log, or by the whole log if it has none."""
    rows, sums = users.lengths, document_weights(users, users.times, None)
    return np.divide(sums, rows, out=np.full(len(rows), sums.sum() / max(rows.sum(), 1)), where=rows > 0)


def _dated(modalities: list[Tokens], times: np.ndarray | None) -> list[Tokens]:
    """Each token with the time of its document."""
    return (
        modalities
        if times is None
        else [replace(each, times=take(times, each.documents)) for each in modalities]
    )


def _item_table(log: Log, catalogue: Catalogue | None, ids: IdMap) -> ItemTable:
    if catalogue is not None:
        return catalogue.item_table(ids)
    if log.details is None:
        return ItemTable()
    listed, table = log.details
    rows = pl.Series(listed.positions(ids)).replace(-1, None)
    names, packages = (
        each and IdMap.from_series(each.to_series().gather(rows)) for each in (table.names, table.packages)
    )
    return ItemTable(names, packages)
