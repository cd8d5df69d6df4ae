"""Read a table with one row for each item: the table of `items`, or the documents themselves."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from topickin.data.corpus import Corpus
from topickin.data.reading.catalogue import ROW, Catalogue, abridged, column_names
from topickin.data.reading.column_choice import item_columns
from topickin.data.reading.column_hints import describe
from topickin.data.reading.distributed import read_tables
from topickin.data.reading.python_objects import Documents
from topickin.data.reading.text_folders import is_text_folder, read_text_folder
from topickin.data.recipe import ReadOptions, Recipe, TableRecipe
from topickin.data.scattered import Host, Scattered, by_pieces, pieces_of, take
from topickin.errors import DataError
from topickin.io import files
from topickin.io.cells import MISSING, NULLS
from topickin.io.headings import is_usual, plain
from topickin.io.tables import Places, Table
from topickin.notes import counted, note


def read_items(options: ReadOptions, like: Corpus | None = None, host: Host | None = None) -> Catalogue:
    """The table of `items`. If it is read for a model, `like` is that model's corpus."""
    recipe = like.recipe if like else Recipe()
    earlier = recipe.items or (recipe.data if recipe.format == "text" else None)
    catalogue = _read(options.items, options, like, earlier, host, is_data=False)
    return _described(
        catalogue.numbered(1) if catalogue.recipe.id is None else catalogue, options.items, earlier
    )


def read_texts(
    data: Any,
    options: ReadOptions,
    like: Corpus | None = None,
    host: Host | None = None,
    *,
    from_zero: bool = False,
) -> Catalogue:
    """The data as a table of texts, a folder of documents or a list of strings."""
    earlier = None if like is None else like.recipe.items if like.is_collective else like.recipe.data
    frame = None
    if isinstance(data, list):
        ids = [data.ids.to_series("id")] if isinstance(data, Documents) and data.ids else []
        frame = pl.DataFrame([*ids, pl.Series("text", list(data), pl.String)])
    elif is_text_folder(data, options):
        frame = read_text_folder(data, options.layout((), earlier))
    if frame is None:
        catalogue = _read(data, options, like, earlier, host, is_data=True)
    else:
        catalogue = _read(frame, replace(options, text=("text",)), like, None, None, is_data=True)
        catalogue = replace(catalogue, table=replace(catalogue.table, name=files.name_of(data)))
    is_guess = options.id is None and earlier is None and not is_usual(catalogue.id, "id")
    if catalogue.recipe.id is None or (is_guess and not _has_ids(catalogue)):
        catalogue = catalogue.numbered(0 if from_zero else next_number(like))
    return _described(catalogue, data, earlier) if frame is None else catalogue


def next_number(like: Corpus | None) -> int:
    """The number for the first document that comes without an id: one that the model has never used."""
    if like is None:
        return 1
    largest = like.documents.to_series().cast(pl.Int32, strict=False).max()
    return 1 + max(like.recipe.last_number, largest if isinstance(largest, int) else 0)


def _read(
    data: Any,
    options: ReadOptions,
    like: Corpus | None,
    earlier: TableRecipe | None,
    host: Host | None,
    *,
    is_data: bool,
) -> Catalogue:
    """Every row as it stands. If the recipe has no id, the rows are yet to be numbered."""
    known = {} if options.text or options.tags else _text_columns(like)
    named = (options.id, options.name, options.package, options.named_time, *options.text, *options.tags)
    layout = options.layout((*named, *known), earlier, prefix="" if is_data else "items_")

    def choose(table: Table) -> tuple[Table, TableRecipe]:
        if not is_data and not files.is_path(data):
            table = replace(table, name="the item table")
        given = options
        if present := [name for name in known if table.position(name) is not None]:
            tags = tuple(name for name in present if known[name])
            given = replace(options, format=None, text=tuple(n for n in present if n not in tags), tags=tags)
        recipe = item_columns(table, given, earlier, is_data=is_data, keeps_names=_keeps_names(like, is_data))
        return table.without_rows(), replace(recipe, sep=layout.sep, encoding=layout.encoding)

    plan, runs = read_tables(host, data, layout, choose, partial(_cells, files.is_path(data)))
    catalogue, whole = Catalogue.of(*plan), take(runs, "cells")
    if isinstance(whole, Scattered):
        catalogue, whole = (
            replace(catalogue, whole=whole),
            _abridge(whole, _only_modelled(catalogue, options)),
        )
    cells = pl.concat(pieces_of(whole)).with_columns(pl.int_range(pl.len()).alias(ROW))
    cells = cells.with_columns(pl.col(name).replace(list(NULLS), "") for name in catalogue.texts)
    return replace(catalogue, cells=cells, places=Places.joined(pieces_of(take(runs, "places"))))


def _described(catalogue: Catalogue, data: Any, earlier: TableRecipe | None) -> Catalogue:
    """Say which columns were taken, unless they are training's, and keep one row for each id."""
    if not catalogue.recipe.has_columns_of(earlier):
        source = files.name_of(data) if files.is_path(data) else catalogue.table.name
        note(describe(source, catalogue.table, catalogue.recipe))
    return _one_row_each(catalogue)


def _keeps_names(like: Corpus | None, is_data: bool) -> bool:
    """Whether the model's items have names that no guess may replace. New texts may replace old openings."""
    if like is None or like.items.names is None:
        return False
    tables = [table for table in (like.recipe.items, like.recipe.data) if table and table.name is not None]
    return not is_data or bool(tables and tables[0].name not in tables[0].text)


def _text_columns(like: Corpus | None) -> dict[str, bool]:
    """The columns that the model's modalities are named after, and whether each held tags."""
    modalities = like.modalities if like else ()
    return {modality.name: modality.text.separator is not None for modality in modalities if modality.text}


def _cells(is_file: bool, tables: Iterable[Table], plan: tuple[Table, TableRecipe]) -> dict[str, Any] | None:
    first, recipe = plan
    columns = {f"\0{name}": at for at, name in enumerate(column_names(first))}  # no heading can be "line"
    ids = tuple(name for name, at in columns.items() if at == recipe.id)
    pieces, places = [], Places()
    for table in tables:
        for piece in table.pieces(columns, ids=ids):
            if is_file:  # a frame's empty row is an empty document
                piece = piece.filter(pl.any_horizontal(pl.col(list(columns)[: recipe.width]) != ""))
            places.add(table if is_file else first, piece["line"])
            pieces.append(piece.drop("line").rename(lambda name: name[1:]))
    return {"cells": pl.concat(pieces), "places": places} if len(places) else None


def _only_modelled(catalogue: Catalogue, options: ReadOptions) -> tuple[str, ...]:
    """The prose columns that nothing else reads in full."""
    condition = plain((options.where or "").replace(".", ""))
    return tuple(
        name
        for name in catalogue.prose
        if name not in (catalogue.id, catalogue.package)
        and not is_usual(name, "name")
        and plain(name) not in condition
    )


@by_pieces()
def _abridge(cells: Any, texts: tuple[str, ...]) -> pl.DataFrame:
    return cells.with_columns(abridged(pl.col(name)) for name in texts)


def _has_ids(catalogue: Catalogue) -> bool:
    """Whether the column that was guessed to hold ids tells the texts apart."""
    rows = catalogue.cells.select(*{catalogue.id, *catalogue.texts})
    ids = rows[catalogue.id]
    return not ids.is_in(MISSING).all() and (ids.is_unique().all() or ids.n_unique() == rows.n_unique())


def _one_row_each(catalogue: Catalogue) -> Catalogue:
    key = catalogue.id
    absent = catalogue.cells[key].is_in(MISSING)
    if absent.all():
        raise DataError(
            f"{catalogue.table.name}: the column {key!r} holds no ids. Name the right one with `id`."
        )
    if absent.any():
        first = catalogue.locate(absent.arg_true()[0])
        note(f"Skipped {counted(int(absent.sum()), 'row')} with no id; the first is {first}.")
    is_header = pl.all_horizontal(pl.col(name) == name for name in {key, catalogue.name or key})
    catalogue = catalogue.keep(~absent & ~catalogue.cells.select(is_header).to_series())
    repeated = ~catalogue.cells[key].is_first_distinct()
    if not repeated.any():
        return catalogue
    contents = catalogue.cells.select(pl.struct(*{key, *catalogue.texts}).is_first_distinct()).to_series()
    for row in (repeated & contents).arg_true().head(1):
        raise DataError(
            f"{catalogue.locate(row)}: the id {catalogue.ids[row][:50]!r} comes again, with another text.\n"
            "Give each item one row, or name the column of ids with `id`."
        )
    first = catalogue.locate(repeated.arg_true()[0])
    note(f"Skipped {counted(int(repeated.sum()), 'row')} whose id came before; the first is {first}.")
    return catalogue.keep(~repeated)
