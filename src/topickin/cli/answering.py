"""Answer for many ids, from arguments or standard input. An unknown one is named and stops nothing."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from topickin.cli.guard import tell
from topickin.data.corpus import Corpus
from topickin.data.id_lists import first_field, unquoted
from topickin.data.id_map import IdMap
from topickin.errors import DataError, UnknownIdError, UsageError
from topickin.limits import MAX_LINE_BYTES
from topickin.notes import counted
from topickin.queries.answer import Answer, Lookup
from topickin.queries.view import View

Query = Callable[[Sequence[str] | None], Iterator[Answer]]
Show = Callable[[Answer], None]

_READ_BYTES = 2**16


def answer_ids(
    query: Query,
    show: Show,
    ids: list[str] | None,
    every: bool,
    view: View,
    noun: str,
    why_empty: str = "",
) -> None:
    """Answer for `ids`, for `every` one, or else for standard input. Exit with 1 if any is unknown."""
    if ids and every:
        raise UsageError("Give ids or --all, not both.")
    known = view.user_ids if noun == "user" else view.corpus.item_ids

    def answer(some: list[str] | None, positions: np.ndarray) -> None:
        unanswered = np.zeros(len(known), bool)
        unanswered[positions] = True
        for table in query(some):
            show(table)
            asked = next(iter(table.columns.values()))
            assert isinstance(asked, Lookup)
            unanswered[asked.positions] = False
        if len(empty := positions[unanswered[positions]]):
            which = "" if len(empty) == 1 else f"{counted(len(empty), noun)}, such as "
            tell(f"No results for {which}{known[empty[0]]!r}: {why_empty}.")

    if every:
        answer(None, np.arange(len(known)))
        return
    if not ids:
        answer([], np.zeros(0, int))  # a wrong option is refused before anything is awaited
        if sys.stdin.isatty():
            tell(f"Type {noun} ids, one a line. Ctrl-D ends.")
    all_known = True
    for batch in [ids] if ids else (unquoted(lines, known) for lines in _arriving_lines(sys.stdin.buffer)):
        positions = known.positions(batch)
        for at in np.flatnonzero(positions < 0):
            hint = _advice(view.corpus, batch[at], noun) if all_known else ""
            tell(f"The model has no {noun} {batch[at][:200]!r}.{hint}")
            all_known = False
        found = positions[positions >= 0]
        answer([batch[at] for at in np.flatnonzero(positions >= 0)], found)
    if not all_known:
        raise SystemExit(UnknownIdError.exit_status)


def answer_everybody(query: Query, show: Show, ids: list[str] | None) -> None:
    """Answer for `ids`, or else for standard input, where the query has a list for unknown ones too."""
    for batch in (
        [ids]
        if ids
        else chain([[]], (unquoted(lines, IdMap()) for lines in _arriving_lines(sys.stdin.buffer)))
    ):
        for table in query(batch):
            show(table)


def answer_words(query: Callable[[str], Answer], show: Show, words: Iterable[str]) -> None:
    """Answer for each word. Exit with 1 if any is unknown."""
    all_known = True
    for word in words:
        try:
            show(query(word))
        except UnknownIdError as error:
            tell(str(error))
            all_known = False
    if not all_known:
        raise SystemExit(UnknownIdError.exit_status)


def _arriving_lines(stream: Any) -> Iterator[list[str]]:
    """The lines that have come so far: one at a time from a person or a program, thousands from a file."""
    waiting, more = bytearray(), True
    while more:
        arrived = stream.read1(_READ_BYTES)
        more = bool(arrived)
        waiting += arrived
        if len(waiting) > MAX_LINE_BYTES:
            raise DataError(
                f"standard input: a line is longer than {MAX_LINE_BYTES >> 20} MB. Give one id a line."
            )
        if more and b"\n" not in arrived:
            continue
        end = waiting.rfind(b"\n") + 1 if more else len(waiting)
        lines = [line.decode("utf-8-sig", "replace").strip() for line in waiting[:end].splitlines()]
        del waiting[:end]
        if any(lines):
            yield list(filter(None, lines))


def _advice(corpus: Corpus, unknown: str, noun: str) -> str:
    """What the user may have meant by an id that the model lacks."""
    items = corpus.item_ids
    if noun == "user":
        return " It is an item: see similar, word or recommend --history." if items.find(unknown) >= 0 else ""
    for meaning, labels in (("name", corpus.items.names), ("package", corpus.items.packages)):
        if unknown and labels is not None and (at := labels.find(unknown)) >= 0:
            return f" That is the {meaning} of the item {items[at]!r}."
    first = first_field(unknown)
    return " Give each id as an argument or a line of its own." if items.find(first) >= 0 else ""
