"""Choose how results are printed: for a script, or for a person."""

import sys
from typing import TYPE_CHECKING

from topickin.cli.output import PipePrinter

if TYPE_CHECKING:
    from topickin.cli.terminal import TerminalPrinter


def printer(as_json: bool) -> "PipePrinter | TerminalPrinter":
    if as_json or not sys.stdout.isatty():
        return PipePrinter(as_json)
    from topickin.cli.terminal import TerminalPrinter  # Rich is slow to load

    return TerminalPrinter()
