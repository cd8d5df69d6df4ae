"""The column of categories or tags that neighbours are scored against."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from topickin.data.arrays import starts_of
from topickin.data.id_map import IdMap
from topickin.data.numbering import Numbering
from topickin.data.reading.bags import flatten
from topickin.data.reading.catalogue import Catalogue
from topickin.data.reading.item_tables import read_items, read_texts
from topickin.data.reading.python_objects import is_text
from topickin.data.recipe import ReadOptions
from topickin.data.sparse_rows import SparseRows
from topickin.errors import UsageError
from topickin.io.arrays import as_lists
from topickin.io.cells import MISSING
from topickin.io.files import is_path
from topickin.io.headings import Column
from topickin.notes import note


@dataclass(frozen=True, eq=False)
class LabelColumn:
    ids: IdMap
    cells: pl.Series
    separator: str

    def of_items(self, items: IdMap) -> SparseRows:
        """Items x labels. An item that the table lacks has none."""
        cells = self.cells.gather(pl.Series(self.ids.positions(items)).replace(-1, None)).fill_null("")
        tag, numbering = pl.element().str.strip_chars(), Numbering()
        lists = as_lists(cells, self.separator).list.eval(tag.filter(~tag.is_in(MISSING)))
        rows, labels = flatten(lists, numbering)
        starts = starts_of(np.bincount(rows, minlength=len(items)))
        return SparseRows.summed(starts, labels, None, len(numbering.labels()))


def read_labels(data: Any, options: ReadOptions, column: Column) -> tuple[LabelColumn, ReadOptions]:
    """The labels, and options that keep them out of the model."""
    refuse_pipes("`labels`", options.items)
    if is_text(data, options):
        refuse_pipes("`labels`", data)
        texts = read_texts(data, replace(options, name=None, package=None, time=None))
        if options.items is None or texts.table.position(column) is not None:
            return _labels(texts, column, options), _without(texts, column, options, needs_text=True)
        items = read_items(replace(options, format=None, text=(), tags=(), id=None))
        return _labels(items, column, options), options
    if options.items is None:
        raise UsageError("`labels` names a column of the item table. Give one with `items`.")
    items = read_items(options)
    return _labels(items, column, options), _without(items, column, options, needs_text=False)


def refuse_pipes(option: str, *sources: Any) -> None:
    if any(is_path(source) and (source == "-" or Path(source).is_fifo()) for source in sources):
        raise UsageError(f"{option} reads the input twice, which a pipe does not allow. Save it to a file.")


def _labels(catalogue: Catalogue, column: Column, options: ReadOptions) -> LabelColumn:
    table = catalogue.table
    at = table.find(column, "`labels`")
    for name in ("time", "weight"):
        if isinstance(given := getattr(options, name), str) and table.position(given) == at:
            raise UsageError(f"`labels` and `{name}` name the same column, so the model would see them.")
    return LabelColumn(catalogue.ids, catalogue.cells.to_series(at), options.tag_sep)


def _without(catalogue: Catalogue, column: Column, options: ReadOptions, needs_text: bool) -> ReadOptions:
    at = catalogue.table.find(column, "`labels`")
    if catalogue.cells.columns[at] not in catalogue.texts:
        return options
    if needs_text and len(catalogue.texts) == 1:
        raise UsageError("`labels` names the only column that is modelled. Name another, such as a category.")
    note(f"The column {catalogue.cells.columns[at]!r} holds the labels, so it is left out of the model.")
    text, tags = (
        tuple(each for each in given if catalogue.table.position(each) != at)
        for given in (options.text, options.tags)
    )
    options = replace(options, text=text, tags=tags)
    if options.models_text or options.words is not None:
        return options
    return replace(options, min_docs=None, stop_words=None, dictionary=None)
