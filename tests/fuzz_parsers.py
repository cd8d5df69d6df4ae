"""Fuzz the parsers of delimited text, dates and conditions. This is not part of the test suite.

    python tests/fuzz_parsers.py delimited --seconds 600

Any input must give a result or one of topickin's own errors, and what a real writer wrote must read back.
"""

import argparse
import csv
import io
import itertools
import logging
import random
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from topickin.data.time_format import format_time
from topickin.data.times import parse_times
from topickin.data.where import matching_rows
from topickin.errors import TopickinError
from topickin.io import files
from topickin.io.arrays import as_lists
from topickin.io.cells import typed
from topickin.io.sources import Layout, open_tables

TEXT = [
    *'""\t\t,,; |\n\n\n\r\\\x01\x02\x03[]{}\':^x*枪\ufeff\u3000',
    '\\"',
    '""',
    "::",
    "\\N",
    "1",
    "7.0",
    "1e+10",
    "user_id",
]
DATES = [
    *"-/.:: TZ+年月日时点分１",
    *[
        "2015",
        "01",
        "31",
        "1",
        "0",
        "24",
        "60",
        "9999",
        "0000",
        "20150131",
        "1422662400",
        "1e308",
        "nan",
        "jan",
        "sept",
        "pm",
        "下午",
        "utc",
        "08:00",
        "99999999999999",
    ],
]
PATTERNS = [
    *"-/ :%",
    *[
        "%Y",
        "%y",
        "%m",
        "%d",
        "%H",
        "%I",
        "%M",
        "%S",
        "%p",
        "%z",
        "%Z",
        "%s",
        "%f",
        ".%f",
        "%j",
        "%b",
        "%U",
        "%a",
        "%+",
        "%#z",
        "%:z",
        "%c",
        "%C",
    ],
]
FORMS = [
    *("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%dT%H:%M:%S.000Z", "%Y/%m/%d %I:%M:%S %p"),
    *("%d %b %Y %H:%M:%S", "%B %d, %Y %H:%M:%S", "%Y%m%dT%H%M%SZ", "%Y年%m月%d日%H时%M分%S秒"),
]
OPERANDS = [
    *[
        "n",
        "s",
        "d",
        "b",
        "user",
        "null",
        "true",
        "0",
        "1",
        "-1",
        "1.5",
        "1e400",
        "9223372036854775807",
        "*",
        "''",
        "'a'",
        "'%'",
        "'('",
        "'2015'",
        "'2015/1/31'",
        "'2015-13-01'",
    ],
    "date '2015-01-31'",
]
CONDITIONS = [
    *(
        f"X {operator} X"
        for operator in [
            "=",
            "<",
            ">=",
            "<>",
            "<=>",
            "+",
            "-",
            "*",
            "/",
            "%",
            "||",
            "and",
            "or",
            "xor",
            "like",
            "ilike",
            "~",
            "regexp",
        ]
    ),
    *(
        f"{name}(X)"
        for name in ["abs", "avg", "ceil", "date", "length", "ln", "lower", "max", "median", "round", "trim"]
    ),
    *(
        f"{name}(X, X)"
        for name in [
            "coalesce",
            "greatest",
            "left",
            "right",
            "nullif",
            "round",
            "strpos",
            "substr",
            "starts_with",
        ]
    ),
    *(
        "(X)",
        "not X",
        "-X",
        "X is null",
        "X between X and X",
        "X in (X, X)",
        "X[X]",
        "X::int",
        "cast(X as date)",
    ),
    *(
        "case X when X then X else X end",
        "substr(X, X, X)",
        "extract(year from X)",
        "regexp_like(X, X)",
        "X X",
    ),
]
TABLE = pl.DataFrame(
    {
        "n": [1, None, 20150131],
        "s": ["a", "", None],
        "d": ["2015/1/31", "x", "2015/2/1"],
        "b": [True, False, None],
    }
).with_columns(user=pl.col("s"))


def soup(draw, pieces, most):
    return "".join(draw.choices(pieces, k=draw.randint(0, most)))


def rows_of(path, layout):
    tables = open_tables(path, layout)
    pieces = (p for t in tables for p in t.pieces({str(at): at for at in range(len(t.headings))}))
    return [row for piece in pieces for row in piece.drop("line").rows()]


def delimited(draw, path):
    files.BLOCK_BYTES = draw.choice([9, 2**20])
    path.write_bytes((text := soup(draw, TEXT, 30)).encode())
    yield text
    with suppress(TopickinError):
        rows = rows_of(path, Layout(is_log=draw.random() < 0.5, literal=draw.random() < 0.2))
        cells = pl.Series([cell for row in rows for cell in row], dtype=pl.String)
        typed(cells), as_lists(cells, "|")

    rows = [(f"u{row}", *(soup(draw, 'a"",\n\\枪', 5).strip() for _ in "ab")) for row in range(3)]
    csv.writer(written := io.StringIO(), quoting=draw.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])).writerows(
        rows
    )
    path.write_bytes(written.getvalue().encode())
    yield written.getvalue()
    assert rows_of(path, Layout(",", header=False)) == rows


def dates(draw, path):
    values = [soup(draw, DATES, draw.choice([2, 9])) for _ in range(draw.randint(1, 2))]
    pattern = soup(draw, PATTERNS, 5) if draw.random() < 0.2 else None
    scale = draw.choice([None, None, "year", "seconds", "date", "number"])
    yield values, scale, pattern
    with suppress(TopickinError):
        times, time_format = parse_times(pl.Series(values), str, scale, pattern)
        assert np.isfinite(times).all() and all(format_time(time, time_format) for time in times)

    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=draw.randint(-6 * 10**9, 4 * 10**9))
    values = [moment.strftime(form) for form in draw.choices(FORMS, k=2)]
    yield values
    assert parse_times(pl.Series(values), str)[0].tolist() == [moment.timestamp()] * 2


def where(draw, path):
    def grown(depth):
        if draw.random() * depth < 0.3:
            return draw.choice(OPERANDS)
        first, *others = draw.choice(CONDITIONS).split("X")
        return first + "".join(grown(depth - 1) + other for other in others)

    condition = grown(draw.randint(1, 5)) + draw.choice(["", " > 1", " = 'a'", " is null"])
    if draw.random() < 0.2:
        cut = draw.randrange(len(condition))
        condition = condition[:cut] + soup(draw, TEXT, 2) + condition[cut + 1 :]
    yield condition
    with suppress(TopickinError):
        assert matching_rows(TABLE, condition).shape == (len(TABLE),)


def main():
    targets = {target.__name__: target for target in (delimited, dates, where)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=targets)
    parser.add_argument("--seconds", type=float, default=600, help="how long to run")
    parser.add_argument("--seed", type=int, default=0, help="of the first case")
    arguments = parser.parse_args()
    logging.disable()
    failures, end = 0, time.monotonic() + arguments.seconds
    with TemporaryDirectory() as folder:
        for seed in itertools.count(arguments.seed):
            began, tried = time.process_time(), []
            if time.monotonic() > end:
                break
            try:
                tried.extend(targets[arguments.target](random.Random(seed), Path(folder, "data")))
                assert time.process_time() - began < 2, "too slow"
            except (Exception, pl.exceptions.PanicException) as error:
                failures += 1
                print(f"seed {seed}: {error!r:.150} on {tried[-1]!r:.300}", flush=True)  # noqa: T201
    print(f"{failures} of {seed - arguments.seed} cases failed, in {time.process_time():.0f} s of CPU")  # noqa: T201
    raise SystemExit(failures > 0)


if __name__ == "__main__":
    main()
