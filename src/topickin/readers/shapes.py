"""Join what has been read into one of the three shapes of corpus."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from topickin.corpus.building import Tokens, build_corpus
from topickin.corpus.corpus import Clock, Corpus, Kind
from topickin.corpus.items import ItemTable
from topickin.corpus.labels import Labels
from topickin.corpus.numbering import Numbering
from topickin.readers.bags import Bags
from topickin.readers.catalogue import Catalogue
from topickin.readers.columns import Coded
from topickin.readers.logs import Log
from topickin.readers.options import ReadOptions


def log_corpus(log: Log, catalogue: Catalogue | None, options: ReadOptions, clock: Clock | None) -> Corpus:
    times, ids = log.times, log.items.labels
    if times is not None:
        clock = log.clock
    elif options.time is not None and catalogue is not None:
        item_times, clock = catalogue.times_of(ids, options.time, clock)
        times = item_times[log.items.numbers]
    tokens = Tokens(Kind("items", "items", ids), log.users.numbers, log.items.numbers, log.values, times)
    return build_corpus(
        log.users.labels, [tokens], _item_table(catalogue, ids), None if times is None else clock
    )


def text_corpus(
    ids: Labels, kinds: Sequence[Bags], catalogue: Catalogue | None, options: ReadOptions, clock: Clock | None
) -> Corpus:
    """The documents `ids`, with their tokens of each kind. Times and weights come from the catalogue."""
    tokens = [_renumbered(bags, ids) for bags in kinds]
    if catalogue is None or options.time is None:
        clock = None
    else:
        times, clock = catalogue.times_of(ids, options.time, clock)
        tokens = [replace(kind, times=times[kind.documents]) for kind in tokens]
    if catalogue is not None and options.weight is not None:
        weights = catalogue.weights_of(ids, options.weight)
        tokens = [
            replace(kind, values=weights[kind.documents] * (1 if kind.values is None else kind.values))
            for kind in tokens
        ]
    return build_corpus(ids, tokens, _item_table(catalogue, ids), clock)


def collective_corpus(
    log: Log, kinds: Sequence[Bags], catalogue: Catalogue | None, options: ReadOptions, clock: Clock | None
) -> Corpus:
    """The log's items come first, then those that have only words, unless `--min-users` rules them out."""
    numbering = Numbering()
    numbering.number(log.items.labels.to_series())
    for owners, words in () if options.min_users else kinds:
        numbering.number(owners.to_series().filter(np.bincount(words.documents, minlength=len(owners)) > 0))
    ids = numbering.labels()
    users = Tokens(Kind("users", "users", log.users.labels), log.items.numbers, log.users.numbers, log.values)
    tokens = [users, *(_renumbered(bags, ids) for bags in kinds)]
    if log.times is not None:
        times, clock = mean_times(log.items.numbers, log.times, len(ids)), log.clock
        tokens = [replace(t, times=log.times if t is users else times[t.documents]) for t in tokens]
    elif options.time is not None and catalogue is not None:
        times, clock = catalogue.times_of(ids, options.time, clock)
        tokens = [replace(kind, times=times[kind.documents]) for kind in tokens]
    else:
        clock = None
    return build_corpus(ids, tokens, _item_table(catalogue, ids), clock)


def keep_owners(bags: Bags, wanted: Labels) -> Bags:
    """Only the tokens of the `wanted` documents."""
    return wanted, _renumbered(bags, wanted)


def _renumbered(bags: Bags, ids: Labels) -> Tokens:
    """The tokens with their documents numbered as in `ids`. Those of other documents go, with their words."""
    owners, tokens = bags
    if owners == ids:
        return tokens
    documents = ids.positions(owners).astype(np.int32)[tokens.documents]
    kept = documents >= 0
    words = Coded(tokens.kind.vocabulary, tokens.words).keep(kept)
    values = None if tokens.values is None else tokens.values[kept]
    return Tokens(
        replace(tokens.kind, vocabulary=words.labels), documents[kept].view(np.uint32), words.numbers, values
    )


def mean_times(items: np.ndarray, times: np.ndarray, count: int) -> np.ndarray:
    """An item's words are dated by its rows in the log, or by the whole log if it has none."""
    rows, sums = np.bincount(items, minlength=count), np.bincount(items, times, count)
    return np.divide(sums, rows, out=np.full(count, times.mean()), where=rows > 0)


def _item_table(catalogue: Catalogue | None, ids: Labels) -> ItemTable:
    return ItemTable() if catalogue is None else catalogue.item_table(ids)
