"""Find the table in an Excel workbook."""

from collections.abc import Callable

import polars as pl

from topickin.errors import UsageError
from topickin.io.tables import unreadable
from topickin.notes import note

Sheet = pl.DataFrame
"""The `line` and the list of `fields` of each row that is not blank."""


def read_sheet(workbook: bytes, name: str, wanted: str | None, fit: Callable[[Sheet], int]) -> Sheet | None:
    """The sheet called `wanted`, or else the first visible one that fits best. None if all are empty."""
    import fastexcel

    sheets: dict[str, Sheet] = {}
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


def _rows(cells: pl.DataFrame) -> Sheet:
    used = [column.fill_null("") for column in cells if column.null_count() < len(column)]
    if not used:
        return pl.DataFrame()
    rows = pl.DataFrame(used).select(fields=pl.concat_list(pl.all())).with_row_index("line", 1)
    return rows.filter(pl.col("fields").list.join("").str.contains(r"\S"))
