"""Read new data for an existing model. Its recipe settles whatever the options leave open."""

from dataclasses import replace
from typing import Any

import numpy as np

from topickin.data.corpus import Corpus, Modality, with_recipe
from topickin.data.id_map import IdMap
from topickin.data.reading.gathering import Coded
from topickin.data.reading.lines import is_ldac
from topickin.data.reading.log_tables import LacksConditionError
from topickin.data.reading.log_times import places_in_sequence
from topickin.data.reading.python_objects import as_documents, is_cut, is_text, is_texts_list
from topickin.data.reading.reader import Reader
from topickin.data.recipe import Format, ReadOptions
from topickin.errors import DataError, UsageError
from topickin.io import files
from topickin.io.headings import is_usual
from topickin.io.sources import first_table
from topickin.io.tables import Table
from topickin.notes import note


def read_like(data: Any, like: Corpus, options: ReadOptions) -> Corpus:
    """The data of an update: the modalities of `like`, cut the same way, but with vocabularies of its own.

    A modality that the data lacks is empty. Without `data`, the documents are the items that have words in
    `items` or `words`. The recipe's `rows` is applied; its other filters need the merged corpus.
    """
    if options.named_time is not None and like.time_format is None:
        raise UsageError("The model was trained without times, so it cannot take `time`. Train it anew.")
    corpus = _read(data, like, options)
    if like.time_format == "order":
        return _after_stored_sequences(corpus, like)
    if like.times is None or corpus.time_format not in (None, "order"):
        return corpus
    has_rows = bool(corpus.user_ids) or corpus.ignored is not None
    dated_by_log = like.is_collective and like.recipe.data is not None and like.recipe.data.time is not None
    if like.models_time and (has_rows or not dated_by_log):
        return corpus  # the merge asks for the times
    if has_rows:
        note("The new rows have no times, so they get the model's latest. See `time`.")
    return _at_time(corpus, float(like.times.max()), like)


def read_unseen(data: Any, like: Corpus, options: ReadOptions) -> Corpus:
    """`read_like` for `infer`: documents without ids count from 1, and none needs a time."""
    like = with_recipe(replace(like, documents=IdMap()), last_number=0)
    options = replace(options, time="none" if options.time is None else options.time)
    data = files.rereadable(data) if like.recipe.rows else data
    try:
        return _read(data, like, options)
    except LacksConditionError:
        return _read(data, like, replace(options, rows=""))


def read_histories(data: Any, like: Corpus, options: ReadOptions) -> Corpus:
    """Many users' histories as a log, even for a collective model, with their weights, times and `ignored`.

    They may be a table, lines of sequences, or in Python a list or dict of lists. `rows` applies if the
    table has its columns. Without times, each user's tokens are in the order of the input.
    """
    if options.format == "tokens" or (options.format is None and _is_lists(data, options)):
        options = replace(options, format="sequences")
    data = as_documents(files.rereadable(data), options)
    like = with_recipe(replace(like, documents=IdMap(), models_time=False), last_number=0)
    options = replace(options, format=options.format or _log_format(data, like, options))
    if options.format not in ("pairs", "sequences") or is_texts_list(data):
        raise UsageError('Histories are a log: rows of a user and an item, or `format="sequences"`.')
    try:
        return Reader(options, like).log(data).as_corpus()
    except LacksConditionError:
        return Reader(replace(options, rows=""), like).log(data).as_corpus()


def read_pairs_like(data: Any, like: Corpus, options: ReadOptions) -> Corpus:
    """Every pair of a log as a token, whatever its weight or time: the rows that an update is to forget."""
    kept = ("sep", "encoding", "header", "user", "item")
    bare = ReadOptions(time="none", rows="", **{name: getattr(options, name) for name in kept})
    if like.recipe.data is not None:
        like = with_recipe(like, data=replace(like.recipe.data, weight=None, name=None, package=None))
    return Reader(bare, like).log(as_documents(data)).as_corpus()


def _is_lists(data: Any, options: ReadOptions) -> bool:
    """Whether Python data has a list of items for each user, as opposed to columns or records."""
    if isinstance(data, dict):
        return options.user is None and not any(is_usual(str(key), "user") for key in data)
    return isinstance(data, list | tuple) and not all(isinstance(record, dict) for record in data)


def _read(data: Any, like: Corpus, options: ReadOptions) -> Corpus:
    if data is None:
        return _with_modalities(Reader(options, like).item_words(), like.modalities)
    data = as_documents(data, options)
    if like.is_log and (options.models_text or options.words is not None or is_texts_list(data)):
        raise UsageError("The model was trained on a log and knows no words. Give user_id, item_id rows.")
    if options.format is None and not is_cut(data, options) and not is_text(data, options):
        if like.user_ids is not None and files.is_path(data):
            data = files.rereadable(data)  # its first rows are looked at twice
        options = replace(options, format=_format(data, like, options))
    return _with_modalities(Reader(options, like).read(data), like.modalities)


def _format(data: Any, like: Corpus, options: ReadOptions) -> Format:
    """How to read a file or a frame when no option says."""
    if like.user_ids is None:
        if not files.is_path(data) or any(modality.text for modality in like.modalities):
            return "text"
        was_ldac = like.recipe.format == "ldac" and (not files.can_reread(data) or is_ldac(data))
        if was_ldac and options.vocab is None and not like.modalities[0].vocabulary[0].isdecimal():
            raise UsageError("LDA-C gives words by number. Name their list with `vocab`, as in training.")
        return "ldac" if was_ldac or options.vocab is not None else "tokens"
    says_log = any(getattr(options, name) is not None for name in ("items", "words", "user", "item"))
    if like.is_collective and not says_log and _holds_texts(data, like, options):
        return "text"
    return _log_format(data, like, options)


def _holds_texts(data: Any, like: Corpus, options: ReadOptions) -> bool:
    names = tuple(modality.name for modality in like.modalities if modality.text)
    table = _head(data, like, options, names)
    if table is None:
        return False
    has_text = table.usual("text") is not None or any(name in table.headings for name in names)
    return has_text and table.usual("user") is None


def _log_format(data: Any, like: Corpus, options: ReadOptions) -> Format:
    """A model of sequences also takes a table of pairs, which a header or an option gives away."""
    names_columns = any(getattr(options, name) for name in ("user", "item", "weight", "rows", "named_time"))
    if like.recipe.format != "sequences" or names_columns or not files.is_path(data):
        return "pairs"
    table = _head(data, like, options, ())
    item = None if table is None else table.usual("item")
    return "sequences" if table is None or item is None or table.headings[item].endswith("s") else "pairs"


def _head(data: Any, like: Corpus, options: ReadOptions, named: tuple[str, ...]) -> Table | None:
    """The input's first table, or None if it is no table. Its reader will say what is wrong with it."""
    try:
        return first_table(data, options.layout(named, like.recipe.data))
    except DataError:
        return None


def _with_modalities(corpus: Corpus, like: tuple[Modality, ...]) -> Corpus:
    """The corpus with the modalities of `like`, in their order; those that it lacks are empty."""
    places = {(modality.name, modality.role): at for at, modality in enumerate(corpus.modalities)}
    order = [places.get((modality.name, modality.role)) for modality in like]
    if len(places) != len(corpus.modalities):
        raise UsageError("A text column and `words` give the same modality. Leave one of them out.")
    modalities = tuple(
        replace(modality, vocabulary=IdMap()) if at is None else corpus.modalities[at]
        for modality, at in zip(like, order, strict=True)
    )
    starts = corpus.modality_starts
    old_words = [np.arange(starts[at], starts[at + 1]) for at in order if at is not None]
    numbers = np.argsort(np.concatenate(old_words)).astype(np.uint32) if old_words else corpus.words
    return replace(corpus, modalities=modalities, words=numbers[corpus.words])


def _at_time(corpus: Corpus, time: float, like: Corpus) -> Corpus:
    ignored = corpus.ignored and _at_time(corpus.ignored, time, like)
    times = np.full(len(corpus.words), time)
    return replace(
        corpus, times=times, time_format=like.time_format, models_time=like.models_time, ignored=ignored
    )


def _after_stored_sequences(corpus: Corpus, like: Corpus) -> Corpus:
    """Each user's new rows take the places after that user's stored ones, in the order of their own times."""
    assert like.times is not None and like.user_ids is not None and corpus.user_ids is not None
    stored, rows = _user_tokens(like)
    ends = np.zeros(len(like.user_ids) + 1)  # the last is for users who are new
    np.maximum.at(ends, stored, like.times[rows] + 1)
    users, rows = _user_tokens(corpus)
    order = np.arange(len(rows)) if corpus.times is None else np.argsort(corpus.times[rows], kind="stable")
    times, first = np.zeros(len(corpus.words)), ends[like.user_ids.positions(corpus.user_ids)]
    times[rows[order]] = places_in_sequence(Coded(corpus.user_ids, users[order]), first)
    ignored = corpus.ignored and replace(corpus.ignored, times=None, time_format=None)
    return replace(corpus, times=times, time_format="order", models_time=False, ignored=ignored)


def _user_tokens(corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """The user of each row of the log, and the row's position among the tokens."""
    if corpus.is_log:
        return corpus.token_documents(), np.arange(len(corpus.words))
    rows = np.flatnonzero(corpus.words < corpus.modality_starts[1])
    return corpus.words[rows], rows
