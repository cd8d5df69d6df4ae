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
    return _read(options.items, options, like, earlier, host, first_number=None)


def read_texts(
    data: Any,
    options: ReadOptions,
    like: Corpus | None = None,
    host: Host | None = None,
    *,
    from_zero: bool = False,
) -> Catalogue:
    """The data as a table of texts, a folder of documents or a list of strings."""
    first_number = 0 if from_zero else next_number(like)
    if isinstance(data, list):
        ids = getattr(data, "ids", None)
        columns = [ids.to_series("id")] if ids else []
        frame = pl.DataFrame([*columns, pl.Series("text", list(data), pl.String)])
    elif is_text_folder(data, options):
        frame = read_text_folder(data, options.encoding)
    else:
        earlier = None if like is None else like.recipe.items if like.is_collective else like.recipe.data
        return _read(data, options, like, earlier, host, first_number)
    catalogue = _read(frame, replace(options, text=("text",)), like, None, None, first_number, is_ours=True)
    return replace(catalogue, table=replace(catalogue.table, name=files.name_of(data)))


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
    first_number: int | None,
    is_ours: bool = False,
) -> Catalogue:
    """`first_number` is None for the table of `items`. `is_ours` marks a frame that the user never saw."""
    is_data = first_number is not None
    named = (options.id, options.name, options.package, options.named_time, *options.text, *options.tags)
    known = () if options.text or options.tags else tuple(_text_columns(like))
    layout = options.layout((*named, *known), earlier, prefix="" if is_data else "items_")
    choose = partial(_choose, options, like, earlier, is_data, not is_data and not files.is_path(data))
    (table, recipe), runs = read_tables(host, data, layout, choose, partial(_cells, files.is_path(data)))

    catalogue = Catalogue.of(table, replace(recipe, sep=layout.sep, encoding=layout.encoding))
    whole = take(runs, "cells")
    if isinstance(whole, Scattered):
        catalogue, whole = (
            replace(catalogue, whole=whole),
            _abridge(whole, _only_modelled(catalogue, options)),
        )
    cells = pl.concat(pieces_of(whole)).with_columns(pl.int_range(pl.len()).alias(ROW))
    cells = cells.with_columns(pl.col(name).replace(list(NULLS), "") for name in catalogue.texts)
    catalogue = replace(catalogue, cells=cells, places=Places.joined(pieces_of(take(runs, "places"))))
    is_guess = options.id is None and earlier is None and not is_usual(catalogue.id, "id")
    if catalogue.recipe.id is None or (is_data and is_guess and not _has_ids(catalogue)):
        catalogue = catalogue.numbered(1 if first_number is None else first_number)
    if not is_ours and not catalogue.recipe.has_columns_of(earlier):
        note(describe(files.name_of(data) if files.is_path(data) else table.name, table, catalogue.recipe))
    return _one_row_each(catalogue)


def _text_columns(like: Corpus | None) -> dict[str, bool]:
    """The columns that the model's modalities are named after, and whether each held tags."""
    modalities = like.modalities if like else ()
    return {modality.name: modality.text.separator is not None for modality in modalities if modality.text}


def _choose(
    options: ReadOptions,
    like: Corpus | None,
    earlier: TableRecipe | None,
    is_data: bool,
    is_item_frame: bool,
    table: Table,
) -> tuple[Table, TableRecipe]:
    if is_item_frame:
        table = replace(table, name="the item table")
    if not options.text and not options.tags:
        present = {
            name: tags for name, tags in _text_columns(like).items() if table.position(name) is not None
        }
        text, tags = (
            tuple(name for name in present if present[name] == is_tags) for is_tags in (False, True)
        )
        options = replace(options, format=None, text=text, tags=tags)
    keeps_names = like is not None and like.items.names is not None
    return table.without_rows(), item_columns(
        table, options, earlier, is_data=is_data, keeps_names=keeps_names
    )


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
