"""The entry to reading, for training. `new_data` is the entry for an existing model."""

from typing import Any

import numpy as np

from topickin.data.corpus import Corpus, ItemTable, with_recipe
from topickin.data.id_map import IdMap
from topickin.data.reading.item_tables import read_items
from topickin.data.reading.python_objects import as_documents, is_text
from topickin.data.reading.reader import Reader, check_overlap
from topickin.data.recipe import ReadOptions
from topickin.data.scattered import Host
from topickin.data.vocabulary import choose_vocabulary
from topickin.errors import DataError, UsageError
from topickin.io import files
from topickin.notes import counted, note


def read_corpus(data: Any, options: ReadOptions, host: Host | None = None, *, cancel: bool = True) -> Corpus:
    """Read a path, "-", a frame, a list of texts or of token lists, or a matrix, and apply the filters.

    The workers of a `host` read the parts of a folder, and keep the tokens. Without `cancel`, the likes that
    a negative row cancels stay tokens: an evaluation must not let a later return reach earlier rows.
    """
    data = as_documents(data, options)
    if options.where is not None and options.items is None and not is_text(data, options):
        raise UsageError(
            "`where` needs an item table: give one with `items`. For a log's own columns, see `rows`."
        )
    corpus = Reader(options, host=host, cancel=cancel).read(data)
    if not len(corpus.words):
        raise DataError(
            f"{files.name_of(data)}: no document has a word. Check the column and the stop words."
        )
    corpus = with_recipe(
        corpus,
        weighting=corpus.weighting,
        where=options.where,
        min_users=options.min_users or None,
        min_docs=options.min_docs,
        max_docs=options.max_docs,
    )
    corpus = choose_vocabulary(corpus, options.min_docs, options.max_docs)
    if len(empty := np.flatnonzero(corpus.lengths == 0)):
        note(
            f"Found {counted(len(empty), 'empty document')}, such as {corpus.documents[empty[0]]!r}. "
            "An empty document keeps its row but is nobody's neighbour."
        )
    return corpus


def read_item_table(options: ReadOptions, item_ids: IdMap, like: Corpus | None = None) -> ItemTable:
    """The rows of `options.items` for these items."""
    if options.items is None:
        return ItemTable()
    catalogue = read_items(options, like)
    check_overlap(catalogue.ids, catalogue.table.name, item_ids)
    return catalogue.item_table(item_ids)
