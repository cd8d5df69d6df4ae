"""Read a table with one row for each item: its id, name, package, texts and any other columns."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from topickin.corpus.corpus import Clock, Kind
from topickin.corpus.items import ItemTable
from topickin.corpus.labels import Labels
from topickin.corpus.times import parse_times
from topickin.corpus.where import matching_rows
from topickin.errors import DataError
from topickin.notes import counted, note
from topickin.readers import files
from topickin.readers.cells import MISSING, NULLS, Locate, as_weights, refuse_mangled, typed
from topickin.readers.headings import is_usual
from topickin.readers.options import Column, ReadOptions, flag
from topickin.readers.sources import Layout, open_tables
from topickin.readers.tables import Places, Table

_NAME_FROM_TEXT = 60
_ROW = "\0row"  # each row's position in the input; no heading holds a NUL


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The user's table as text, and what its columns mean."""

    table: Table
    cells: pl.DataFrame
    places: Places
    id: str
    name: str | None = None
    package: str | None = None
    texts: dict[str, bool] = field(default_factory=dict)
    """The columns to model, and whether each holds tags."""

    @cached_property
    def ids(self) -> Labels:
        return Labels.from_series(self.cells[self.id])

    def keep(self, rows: np.ndarray | pl.Series) -> "Catalogue":
        return replace(self, cells=self.cells.filter(rows))

    def where(self, expression: str) -> "Catalogue":
        kept = matching_rows(self._typed(self.cells.drop(_ROW)), expression)
        if not kept.any():
            raise DataError(
                f"--where leaves nothing: no row of {self.table.name} has {expression}. Loosen it."
            )
        return self.keep(kept)

    def times_of(self, ids: Labels, column: Column, clock: Clock | None) -> tuple[np.ndarray, Clock]:
        return parse_times(*self._needed(ids, column, "--time"), clock)

    def weights_of(self, ids: Labels, column: Column) -> np.ndarray:
        return as_weights(*self._needed(ids, column, "--weight")).astype(np.float32)

    def without_weightless(self, column: Column) -> "Catalogue":
        kept = self.weights_of(self.ids, column) > 0
        if not kept.any():
            raise DataError(f"{self.table.name}: every row has the weight 0. Check the column of --weight.")
        if not kept.all():
            note(f"Skipped {counted(int((~kept).sum()), 'row')} of weight 0.")
        return self.keep(kept)

    def rows_of(self, ids: Labels) -> pl.DataFrame:
        """The row of each item; one that the table lacks has only its id."""
        if ids == self.ids:
            return self.cells
        rows = pl.Series(self.ids.positions(ids)).replace(-1, None)
        return self.cells.select(pl.all().gather(rows)).with_columns(ids.to_series(self.id)).fill_null("")

    def item_table(self, ids: Labels) -> ItemTable:
        rows = self.rows_of(ids)
        columns = io.BytesIO()
        self._typed(rows.drop(_ROW, *self.texts.keys() - {self.id})).write_parquet(columns)
        return ItemTable(self._labels(rows, self.name), self._labels(rows, self.package), columns.getvalue())

    def _needed(self, ids: Labels, column: Column, option: str) -> tuple[pl.Series, Locate]:
        """A column of which each of `ids` must have a value, and where each value is."""
        at, rows = self.table.find(column, option), self.ids.positions(ids)
        for absent in np.flatnonzero(rows < 0)[:1]:
            raise DataError(
                f"{self.table.name} has no row for the item {ids[absent]!r}, and so nothing for {option}.\n"
                "Add its row, or keep only the listed items with --where true."
            )
        return self.cells[_column_names(self.table)[at]].gather(rows), lambda item: self.locate(rows[item])

    def _labels(self, rows: pl.DataFrame, column: str | None) -> Labels | None:
        if column is None:
            return None
        cells = rows[column].replace(list(NULLS), "").str.replace_all(r"\s*[\t\n\r]\s*", " ")
        opening_only = column in self.texts and not is_usual(column, "name")
        return Labels.from_series(cells.str.head(_NAME_FROM_TEXT) if opening_only else cells)

    def _typed(self, rows: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame([c if c.name == self.id or c.name in self.texts else typed(c) for c in rows])

    def locate(self, row: int) -> str:
        return self.places(self.cells[_ROW][int(row)])


def read_items(options: ReadOptions, like: Sequence[Kind] = ()) -> Catalogue:
    """The `--items` table. Unless options name its texts, they are the columns named as kinds in `like`."""
    layout = Layout(options.items_sep, options.items_encoding, options.items_header, "--items-")
    return _read(options.items, layout, options, like, "the item table")


def read_texts(data: Any, options: ReadOptions, like: Sequence[Kind] = ()) -> Catalogue:
    """DATA as a table of texts, a folder of `.txt` files or a list of strings."""
    if is_text_folder(data):
        paths = [Path(path) for path in files.parts_of(data) if Path(path).suffix.lower() == ".txt"]
        ids = [path.relative_to(data).with_suffix("").as_posix().encode(errors="replace") for path in paths]
        texts = [files.read_text(path, options.encoding, "--encoding") for path in paths]
        data = pl.DataFrame({"id": [name.decode() for name in ids], "text": texts})
        options = replace(options, text=("text",))
    elif isinstance(data, list):
        data, options = pl.DataFrame({"text": data}, {"text": pl.String}), replace(options, text=("text",))
    return _read(data, Layout(options.sep, options.encoding, options.header), options, like, "the data")


def is_text_folder(data: Any) -> bool:
    if not files.is_path(data) or (parts := files.parts_of(data)) == [data]:
        return False
    return 2 * sum(Path(part).suffix.lower() == ".txt" for part in parts) > len(parts)


def _read(
    data: Any, layout: Layout, options: ReadOptions, like: Sequence[Kind], frame_name: str
) -> Catalogue:
    named = (options.id, options.name, options.package, options.time, *options.text, *options.tags)
    known = () if options.text or options.tags else tuple(kind.name for kind in like if kind.text)
    first, pieces, places = None, [], Places()
    for table in open_tables(data, replace(layout, named=named + known)):
        table = table if files.is_path(data) else replace(table, name=frame_name)
        first = first or table
        if sorted(table.headings) != sorted(first.headings):
            raise DataError(f"{table.name} has other columns than {first.name}. Keep one table in a folder.")
        for piece in table.pieces({f"\0{name}": at for at, name in enumerate(_column_names(table))}):
            if files.is_path(data):  # a frame's empty row is an empty document
                piece = piece.filter(pl.any_horizontal(pl.col(pl.String) != ""))
            places.add(table, piece["line"])
            pieces.append(piece.drop("line").rename(lambda name: name[1:]))
    if first is None or not len(places):
        raise files.no_rows(files.name_of(data))
    cells = pl.concat(pieces, how="diagonal").with_columns(pl.int_range(pl.len()).alias(_ROW))
    if present := tuple(name for name in known if first.position(name) is not None):
        options = replace(options, text=present)
    return _one_row_each(_interpret(first, cells, places, options))


def _column_names(table: Table) -> list[str]:
    """The headings, with `column_3` and the like for those that are empty or repeated."""
    names: dict[str, None] = {}
    for at, heading in enumerate(table.headings, 1):
        name = heading.replace("\0", "") or f"column_{at}"
        while name in names or (name.startswith("^") and name.endswith("$")) or name == "*":
            name += f"_{at}"  # Polars would take the last two for patterns
        names[name] = None
    return list(names)


def _interpret(table: Table, cells: pl.DataFrame, places: Places, options: ReadOptions) -> Catalogue:
    def choose(meaning: str, *taken: int | None) -> int | None:
        given = getattr(options, meaning)
        if given is not None:
            return table.find(given, flag(meaning))
        return table.usual(meaning, [at for at in taken if at is not None])

    texts = {table.find(column, "--text"): False for column in options.text}
    texts |= {table.find(column, "--tags"): True for column in options.tags}
    if options.format == "text" and not texts:
        usual = table.usual("text")
        texts = {len(table.headings) - 1 if usual is None else usual: False}
    key = _id_column(table, options, set(texts))
    package, name = choose("package"), choose("name", key)
    second = 1 + (table.has_index and key != 0)
    numbers = [table.position(column) for column in (options.time, options.weight) if isinstance(column, str)]
    if name is None and second < len(table.headings) and not (second in (key, *numbers) or texts.get(second)):
        name = second
    names = _column_names(table)
    if key is None:
        names.append("row_number" if "id" in names else "id")
        cells = cells.with_columns((pl.col(_ROW) + 1).cast(pl.String).alias(names[-1]))
    cells = cells.with_columns(pl.col(names[at]).replace(list(NULLS), "") for at in texts)
    return Catalogue(
        table,
        cells,
        places,
        id=names[-1 if key is None else key],
        name=None if name is None else names[name],
        package=None if package is None else names[package],
        texts={names[at]: is_tags for at, is_tags in texts.items()},
    )


def _id_column(table: Table, options: ReadOptions, texts: set[int]) -> int | None:
    """The first column, unless that is plainly something else. None means that rows are numbered."""
    if options.id is not None:
        return table.find(options.id, "--id")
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
            f"{catalogue.table.name}: the column {key!r} holds no ids. Name the right one with --id."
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
            "Give each item one row, or name the column of ids with --id."
        )
    first = catalogue.locate(repeated.arg_true()[0])
    note(f"Skipped {counted(int(repeated.sum()), 'row')} whose id came before; the first is {first}.")
    return catalogue.keep(~repeated)
