"""Find the table in an Excel workbook."""

import io
import re
import zipfile
from typing import Any
from xml.etree import ElementTree

import polars as pl

from topickin.errors import DataError, UsageError
from topickin.io import compression, files
from topickin.io.files import PathLike
from topickin.io.grid import as_columns, read_header, short_cells, without_blank_rows
from topickin.io.headings import header_row, is_usual, plain
from topickin.io.layout import Layout
from topickin.io.tables import SAMPLE_ROWS, Table, unreadable
from topickin.notes import note

# The reader allots 32 bytes to every cell up to the last one that is filled.
MAX_SPARSE_CELLS, MAX_CELLS_PER_FILLED = 4_000_000, 20

_COVER_ROWS = 10
_FILLED_CELL = r'<(?:\w+:)?c [^>]*?\br="[A-Z]+[0-9]+"(?:[^>]*[^/>])?>'


def read_workbook(stream: files.Stream, path: PathLike, layout: Layout) -> Table | None:
    import fastexcel

    name, content = files.name_of(path), files.read_whole(stream, path)
    try:
        grid = _best_sheet(content, name, files.file_and_sheet(path)[1], layout)
    except (fastexcel.FastExcelError, ElementTree.ParseError, KeyError) as error:
        raise unreadable(name, "an Excel workbook", error) from None
    if grid is None:
        return None
    headings, first_line = read_header(grid.head(SAMPLE_ROWS), name, layout)
    columns = as_columns(grid.filter(pl.col("line") >= first_line), len(headings))
    return Table(name, headings, lambda wanted, limit: [columns], "row")


def _best_sheet(content: bytes, name: str, wanted: str | None, layout: Layout) -> pl.DataFrame | None:
    """The grid of the sheet called `wanted`, or else of the first visible one that fits best."""
    import fastexcel

    archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None  # xls is small
    if archive and max(member.file_size for member in archive.infolist()) > compression.MAX_HELD_BYTES:
        raise compression.too_large(name)
    book = fastexcel.read_excel(content)
    if wanted is not None and wanted not in book.sheet_names:
        raise UsageError(f"{name}: there is no such sheet. The workbook has: {', '.join(book.sheet_names)}.")
    best, best_fit = None, (-1, -1, False)
    for title in book.sheet_names if wanted is None else [wanted]:
        if archive:
            _check_extent(archive, title, name)
        sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
        if not wanted and sheet.visible != "visible":
            continue
        grid = _grid(_with_rounding_shown(sheet.to_polars(), book, title))
        if len(grid) and (fit := _fit(grid, layout)) > best_fit:
            best, best_fit = (title, grid), fit
        if best_fit == (len({*map(plain, layout.headings)}), _COVER_ROWS + 1, True):
            break  # no later sheet can fit better
    if (
        best
        and not wanted
        and (other := next((title for title in book.sheet_names if title != best[0]), None))
    ):
        note(f"{name}: only the sheet {best[0]!r} is read. For another, write {name}#{other}")
    return best and best[1]


def _fit(grid: pl.DataFrame, layout: Layout) -> tuple[int, int, bool]:
    """More is better: the columns asked for; not being a cover; and having users if it is to be a log."""
    rows = short_cells(grid.head(SAMPLE_ROWS))
    at = header_row(rows, layout.headings, is_log=layout.is_log)
    header = rows[at] if at is not None and at + 1 < len(rows) else []
    asked = {*map(plain, header)} & {*map(plain, layout.headings)}
    has_users = any(is_usual(heading, "user") and not plain(heading).endswith("s") for heading in header)
    size = _COVER_ROWS + 1 if header else min(len(rows), _COVER_ROWS + 1)
    return len(asked), size, has_users == layout.is_log


def _grid(cells: pl.DataFrame) -> pl.DataFrame:
    used = [column.fill_null("") for column in cells if column.null_count() < len(column)]
    if not used:
        return pl.DataFrame()
    rows = pl.DataFrame(used).select(fields=pl.concat_list(pl.all())).with_row_index("line", 1)
    return without_blank_rows(rows)


def _with_rounding_shown(cells: pl.DataFrame, book: Any, title: str) -> pl.DataFrame:
    """Excel keeps 15 digits of a number. Longer ones go to scientific notation, which is refused as an id."""
    are_long = cells.select(pl.all().str.contains(r"^-?[0-9]{16,}$"))
    if not any(column.any() for column in are_long):
        return cells
    as_booleans = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="boolean").to_polars()
    columns = []
    for text, is_long, truth in zip(cells, are_long, as_booleans, strict=True):
        rounded = (is_long & truth.is_not_null()).arg_true()  # text has no truth value
        shown = pl.Series([f"{int(cell):.14E}" for cell in text.gather(rounded)], dtype=pl.String)
        columns.append(text.scatter(rounded, shown))
    return pl.DataFrame(columns)


def _check_extent(archive: zipfile.ZipFile, title: str, name: str) -> None:
    """Refuse a sheet that is nearly empty but for a far-off cell. Its stated dimension is often wrong."""
    filled, right, bottom, rest = 0, "A1", "A1", b""
    with archive.open(_sheet_member(archive, title)) as xml:
        while piece := xml.read(4 * files.BLOCK_BYTES):
            whole, bracket, rest = (rest + piece).rpartition(b">")
            tags = (
                pl.Series([(whole + bracket).decode(errors="replace")]).str.extract_all(_FILLED_CELL).item()
            )
            cells = tags.str.extract(r'\br="(\w+)"')
            if len(cells):
                filled += len(cells)
                letters = cells.str.strip_chars_end("0123456789").str.pad_start(3)
                right = max(right, cells[letters.arg_max()], key=lambda cell: _position(cell)[1])
                bottom = max(bottom, cells[-1], key=_position)  # rows are stored in order
    height, width = _position(bottom)[0], _position(right)[1]
    if height * width > max(MAX_SPARSE_CELLS, MAX_CELLS_PER_FILLED * filled):
        far = " and ".join(dict.fromkeys((bottom, right)))
        raise DataError(
            f"{name}: the sheet {title!r} reaches to {far}, but only {filled:,} cells are filled.\n"
            f"Delete the stray cell, or read another sheet by its name: {name}#sheet"
        )


def _position(cell: str) -> tuple[int, int]:
    """`B7` is row 7, column 2."""
    letters = cell.rstrip("0123456789")
    column = sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))
    return int(cell[len(letters) :]), column


def _sheet_member(archive: zipfile.ZipFile, title: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    attributes = {sheet.get("name"): sheet.attrib for sheet in sheets}[title]
    link = {key.rpartition("}")[2]: value for key, value in attributes.items()}["id"]
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    return "xl/" + re.sub("^/?xl/", "", {each.get("Id"): each.attrib for each in links}[link]["Target"])
