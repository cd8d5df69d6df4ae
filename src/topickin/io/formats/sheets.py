"""Find the table in an Excel workbook."""

from collections.abc import Callable

import polars as pl

from topickin.errors import UsageError
from topickin.io import files
from topickin.io.grid import SAMPLE_ROWS, as_columns, read_header, short_cells, without_blank_rows
from topickin.io.headings import header_row, is_usual, plain
from topickin.io.layout import Layout
from topickin.io.outputs import PathLike
from topickin.io.tables import Table, unreadable
from topickin.notes import note

_COVER_ROWS = 10


def read_workbook(stream: files.Stream, path: PathLike, layout: Layout) -> Table | None:
    def fit(sheet: pl.DataFrame) -> int:
        """A cover is short and has no header. Of two tables, a log has users and an item table has none."""
        rows = short_cells(sheet.head(SAMPLE_ROWS))
        at = header_row(rows, layout.headings, is_log=layout.is_log)
        header = rows[at] if at is not None and at + 1 < len(rows) else []
        asked = {*map(plain, header)} & {*map(plain, layout.headings)}
        is_log = any(is_usual(heading, "user") and not plain(heading).endswith("s") for heading in header)
        size = _COVER_ROWS + 1 if header else min(len(rows), _COVER_ROWS + 1)
        return 1000 * len(asked) + size + (is_log if layout.is_log else -is_log)

    name = files.name_of(path)
    rows = _best_sheet(stream.read(), name, files.file_and_sheet(path)[1], fit)
    if rows is None:
        return None
    headings, first_line = read_header(rows.head(SAMPLE_ROWS), name, layout)
    return Table(
        name, headings, [as_columns(rows.filter(pl.col("line") >= first_line), len(headings))], "row"
    )


def _best_sheet(
    workbook: bytes, name: str, wanted: str | None, fit: Callable[[pl.DataFrame], int]
) -> pl.DataFrame | None:
    """The sheet called `wanted`, or else the first visible one that fits best. None if all are empty."""
    import fastexcel

    sheets: dict[str, pl.DataFrame] = {}
    try:
        book = fastexcel.read_excel(workbook)
        if wanted is not None and wanted not in book.sheet_names:
            raise UsageError(
                f"{name}: there is no such sheet. The workbook has: {', '.join(book.sheet_names)}."
            )
        for title in book.sheet_names if wanted is None else [wanted]:
            sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if (wanted or sheet.visible == "visible") and len(rows := _rows(sheet.to_polars())):
                sheets[title] = rows
    except fastexcel.FastExcelError as error:
        raise unreadable(name, "an Excel workbook", error) from None
    if not sheets:
        return None
    best = max(sheets, key=lambda title: fit(sheets[title]))
    if other := next((title for title in sheets if title != best), None):
        note(f"{name}: only the sheet {best!r} is read. For another, write {name}#{other}")
    return sheets[best]


def _rows(cells: pl.DataFrame) -> pl.DataFrame:
    used = [column.fill_null("") for column in cells if column.null_count() < len(column)]
    if not used:
        return pl.DataFrame()
    rows = pl.DataFrame(used).select(fields=pl.concat_list(pl.all())).with_row_index("line", 1)
    return without_blank_rows(rows)
