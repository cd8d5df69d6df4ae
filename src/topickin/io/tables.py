"""A table from any source, as pieces of text columns, and the choice of its columns."""

import bisect
import difflib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import polars as pl

from topickin.errors import DataError, UsageError
from topickin.io.cells import as_text
from topickin.io.headings import Column, is_usual, plain

PIECE_ROWS = 200_000


@dataclass(frozen=True)
class Table:
    """One file or frame. Its rows can be read once."""

    name: str
    headings: tuple[str, ...]
    """Empty strings where the table has no header."""
    rows: Iterable[pl.DataFrame] | pl.LazyFrame
    """The columns "0", "1", ... and, unless this is a lazy frame, each row's `line`."""
    unit: str = "line"

    def pieces(self, columns: dict[str, int]) -> Iterator[pl.DataFrame]:
        """Each row's `line` and the chosen columns, under new names, as trimmed text."""
        if not isinstance(self.rows, pl.LazyFrame):
            yield from (_as_text(piece, columns) for piece in self.rows)
            return
        chosen = self.rows.select(
            *{str(at) for at in columns.values() if at < len(self.headings)}
        ).with_row_index("line", 1)
        try:
            for piece in chosen.collect_batches(chunk_size=PIECE_ROWS):
                yield self._without_nul(_as_text(piece, columns))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise unreadable(self.name, "a table", error) from None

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
        if any(self.headings):
            close = difflib.get_close_matches(str(column), self.headings, 1)
            advice = f"Did you mean {close[0]!r}? " if close else ""
            advice += f"Its columns: {', '.join(heading[:40] for heading in self.headings[:50])}."
        else:
            advice = f"No header was found, so give a number from 1 to {len(self.headings)}."
        raise UsageError(f"{self.name} has no column {column!r} for `{option.strip('-`')}`.\n{advice}")

    def usual(self, meaning: str, taken: Collection[int] = ()) -> int | None:
        """The first free column with a usual heading for this meaning."""
        found = (at for at, heading in enumerate(self.headings) if is_usual(heading, meaning))
        return next((at for at in found if at not in taken), None)

    def free(self, taken: Collection[int]) -> list[int]:
        """The columns not taken; last of all an unnamed first one, which is a saved frame's index."""
        free = [at for at in range(len(self.headings)) if at not in taken]
        return sorted(free, key=lambda at: at == 0 and self.has_index)

    @property
    def has_index(self) -> bool:
        return any(self.headings) and self.headings[0] in ("", "Unnamed: 0")

    def _without_nul(self, piece: pl.DataFrame) -> pl.DataFrame:
        lines = piece.filter(pl.any_horizontal(pl.col(pl.String).str.contains("\0", literal=True)))["line"]
        if len(lines):
            raise DataError(f"{self.place(lines[0])}: a cell holds a NUL character. Remove it.")
        return piece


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


def _as_text(piece: pl.DataFrame, columns: dict[str, int]) -> pl.DataFrame:
    blank = pl.repeat("", len(piece), eager=True)  # for a column that these rows leave out
    return pl.DataFrame(
        {"line": piece["line"]}
        | {name: as_text(piece.get_column(str(at), default=blank)) for name, at in columns.items()}
    )
