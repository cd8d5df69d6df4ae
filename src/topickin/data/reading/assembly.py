"""Join a log, texts and an item table into a log corpus, a text corpus or a collective one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from topickin.data.arrays import count_ids
from topickin.data.building import Tokens, build_corpus
from topickin.data.corpus import Corpus, ItemTable, Modality, TimeFormat
from topickin.data.id_map import IdMap
from topickin.data.numbering import Numbering
from topickin.data.reading.bags import Bags
from topickin.data.reading.catalogue import Catalogue
from topickin.data.reading.columns import Coded
from topickin.data.reading.logs import Log
from topickin.data.recipe import ReadOptions
from topickin.data.scattered import by_pieces, take
from topickin.data.weighting import document_weights
from topickin.errors import DataError
from topickin.notes import counted, note


def log_corpus(
    log: Log, catalogue: Catalogue | None, options: ReadOptions, time_format: TimeFormat | None
) -> Corpus:
    times, ids = log.times, log.items.labels
    if times is not None:
        time_format = log.time_format
    elif options.time is not None and catalogue is not None:
        item_times, time_format = catalogue.times_of(ids, options.time, time_format)
        times = take(item_times, log.items.numbers)
    tokens = Tokens(Modality("items", "items", ids), log.users.numbers, log.items.numbers, log.values, times)
    return build_corpus(
        log.users.labels, [tokens], _item_table(catalogue, ids), None if times is None else time_format
    )


def text_corpus(
    ids: IdMap,
    modalities: Sequence[Bags],
    catalogue: Catalogue | None,
    options: ReadOptions,
    time_format: TimeFormat | None,
) -> Corpus:
    """The documents `ids`, with their tokens of each modality. Times and weights come from the catalogue."""
    tokens = [_renumbered(bags, ids) for bags in modalities]
    if catalogue is None or options.time is None:
        time_format = None
    else:
        times, time_format = catalogue.times_of(ids, options.time, time_format)
        tokens = [replace(modality, times=take(times, modality.documents)) for modality in tokens]
    if catalogue is not None and options.weight is not None:
        weights = catalogue.weights_of(ids, options.weight)
        tokens = [
            replace(modality, values=_weighted(modality.documents, modality.values, weights))
            for modality in tokens
        ]
    return build_corpus(ids, tokens, _item_table(catalogue, ids), time_format)


def collective_corpus(
    log: Log,
    modalities: Sequence[Bags],
    catalogue: Catalogue | None,
    options: ReadOptions,
    time_format: TimeFormat | None,
) -> Corpus:
    """The log's items come first, then those that have only words, unless ``min_users`` rules them out."""
    numbering = Numbering()
    numbering.number(log.items.labels.to_series())
    for owners, words in () if options.min_users else modalities:
        numbering.number(owners.to_series().filter(count_ids(words.documents, len(owners)) > 0))
    ids = numbering.labels()
    users = Tokens(
        Modality("users", "users", log.users.labels), log.items.numbers, log.users.numbers, log.values
    )
    tokens = [users, *(_renumbered(bags, ids) for bags in modalities)]
    if log.times is not None:
        time_format = log.time_format
        times = mean_times(build_corpus(ids, [replace(users, times=log.times)], time_format=time_format))
        tokens = [replace(t, times=log.times if t is users else take(times, t.documents)) for t in tokens]
    elif options.time is not None and catalogue is not None:
        times, time_format = catalogue.times_of(ids, options.time, time_format)
        tokens = [replace(modality, times=take(times, modality.documents)) for modality in tokens]
    else:
        time_format = None
    return build_corpus(ids, tokens, _item_table(catalogue, ids), time_format)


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
    return np.divide(sums, rows, out=np.full(len(rows), sums.sum() / rows.sum()), where=rows > 0)


def _item_table(catalogue: Catalogue | None, ids: IdMap) -> ItemTable:
    return ItemTable() if catalogue is None else catalogue.item_table(ids)


def filter_items(catalogue: Catalogue, expression: str | None) -> Catalogue:
    if expression is None:
        return catalogue
    kept, before = catalogue.where(expression), len(catalogue.ids)
    removed = before - len(kept.ids)
    note(f"`where` removed {removed:,} of the {counted(before, 'item')} in {catalogue.table.name}.")
    return kept


def keep_listed(log: Log, listed: IdMap) -> Log:
    """The rows of the items that `where` left."""
    return _keep(log, listed.positions(log.items.labels) >= 0, "`where`")


def keep_popular(log: Log, min_users: int | None) -> Log:
    return _keep(log, log.users_per_item() >= min_users, "`min_users`") if min_users else log


def _keep(log: Log, items: np.ndarray, option: str) -> Log:
    if not items.any():
        raise DataError(
            f"{option} leaves nothing: it removes all {counted(len(items), 'item')} of the log. Loosen it."
        )
    kept = log if items.all() else log.keep_items(items)
    removed = (
        counted(len(items) - len(kept.items.labels), "item"),
        counted(len(log) - len(kept), "row"),
        counted(len(log.users.labels) - len(kept.users.labels), "user"),
    )
    note("{} removed {}, {} and {} from the log.".format(option, *removed))
    return kept
