"""A table from any source, as pieces of text columns, and the choice of its columns."""

import bisect
import difflib
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from topickin.errors import DataError, UsageError
from topickin.io.cells import as_text, checked_ids
from topickin.io.headings import Column, is_usual, plain

PIECE_ROWS = 200_000
SAMPLE_ROWS = 100

Rows = Callable[[Collection[int], int | None], Iterable[pl.DataFrame]]
"""Reads pieces that have each row's `line` and, as "0", "1", ..., at least these columns, of any type.

A column that a piece lacks is empty. With a number of rows as the second argument, only so many are needed,
and the table can still be read from its start.
"""


@dataclass(frozen=True)
class Table:
    """One file or frame. Its rows can be read once."""

    name: str
    headings: tuple[str, ...]
    """Empty strings where the table has no header."""
    rows: Rows
    unit: str = "line"
    """What messages call a row."""
    partitions: tuple[int, ...] = ()
    """The positions of the columns whose values are in the names of folders. They come last."""
    stored_index: int | None = None
    """The position of a pandas index, if the source says which column that is."""
    is_literal: bool = False
    """Whether cells keep their spaces, and ids their spelling."""
    by_name: bool = False
    """Whether each file lists its own columns, so that the parts of a folder may differ in them."""

    def pieces(self, columns: dict[str, int], ids: Collection[str] = ()) -> Iterator[pl.DataFrame]:
        """Each row's `line` and the chosen columns, under new names, as trimmed text.

        The columns named in `ids` follow the rule for ids: `17850.0` is `17850`, and lost digits are refused.
        """
        for piece in self.rows(set(columns.values()), None):
            yield self._as_text(piece, columns, () if self.is_literal else ids)

    @cached_property
    def sample(self) -> pl.DataFrame:
        """The first rows, as the text columns "0", "1", ..."""
        columns = {str(at): at for at in range(len(self.headings))}
        empty = pl.DataFrame(schema={"line": pl.UInt32})
        piece = next(iter(self.rows(columns.values(), SAMPLE_ROWS)), empty).head(SAMPLE_ROWS)
        return self._as_text(piece, columns, ()).drop("line")

    def without_rows(self) -> "Table":
        """A copy that holds no open file, and so can be sent to another process."""
        return replace(self, rows=_no_rows)

    @property
    def has_header(self) -> bool:
        """Whether the files name their columns. Hive's `_col0` and Spark's `_c0` are no names."""
        own = self.headings[: len(self.headings) - len(self.partitions)]
        return not all(re.fullmatch(r"(_c(ol)?\d+)?", heading) for heading in own)

    @property
    def index(self) -> int | None:
        """The position of a saved frame's index. In CSV it is an unnamed first column."""
        is_unnamed = self.has_header and self.headings[0] in ("", "Unnamed: 0")
        return 0 if is_unnamed else self.stored_index

    def place(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"

    def position(self, column: Column) -> int | None:
        """Where the column with this heading or number is. A heading's case and prefix do not matter."""
        name = str(column)
        if isinstance(column, str) and name and name in self.headings:
            return self.headings.index(name)
        number = name.removeprefix("column_")  # what a column without a heading is called
        if number.isdecimal():
            return int(number) - 1 if 1 <= float(number) <= len(self.headings) else None
        alike = (at for at, heading in enumerate(self.headings) if heading and plain(heading) == plain(name))
        return next(alike, None)

    def find(self, column: Column, option: str) -> int:
        """Like `position`, with an error that names the parameter `option`."""
        at = self.position(column)
        if at is not None:
            return at
        if self.has_header:
            close = difflib.get_close_matches(str(column), self.headings, 1)
            advice = f"Did you mean {close[0]!r}? " if close else ""
            advice += f"Its columns: {', '.join(heading[:40] for heading in self.headings[:50])}."
        else:
            advice = f"No header was found, so give a number from 1 to {len(self.headings)}."
            advice += "".join(
                f" The partition {self.headings[at]} is a column too." for at in self.partitions
            )
        raise UsageError(f"{self.name} has no column {column!r} for `{option}`.\n{advice}")

    def usual(self, meaning: str, taken: Collection[int] = ()) -> int | None:
        """The first free column with a usual heading for this meaning.

        A partition `item_id=101` holds ids, but `device=ios` does not.
        """
        for at, heading in enumerate(self.headings):
            is_doubtful = at in self.partitions and meaning in ("user", "item", "id")
            if (
                at not in taken
                and is_usual(heading, meaning)
                and not (is_doubtful and plain(heading)[-2:] != "id")
            ):
                return at
        return None

    def free(self, taken: Collection[int]) -> list[int]:
        """The files' own columns that are not taken, with a saved frame's index last."""
        free = [at for at in range(len(self.headings)) if at not in taken and at not in self.partitions]
        return sorted(free, key=lambda at: at == self.index)

    def _as_text(self, piece: pl.DataFrame, columns: dict[str, int], ids: Collection[str]) -> pl.DataFrame:
        lines, cells = piece["line"], {}
        blank = pl.repeat("", len(piece), eager=True)
        for name, at in columns.items():
            text = as_text(piece.get_column(str(at), default=blank), trim=not self.is_literal)
            if self.unit != "line":  # text files have been checked as they were decoded
                for line in lines.filter(text.str.contains("\0", literal=True)).head(1):
                    raise DataError(f"{self.place(line)}: a cell holds a NUL character. Remove it.")
            cells[name] = checked_ids(text, lambda row: self.place(lines[row])) if name in ids else text
        return pl.DataFrame({"line": lines} | cells)


def _no_rows(columns: Collection[int], limit: int | None) -> Iterable[pl.DataFrame]:
    return ()


class Places:
    """Maps the number of a row that was kept to its file and line, for messages. Runs of lines are ranges."""

    def __init__(self) -> None:
        self._starts = [0]
        self._runs: list[tuple[str, range | pl.Series]] = []

    @classmethod
    def joined(cls, parts: Iterable["Places"]) -> "Places":
        whole = cls()
        for part in parts:
            whole._starts += [len(whole) + start for start in part._starts[1:]]
            whole._runs += part._runs
        return whole

    def __len__(self) -> int:
        return self._starts[-1]

    def add(self, table: Table, lines: pl.Series) -> None:
        if len(lines):
            unbroken = range(lines[0], lines[-1] + 1)
            self._runs.append(
                (f"{table.name}, {table.unit}", unbroken if len(unbroken) == len(lines) else lines)
            )
            self._starts.append(len(self) + len(lines))

    def __call__(self, row: int) -> str:
        run = bisect.bisect_right(self._starts, row) - 1
        source, lines = self._runs[run]
        return f"{source} {lines[int(row) - self._starts[run]]}"


def unreadable(name: str, form: str, error: BaseException) -> DataError:
    cause = str(error).partition("\n")[0][:200]
    return DataError(f"{name}: cannot be read as {form}: {cause}\nExport it again, or save it as TSV.")
