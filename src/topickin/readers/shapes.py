"""Join what has been read into one of the three shapes of corpus."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from topickin.corpus.arrays import count_ids
from topickin.corpus.building import Tokens, build_corpus
from topickin.corpus.corpus import Clock, Corpus, Kind
from topickin.corpus.items import ItemTable
from topickin.corpus.labels import Labels
from topickin.corpus.numbering import Numbering
from topickin.corpus.scattered import by_pieces, take
from topickin.corpus.weighting import document_weights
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
        times = take(item_times, log.items.numbers)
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
        tokens = [replace(kind, times=take(times, kind.documents)) for kind in tokens]
    if catalogue is not None and options.weight is not None:
        weights = catalogue.weights_of(ids, options.weight)
        tokens = [replace(kind, values=_weighted(kind.documents, kind.values, weights)) for kind in tokens]
    return build_corpus(ids, tokens, _item_table(catalogue, ids), clock)


def collective_corpus(
    log: Log, kinds: Sequence[Bags], catalogue: Catalogue | None, options: ReadOptions, clock: Clock | None
) -> Corpus:
    """The log's items come first, then those that have only words, unless `--min-users` rules them out."""
    numbering = Numbering()
    numbering.number(log.items.labels.to_series())
    for owners, words in () if options.min_users else kinds:
        numbering.number(owners.to_series().filter(count_ids(words.documents, len(owners)) > 0))
    ids = numbering.labels()
    users = Tokens(Kind("users", "users", log.users.labels), log.items.numbers, log.users.numbers, log.values)
    tokens = [users, *(_renumbered(bags, ids) for bags in kinds)]
    if log.times is not None:
        clock = log.clock
        times = mean_times(build_corpus(ids, [replace(users, times=log.times)], clock=clock))
        tokens = [replace(t, times=log.times if t is users else take(times, t.documents)) for t in tokens]
    elif options.time is not None and catalogue is not None:
        times, clock = catalogue.times_of(ids, options.time, clock)
        tokens = [replace(kind, times=take(times, kind.documents)) for kind in tokens]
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
    positions = ids.positions(owners)
    kept = take(positions >= 0, tokens.documents)
    documents = take(positions.astype(np.uint32), take(tokens.documents, kept))
    words = Coded(tokens.kind.vocabulary, tokens.words).keep(kept)
    values = None if tokens.values is None else take(tokens.values, kept)
    return Tokens(replace(tokens.kind, vocabulary=words.labels), documents, words.numbers, values)


@by_pieces()
def _weighted(documents: np.ndarray, values: np.ndarray | None, weights: np.ndarray) -> np.ndarray:
    return weights[documents] * (1 if values is None else values)


def mean_times(users: Corpus) -> np.ndarray:
    """An item's words are dated by its rows in the log, or by the whole log if it has none."""
    rows, sums = users.lengths, document_weights(users, users.times, None)
    return np.divide(sums, rows, out=np.full(len(rows), sums.sum() / rows.sum()), where=rows > 0)


def _item_table(catalogue: Catalogue | None, ids: Labels) -> ItemTable:
    return ItemTable() if catalogue is None else catalogue.item_table(ids)
