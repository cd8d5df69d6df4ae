"""Workbooks with several sheets, a spreadsheet's dates, and the columns in Hive's folder names."""

from datetime import date

import polars as pl
import pytest
import xlsxwriter
from reading_helpers import documents_of, read

from topickin.data.time_format import format_time
from topickin.errors import DataError, UsageError

LOG = [["user_id", "item_id"], ["u1", 101], ["u1", 102], ["u2", 101]]
APPS = [["item_id", "name", "users"], [101, "Tank", 2], [102, "Doll", 1]]
DOCUMENTS = {"u1": ["101", "102"], "u2": ["101"]}


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        with xlsxwriter.Workbook(tmp_path / "store.xlsx", {"default_date_format": "d/m/yy"}) as book:
            for title, rows in sheets.items():
                sheet = book.add_worksheet(title)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return tmp_path / "store.xlsx"

    return write


def times_of(corpus):
    return [format_time(time, corpus.time_format) for time in corpus.times]


@pytest.mark.parametrize("cover", [[], [["Installs, May"]], [["Report"], ["Author", "Li"], ["Rows", 3]]])
def test_a_cover_sheet_is_passed_over(workbook, cover):
    assert documents_of(read(workbook(cover=cover, rows=LOG))) == DOCUMENTS


@pytest.mark.parametrize("sheets", [{"log": LOG, "apps": APPS}, {"apps": APPS, "log": LOG}])
def test_one_workbook_may_hold_the_log_and_the_items(workbook, sheets, caplog):
    corpus = read(path := workbook(**sheets), items=path)
    assert (documents_of(corpus), list(corpus.items.names)) == (DOCUMENTS, ["Tank", "Doll"])
    assert "only the sheet 'log' is read" in caplog.text


def test_a_sheet_can_be_named(workbook):
    path = workbook(may=LOG, june=[LOG[0], ["u9", 7]])
    assert documents_of(read(path)) == DOCUMENTS
    assert documents_of(read(f"{path}#june")) == {"u9": ["7"]}
    with pytest.raises(UsageError, match=r"no such sheet.*may, june"):
        read(f"{path}#july")


@pytest.mark.parametrize(
    ("cells", "times"),
    [
        ([date(2024, 1, 5), date(2024, 2, 1)], ["2024-01-05", "2024-02-01"]),
        ([45296, 45323], ["2024-01-05", "2024-02-01"]),
        ([45296.25, 45323], ["2024-01-05 06:00:00", "2024-02-01 00:00:00"]),
        ([12, 45323], ["12", "45323"]),
    ],
)
def test_a_spreadsheets_dates(workbook, cells, times):
    path = workbook(log=[["user_id", "item_id", "day"], *(["u1", 101, cell] for cell in cells)])
    assert times_of(read(path, time="day")) == times


@pytest.mark.parametrize("form", ["hive", "parquet"])
def test_a_partitions_value_is_a_column(saved, tmp_path, form):
    for day, user in (("2026-01-01", "u1"), ("2026-01-02 08%3A30%3A00", "u2")):
        path = saved(f"{user}\x01101\n{user}\x01102\n", f"log/device=ios/dt={day}/000000_0")
        if form == "parquet":
            pl.DataFrame({"a": [user, user], "b": [101, 102]}).write_parquet(path)
    corpus = read(tmp_path / "log", time="dt")
    assert documents_of(corpus) == {"u1": ["101", "102"], "u2": ["101", "102"]}
    assert times_of(corpus) == 2 * ["2026-01-01 00:00:00"] + 2 * ["2026-01-02 08:30:00"]
    assert times_of(read(tmp_path / "log/device=ios/dt=2026-01-01", time="dt")) == 2 * ["2026-01-01"]


def test_a_partition_without_a_value_is_named(saved):
    with pytest.raises(DataError, match="line 1: the time is missing"):
        read(saved("u1\t101\n", "dt=__HIVE_DEFAULT_PARTITION__/000000_0"), time="dt")


def test_long_ids_are_whole_in_text_cells_and_rounded_in_number_cells(workbook):
    long = "123456789012345678"
    assert list(read(workbook(log=[LOG[0], [long, 1], [123456789012345, 1]])).documents) == [long, long[:15]]
    with pytest.raises(DataError, match=r"row 3: .*rounded"):
        read(workbook(log=[LOG[0], [long, 1], [1234567890123450, 1]]))
