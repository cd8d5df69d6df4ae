"""The entry to reading: tell which form the input has, call its reader, and apply the filters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from topickin.data.corpus import Corpus, ItemTable, Modality, TimeFormat, with_recipe
from topickin.data.id_map import IdMap
from topickin.data.reading import assembly, bags, words
from topickin.data.reading.bags import Bags
from topickin.data.reading.catalogue import Catalogue
from topickin.data.reading.item_tables import read_items, read_texts
from topickin.data.reading.logs import read_log
from topickin.data.reading.python_objects import as_documents, is_cut, is_matrix, is_text
from topickin.data.recipe import ReadOptions
from topickin.data.scattered import Host
from topickin.data.vocabulary import drop_rare_and_common
from topickin.errors import DataError, UsageError
from topickin.io import files
from topickin.notes import counted, note

Like = Sequence[Modality] | None
"""The modalities of an existing corpus that the new one must match; None when training."""


def read_corpus(data: Any, options: ReadOptions, host: Host | None = None) -> Corpus:
    """Read a path, "-", a frame, a list of texts or of token lists, or a matrix, and apply the filters.

    The workers of a `host` read the parts of a folder, and keep the tokens.
    """
    data = as_documents(data)
    if options.where is not None and options.items is None and not is_text(data, options):
        raise UsageError("`where` needs the columns of an item table. Give one with `items`.")
    corpus = read_unfiltered(data, options, None, None, host)
    if not len(corpus.words):
        raise DataError(
            f"{files.name_of(data)}: no document has a word. Check the column and the stop words."
        )
    has_raw_text = any(modality.text and modality.text.separator is None for modality in corpus.modalities)
    if has_raw_text or options.min_docs is not None:
        corpus = drop_rare_and_common(corpus, options.min_docs)
    if len(empty := np.flatnonzero(corpus.lengths == 0)):
        note(
            f"Found {counted(len(empty), 'empty document')}, such as {corpus.documents[empty[0]]!r}. "
            "An empty document keeps its row but is nobody's neighbour."
        )
    filters = {"where": options.where, "min_users": options.min_users or None, "min_docs": options.min_docs}
    return with_recipe(corpus, weighting=corpus.weighting, **filters)


def read_item_table(options: ReadOptions, item_ids: IdMap) -> ItemTable:
    """The rows of `options.items` for these items."""
    if options.items is None:
        return ItemTable()
    catalogue = read_items(options)
    _check_overlap(catalogue.ids, catalogue.table.name, item_ids)
    return catalogue.item_table(item_ids)


def read_unfiltered(
    data: Any, options: ReadOptions, like: Like, time_format: TimeFormat | None, host: Host | None
) -> Corpus:
    """The corpus with every word that the data has, and the format and columns in its recipe."""
    if is_cut(data, options):
        return with_recipe(_read_cut(data, options, like, time_format, host), format=options.format)
    if options.vocab is not None:
        raise UsageError('`vocab` goes with `format="ldac"` or a matrix.')
    if is_text(data, options):
        return _read_texts(data, options, like, time_format, host)
    return _read_log(data, options, like, time_format, host)


def _read_log(
    data: Any, options: ReadOptions, like: Like, time_format: TimeFormat | None, host: Host | None
) -> Corpus:
    is_collective = like[0].role == "users" if like else options.models_text or options.words is not None
    if not is_collective:
        options.refuse(("min_docs", "stop_words", "dictionary"), "is about text. For a log, see `min_users`")
    whole = None if options.items is None else read_items(options, like or (), host)
    if whole is None and like is None:
        options.refuse(
            ("id", "name", "package"), "names a column of `items`. For a log, see `user` and `item`"
        )
    catalogue = whole and assembly.filter_items(whole, options.where)
    log = read_log(data, options, time_format, host, needs_time=catalogue is None)
    if (
        like is None
        and max(len(log.users.labels), len(log.items.labels)) == len(log) > 1
        and not is_collective
    ):
        note(
            "Each user, or each item, has only one row, so this is hardly a log. "
            'If these are documents, add `text=COLUMN` or `format="tokens"`.'
        )
    if whole and like is None:
        _check_overlap(whole.ids, whole.table.name, log.items.labels)
    if catalogue and options.where is not None:
        log = assembly.keep_listed(log, catalogue.ids)
    log = assembly.keep_popular(log, options.min_users)
    if not is_collective:
        corpus = assembly.log_corpus(log, catalogue, options, time_format)
    else:
        modalities = _word_modalities(catalogue, options, like, log.items.labels)
        corpus = assembly.collective_corpus(log, modalities, catalogue, options, time_format)
    return with_recipe(corpus, format="pairs", data=log.recipe, items=catalogue and catalogue.recipe)


def _read_texts(
    data: Any, options: ReadOptions, like: Like, time_format: TimeFormat | None, host: Host | None
) -> Corpus:
    options.refuse(("user", "item", "min_users"), "is about a log. To join a log and texts, add `items`")
    if options.items is not None:
        return _read_texts_and_items(data, options, like, time_format, host)
    catalogue = assembly.filter_items(read_texts(data, options, like or (), host), options.where)
    if options.weight is not None:
        catalogue = catalogue.without_weightless(options.weight)
    modalities = _word_modalities(catalogue, options, like, catalogue.ids)
    corpus = assembly.text_corpus(catalogue.ids, modalities, catalogue, options, time_format)
    return with_recipe(corpus, format="text", data=catalogue.recipe)


def _read_texts_and_items(
    data: Any, options: ReadOptions, like: Like, time_format: TimeFormat | None, host: Host | None
) -> Corpus:
    """The texts are in DATA; names, times and the columns of `where` are in `items`."""
    texts = read_texts(data, replace(options, name=None, package=None, time=None), like or (), host)
    modalities = _word_modalities(texts, replace(options, where=None), like, texts.ids)
    of_items = replace(options, format=None, text=(), tags=(), id=None)
    return with_recipe(
        _with_item_table(texts.ids, modalities, of_items, time_format), format="text", data=texts.recipe
    )


def _read_cut(
    data: Any, options: ReadOptions, like: Like, time_format: TimeFormat | None, host: Host | None
) -> Corpus:
    unused = ("user", "item", "text", "tags", "weight", "words", "min_users", "stop_words", "dictionary")
    options.refuse(unused, "has no meaning for documents that are already cut into words")
    if isinstance(data, list):
        ids, tokens = bags.read_token_lists(data)
    elif is_matrix(data):
        ids, tokens = bags.read_matrix(data, options)
    elif options.format == "ldac":
        ids, tokens = bags.read_ldac(data, options)
    else:
        ids, tokens = bags.read_token_lines(data, options, host)
    if like:
        return _with_item_table(ids, [_as_modality_of((ids, tokens), like)], options, time_format)
    return _with_item_table(ids, [(ids, tokens)], options, time_format)


def _with_item_table(
    ids: IdMap, modalities: list[Bags], options: ReadOptions, time_format: TimeFormat | None
) -> Corpus:
    """Documents whose other columns, if any, are in `items`."""
    if options.items is None:
        options.refuse(("time", "id", "name", "package"), "names a column of the table given by `items`")
        return assembly.text_corpus(ids, modalities, None, options, time_format)
    catalogue = read_items(options)
    _check_overlap(catalogue.ids, catalogue.table.name, ids)
    if options.where is not None:
        catalogue = assembly.filter_items(catalogue, options.where)
        ids = ids.keep(catalogue.ids.positions(ids) >= 0)
        if not len(ids):
            raise DataError("`where` leaves nothing: no item that it keeps is a document. Loosen it.")
    corpus = assembly.text_corpus(ids, modalities, catalogue, options, time_format)
    return with_recipe(corpus, items=catalogue.recipe)


def _word_modalities(
    catalogue: Catalogue | None, options: ReadOptions, like: Like, items: IdMap
) -> list[Bags]:
    """The tokens of the catalogue's modelled columns, then those of `words`."""
    modalities: list[Bags] = []
    if catalogue is not None:
        cut = words.cut_columns_like(catalogue, like) if like else words.cut_columns(catalogue, options)
        modalities = [(catalogue.ids, tokens) for tokens in cut]
    if options.words is not None:
        table = bags.read_word_table(options.words)
        if like is None:
            _check_overlap(table[0], "the table of `words`", items)
        if catalogue is not None and options.where is not None:
            table = assembly.keep_owners(table, catalogue.ids)
        if like:
            table = _as_modality_of(table, [modality for modality in like if modality.text is None])
        modalities.append(table)
    return modalities


def _as_modality_of(cut: Bags, like: Sequence[Modality]) -> Bags:
    """Give pre-cut words the model's modality that came pre-cut, or else its first one of words."""
    choices = [modality for modality in like if modality.role != "users"]
    if not choices:
        raise UsageError("The model was trained without `words`, so it cannot take them.")
    ids, tokens = cut
    modality = min(choices, key=lambda modality: modality.text is not None)
    return ids, replace(tokens, modality=replace(modality, vocabulary=tokens.modality.vocabulary))


def _check_overlap(listed: IdMap, name: str, items: IdMap) -> None:
    missing = np.flatnonzero(listed.positions(items) < 0)
    if len(missing) == len(items) > 0:
        raise DataError(
            f"No id in {name} is an item of the data: it has ids like {listed[0][:50]!r}, "
            f"the data like {items[0][:50]!r}.\nName the columns of ids with `id` and `item`."
        )
    if len(missing):
        note(f"{name} lacks {counted(len(missing), 'item')} of the data, such as {items[missing[0]]!r}.")
