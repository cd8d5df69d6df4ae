"""Choose how results are printed: for a script, or for a person."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from topickin.cli.guard import tell
from topickin.cli.output import PipePrinter
from topickin.model import Answers

if TYPE_CHECKING:
    from topickin.cli.terminal import TerminalPrinter
    from topickin.queries.answer import Answer


def printer(as_json: bool) -> "PipePrinter | TerminalPrinter":
    if as_json or not sys.stdout.isatty():
        return PipePrinter(as_json)
    from topickin.cli.terminal import TerminalPrinter  # Rich is slow to load

    return TerminalPrinter()


def show_all(show: Callable[["Answer"], None], pieces: Answers, why_empty: str | None = None) -> None:
    """Print each piece of an answer. If it has no row, say why."""
    rows = 0
    for piece in pieces:
        show(piece)
        rows += len(piece)
    if why_empty and not rows:
        tell(f"No results: {why_empty}.")
