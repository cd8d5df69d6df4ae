"""Input that once took gigabytes is read or refused under a cap on memory and time."""

import gzip
import json
import subprocess
import sys

import pytest
import xlsxwriter

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads the memory in use from /proc")

SCRIPT = """
import os, re, resource, sys, threading, time

def watch():
    while int(re.search(r"VmRSS:\\s*(\\d+)", open("/proc/self/status").read())[1]) < 600_000:
        time.sleep(0.01)
    os._exit(9)

resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
threading.Thread(target=watch, daemon=True).start()

import polars as pl
from topickin.data.where import matching_rows
from topickin.errors import TopickinError
from topickin.io import files
from topickin.io.sources import Layout, open_tables

for given in sys.argv[1:]:
    try:
        if given.startswith("nullif"):
            print(matching_rows(pl.DataFrame({"x": range(1000)}), given).sum(), "rows")
            continue
        tables = open_tables(files.rereadable(given), Layout(is_log=True))
        columns = lambda table: {str(at): at for at in range(len(table.headings))}
        print(sum(len(piece) for table in tables for piece in table.pieces(columns(table))), "rows")
    except TopickinError as error:
        print(str(error).partition("\\n")[0])
"""


def test_each_is_read_or_refused(saved, inputs, tmp_path):
    def json_lines(name, extras):
        return saved("".join(f'{{"user": 1, "item": 2, {extra}}}\n' for extra in extras), name)

    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        log = book.add_worksheet()
        log.write_row(0, 0, ["user_id", "item_id"])
        log.write_row(1, 0, ["u1", 101])
        notes = book.add_worksheet()
        notes.write("A1", "x")
        notes.write("XFD1048576", "x")
    cases = {
        json_lines("inner", (f'"extra": {json.dumps({row: 1})}' for row in range(5000))): "5000 rows",
        json_lines("outer", (f'"key{row}": 1' for row in range(5000))): "5000 rows",
        json_lines("deep", ['"extra": ' + '{"a":' * 900 + "1" + "}" * 900]): "1 rows",
        json_lines("deeper", ['"extra": ' + "[" * 10**6 + "]" * 10**6]): "line 1: the JSON is nested",
        inputs / "stray-cell.xlsx": "XFD1048576",
        tmp_path / "book.xlsx": "1 rows",
        "nullif(" * 8 + "x" + ", 0)" * 8 + " > 0": "999 rows",
        "nullif(" * 24 + "x" + ", 0)" * 24 + " > 0": "nested too deeply",
        "-": "line 1: the row is longer than 64 MB",
    }
    one_line_of_4_gb = gzip.compress(b"a" * 2**22) * 2**10
    command = [sys.executable, "-c", SCRIPT, *map(str, cases)]
    ended = subprocess.run(command, input=one_line_of_4_gb, capture_output=True, check=True)
    for expected, line in zip(cases.values(), ended.stdout.decode().splitlines(), strict=True):
        assert expected in line
