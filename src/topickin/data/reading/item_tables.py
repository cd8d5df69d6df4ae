"""Read a table with one row for each item, and tell what its columns mean."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from topickin.data.corpus import Modality
from topickin.data.reading.catalogue import ROW, Catalogue, abridged, column_names
from topickin.data.reading.columns import refuse_mangled
from topickin.data.reading.distributed import read_in_runs
from topickin.data.recipe import ReadOptions, TableRecipe
from topickin.data.scattered import Host, Scattered, by_pieces, pieces_of, take
from topickin.errors import DataError
from topickin.io import files
from topickin.io.cells import MISSING, NULLS, holds_packages
from topickin.io.headings import is_usual, plain
from topickin.io.sources import Layout, open_tables
from topickin.io.tables import Places, Table
from topickin.notes import counted, note


def read_items(options: ReadOptions, like: Sequence[Modality] = (), host: Host | None = None) -> Catalogue:
    """The `items` table. Unless options name its texts, they are the columns named as in `like`."""
    layout = Layout(options.items_sep, options.items_encoding, options.items_header, "items_")
    return _read(options.items, layout, options, like, "the item table", host)


def read_texts(
    data: Any, options: ReadOptions, like: Sequence[Modality] = (), host: Host | None = None
) -> Catalogue:
    """DATA as a table of texts, a folder of `.txt` files or a list of strings."""
    if is_text_folder(data):
        paths = [Path(path) for path in files.parts_of(data) if Path(path).suffix.lower() == ".txt"]
        ids = [path.relative_to(data).with_suffix("").as_posix().encode(errors="replace") for path in paths]
        texts = [files.read_text(path, options.encoding, "encoding") for path in paths]
        data = pl.DataFrame({"id": [name.decode() for name in ids], "text": texts})
        options = replace(options, text=("text",))
    elif isinstance(data, list):
        data, options = pl.DataFrame({"text": data}, {"text": pl.String}), replace(options, text=("text",))
    return _read(data, Layout(options.sep, options.encoding, options.header), options, like, "the data", host)


def is_text_folder(data: Any) -> bool:
    if not files.is_path(data) or (parts := files.parts_of(data)) == [data]:
        return False
    return 2 * sum(Path(part).suffix.lower() == ".txt" for part in parts) > len(parts)


def _read(
    data: Any,
    layout: Layout,
    options: ReadOptions,
    like: Sequence[Modality],
    frame_name: str,
    host: Host | None,
) -> Catalogue:
    named = (options.id, options.name, options.package, options.time, *options.text, *options.tags)
    known = () if options.text or options.tags else tuple(modality.name for modality in like if modality.text)
    runs = read_in_runs(host, _read_run, data, replace(layout, named=named + known), frame_name)
    if runs is None:
        raise files.no_rows(files.name_of(data))
    first, *others = pieces_of(take(runs, "table"))
    for table in others:
        _check_alike(table, first)
    if present := tuple(name for name in known if first.position(name) is not None):
        options = replace(options, text=present)
    catalogue, whole = _interpret(first, options), take(runs, "cells")
    if isinstance(whole, Scattered):
        catalogue, whole = (
            replace(catalogue, whole=whole),
            _abridge(whole, _only_modelled(catalogue, options)),
        )
    cells = pl.concat(pieces_of(whole), how="diagonal").with_columns(pl.int_range(pl.len()).alias(ROW))
    if catalogue.id not in cells:
        cells = cells.with_columns((pl.col(ROW) + 1).cast(pl.String).alias(catalogue.id))
    cells = cells.with_columns(pl.col(name).replace(list(NULLS), "") for name in catalogue.texts)
    places = Places.joined(pieces_of(take(runs, "places")))
    catalogue = _one_row_each(_with_packages(replace(catalogue, cells=cells, places=places), options))
    return replace(catalogue, recipe=_settled(catalogue, layout, options))


def _settled(catalogue: Catalogue, layout: Layout, options: ReadOptions) -> TableRecipe:
    table = catalogue.table
    position = {name: at for at, name in enumerate(column_names(table))}
    return TableRecipe(
        sep=layout.sep,
        encoding=layout.encoding,
        headings=table.headings,
        id=position.get(catalogue.id),
        name=position.get(catalogue.name or ""),
        package=position.get(catalogue.package or ""),
        time=None if options.time is None else table.position(options.time),
        weight=None if options.weight is None else table.position(options.weight),
        text=tuple(position[name] for name, is_tags in catalogue.texts.items() if not is_tags),
        tags=tuple(position[name] for name, is_tags in catalogue.texts.items() if is_tags),
    )


def _read_run(data: Any, parts: slice, layout: Layout, frame_name: str) -> dict[str, Any] | None:
    first, pieces, places = None, [], Places()
    for table in open_tables(data, replace(layout, parts=parts)):
        table = table if files.is_path(data) else replace(table, name=frame_name)
        first = first or replace(table, rows=())
        _check_alike(table, first)
        for piece in table.pieces({f"\0{name}": at for at, name in enumerate(column_names(table))}):
            if files.is_path(data):  # a frame's empty row is an empty document
                piece = piece.filter(pl.any_horizontal(pl.col(pl.String) != ""))
            places.add(table, piece["line"])
            pieces.append(piece.drop("line").rename(lambda name: name[1:]))
    if not len(places):
        return None
    return {"table": first, "cells": pl.concat(pieces, how="diagonal"), "places": places}


def _check_alike(table: Table, first: Table) -> None:
    if sorted(table.headings) != sorted(first.headings):
        raise DataError(f"{table.name} has other columns than {first.name}. Keep one table in a folder.")


def _only_modelled(catalogue: Catalogue, options: ReadOptions) -> tuple[str, ...]:
    """The texts that nothing else reads in full."""
    condition = plain((options.where or "").replace(".", ""))
    return tuple(
        name
        for name in catalogue.texts.keys() - {catalogue.id, catalogue.package}
        if not is_usual(name, "name") and plain(name) not in condition
    )


@by_pieces()
def _abridge(cells: Any, texts: tuple[str, ...]) -> pl.DataFrame:
    return cells.with_columns(abridged(pl.col(name)) for name in texts)


def _interpret(table: Table, options: ReadOptions) -> Catalogue:
    """What the columns mean, in a catalogue that has no rows yet."""

    def choose(meaning: str, *taken: int | None) -> int | None:
        given = getattr(options, meaning)
        if given is not None:
            return table.find(given, meaning)
        return table.usual(meaning, [at for at in taken if at is not None])

    texts = {table.find(column, "text"): False for column in options.text}
    texts |= {table.find(column, "tags"): True for column in options.tags}
    if options.format == "text" and not texts:
        usual = table.usual("text")
        texts = {len(table.headings) - 1 if usual is None else usual: False}
    key = _id_column(table, options, set(texts))
    package, name = choose("package"), choose("name", key)
    second = 1 + (table.has_index and key != 0)
    numbers = [table.position(column) for column in (options.time, options.weight) if isinstance(column, str)]
    if name is None and second < len(table.headings) and not (second in (key, *numbers) or texts.get(second)):
        name = second
    names = column_names(table)
    if key is None:
        names.append("row_number" if "id" in names else "id")
    return Catalogue(
        table,
        pl.DataFrame(),
        Places(),
        id=names[-1 if key is None else key],
        name=None if name is None else names[name],
        package=None if package is None else names[package],
        texts={names[at]: is_tags for at, is_tags in texts.items()},
    )


def _with_packages(catalogue: Catalogue, options: ReadOptions) -> Catalogue:
    """Hive writes no header, so there a column of packages is told by its cells, and names come after it."""
    if any(catalogue.table.headings) or catalogue.package is not None:
        return catalogue
    free = [name for name in column_names(catalogue.table) if name not in (catalogue.id, *catalogue.texts)]
    package = next((name for name in free if holds_packages(catalogue.cells[name].head(100))), None)
    if options.name is None and catalogue.name == package == "column_2" and "column_3" in free:
        return replace(catalogue, package=package, name="column_3")
    return replace(catalogue, package=package)


def _id_column(table: Table, options: ReadOptions, texts: set[int]) -> int | None:
    """The first column, unless that is plainly something else. None means that rows are numbered."""
    if options.id is not None:
        return table.find(options.id, "id")
    is_modelled = 0 in texts or (options.time is not None and table.position(options.time) == 0)
    if is_modelled or table.has_index or is_usual(table.headings[0], "name"):
        usual = table.usual("id", texts)
        if usual is not None or is_modelled:
            return usual
    return 0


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
    refuse_mangled(catalogue.ids, catalogue.locate)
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
