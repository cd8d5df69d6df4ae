"""Results laid out for a person. Cells are `Text`, so users' words are never read as markup."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from topickin.cli.guard import printable
from topickin.cli.output import plain_text
from topickin.queries.answer import Answer

Record = dict[str, Any]

_ROWS_AT_ONCE = 500  # Rich measures a whole table before it shows any of it
_SAID_ONCE = ("query", "group", "id")
_MIXTURE_COLUMN_WIDTH, _ID_WIDTH = 10, 12
_LEAST_SHARE, _MOST_SHARES = 0.01, 8


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, but a reader that has seen enough is no failure."""
        raise BrokenPipeError


class TerminalPrinter:
    """The methods of `PipePrinter`."""

    def __init__(self) -> None:
        self.console = _Console(markup=False, emoji=False, highlight=False)

    def table(self, table: Answer) -> None:
        self._records(table.records())

    def single_list(self, table: Answer) -> None:
        """A list for one query, which the user has just typed."""
        self._records(_without(table.records(), "query"))

    def mixtures(self, table: Answer) -> None:
        """A column for each topic if they fit, else the main topics of each document."""
        if (
            "rank" in table.columns
            or _ID_WIDTH + _MIXTURE_COLUMN_WIDTH * (len(table.columns) - 1) <= self.console.width
        ):
            self.table(table)
        else:
            self._records([{"id": one, "main topics": _main_topics(shares)} for one, *shares in table.rows()])

    def word(self, table: Answer) -> None:
        about = ("word", "topic", "topic_name", "share")
        for (word, topic, name, share), items in groupby(table.records(), itemgetter(*about)):
            self._title(f"{word} → topic {topic}: {name}", f"{share:.0%} of its uses")
            self._records(_without(items, *about), indent=2)

    def topics(self, table: Answer, summary: Iterator[Answer]) -> None:
        lists = {topic: list(rows) for topic, rows in groupby(table.records(), itemgetter("topic"))}
        for about in next(summary).records():
            self._title(f"Topic {about['topic']}: {about['name']}", _described(about))
            grid = _labelled_lines()
            for kind, rows in groupby(lists.get(about["topic"], ()), lambda row: row.get("kind", "item")):
                grid.add_row(_cell(kind), Text(", ").join(map(_entry, rows)))
            self.console.print(Padding.indent(grid, 2), "")

    def facts(self, facts: Record) -> None:
        grid = _labelled_lines()
        for name, value in facts.items():
            is_size = type(value) is int and name != "seed"
            grid.add_row(_cell(name), Text(f"{value:,}" if is_size else printable(plain_text(value))))
        self.console.print(grid)

    def scores(self, columns: dict[str, list[Any]]) -> None:
        self._records([dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)])

    def _fits(self, records: list[Record]) -> bool:
        wide = self.console.options.update_width(self.console.width + 1)
        return self.console.measure(_grid(records), options=wide).maximum <= self.console.width

    def _title(self, title: str, remark: str) -> None:
        self.console.print(Text.assemble((printable(title), "bold cyan"), "  ", (printable(remark), "dim")))

    def _records(self, records: list[Record], indent: int = 0) -> None:
        if records and "because" in records[0] and not self._fits(records[:_ROWS_AT_ONCE]):
            records = _without(records, "package")  # it would be cut in mid-word
        for first in range(0, len(records), _ROWS_AT_ONCE):
            self.console.print(Padding.indent(_grid(records[first : first + _ROWS_AT_ONCE]), indent), "")


def _grid(records: list[Record]) -> Grid:
    """Columns with nothing in them are left out, and a value that only repeats is said once."""
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    headings = [name for name in records[0] if any(record[name] not in ("", None) for record in records)]
    for name in headings:
        is_number = any(isinstance(record[name], int | float) for record in records)
        grid.add_column(
            Text(name), justify="right" if is_number else "left", overflow="fold", no_wrap=is_number
        )
    for before, record in zip([{}, *records], records, strict=False):
        repeats = [name for name in _SAID_ONCE if before.get(name) == record.get(name)]
        grid.add_row(*(_cell(None if name in repeats else record[name]) for name in headings))
    return grid


def _labelled_lines() -> Grid:
    grid = Grid.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    return grid


def _cell(value: Any) -> Text:
    if isinstance(value, float):
        return Text(f"{value:,.1f}" if abs(value) >= 10 else f"{value:.4f}")
    return Text(printable(plain_text(value)))


def _entry(row: Record) -> Text:
    """A word, or an item's name and then its id."""
    if not row["name"]:
        return _cell(row["word"])
    return Text.assemble(_cell(row["name"]), (f" ({printable(row['word'])})", "dim"))


def _described(topic: Record) -> str:
    parts = [f"share {topic['share']:.1%}", f"theme {topic['theme']}"]
    if "stability" in topic:
        parts.append(f"stability {topic['stability']:.2f}")
    if "peak" in topic:
        parts.append(f"peak {topic['peak']} ({topic['start']} to {topic['end']})")
    return ", ".join(parts)


def _main_topics(shares: Sequence[float]) -> str:
    largest = sorted(enumerate(shares, 1), key=itemgetter(1), reverse=True)[:_MOST_SHARES]
    least = min(_LEAST_SHARE, largest[0][1])
    return ", ".join(f"#{topic} {share:.0%}" for topic, share in largest if share >= least)


def _without(records: Iterable[Record], *names: str) -> list[Record]:
    return [{name: value for name, value in record.items() if name not in names} for record in records]
