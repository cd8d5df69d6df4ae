"""The arguments and options that several commands share, each declared once."""

import sys
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from topickin.cli.output import PipePrinter
from topickin.errors import UsageError

if TYPE_CHECKING:
    from topickin.cli.terminal import TerminalPrinter

Command = Callable[..., None]

ModelFile = Annotated[str, Argument(metavar="MODEL", help="A model file.")]
Data = Annotated[
    str, Argument(metavar="DATA", help="A log or texts: a file, a folder of parts, or - for standard input.")
]
NewModelFile = Annotated[str, Option("-o", "--output", metavar="MODEL", help="Where to save the model.")]
Count = Annotated[int, Option("-n", metavar="N", help="The length of each list.")]
Json = Annotated[bool, Option("--json", help="Write JSON Lines.")]
Candidates = Annotated[
    str | None, Option("--where", metavar="EXPR", help='List only such items, as in "stars > 3".')
]
Threads = Annotated[
    int | None, Option("--threads", metavar="N", help="Default: all cores. The result never depends on it.")
]

# For each help panel, the options by their Python name: (type, placeholder or flags, help).
_PANELS: dict[str, dict[str, tuple[Any, str, str]]] = {
    "Training": {
        "alpha": (float, "X", "The prior on mixtures. Given, it stays fixed; left out, it is fitted."),
        "beta": (float, "X", "The prior on words, likewise."),
        "sweeps": (int, "N", "Run exactly N sweeps. Default: until converged."),
        "chains": (int, "N", "Chains to average over. Default: chosen from the size of the data."),
        "seed": (int, "N", "Default: 0."),
        "grid": (int, "N", "Blocks a side, for parallel sweeps. With the seed it decides the result."),
        "weighting": (
            Literal["none", "binary", "log", "tfidf"],
            "none|binary|log|tfidf",
            "How repeats or --weight values become token weights. Default: log with --weight, else none.",
        ),
        "blend": (bool, "--blend/--no-blend", "Fit direct evidence into the scores. Default: on."),
    },
    "Reading": {
        "format": (
            Literal["pairs", "tokens", "text", "ldac"],
            "pairs|tokens|text|ldac",
            "Default: pairs, or text with --text. tokens is doc<TAB>word<TAB>word...",
        ),
        "vocab": (str, "FILE", "The words of --format ldac, one a line."),
        "sep": (str, "TEXT", "The separator, where it cannot be told from the file."),
        "encoding": (str, "NAME", "Such as gbk or utf-16. Default: utf-8."),
        "header": (bool, "--header/--no-header", "Whether the first row holds headings."),
    },
    "Columns, by name or by number from 1": {
        "user": (str, "COLUMN", "A log's users."),
        "item": (str, "COLUMN", "A log's items."),
        "id": (str, "COLUMN", "The ids of a text or item table. Default: the first."),
        "name": (str, "COLUMN", "The items' names. Default: a usual heading, else the second."),
        "package": (str, "COLUMN", "The items' package names. Default: a usual heading."),
        "text": (list[str], "COLUMN", "Text to model. Repeat it for more kinds of word."),
        "tags": (list[str], "COLUMN", "Tags to model, each kept whole. May repeat."),
        "time": (str, "COLUMN", "Dates or years, for topics over time."),
        "weight": (str, "COLUMN", "Each row's weight. Rows of weight 0 are skipped."),
    },
    "The item table": {
        "items": (str, "TABLE", "Names and other columns of the items."),
        "items_sep": (str, "TEXT", "Its separator."),
        "items_encoding": (str, "NAME", "Its encoding."),
        "items_header": (bool, "--items-header/--no-items-header", "Whether it has headings."),
    },
    "Words": {
        "words": (str, "TABLE", "Rows of item_id, word and perhaps count: a further kind of word."),
        "tag_sep": (str, "TEXT", "What separates tags. Default: |"),
        "stop_words": (str, "FILE", "More words to leave out, one a line."),
        "dictionary": (str, "FILE", "Words to keep whole, one a line."),
    },
    "Filters": {
        "where": (str, "EXPR", 'Keep only such items, as in "stars > 3 and downloads > 100".'),
        "min_users": (int, "N", "Drop items with fewer users."),
        "min_docs": (int, "N", "Drop words in fewer documents. Default: chosen from the size of the data."),
    },
}

EVERY_OPTION = tuple(name for panel in _PANELS.values() for name in panel)
_FIXED_BY_TRAINING = {*_PANELS["Training"], "tag_sep", "stop_words", "dictionary", "min_docs"}
READING_MORE = tuple(name for name in EVERY_OPTION if name not in _FIXED_BY_TRAINING)
"""The options for reading more data into a model."""
ITEM_TABLE = (*_PANELS["The item table"], "id", "name", "package")


def taking(*names: str) -> Callable[[Command], Command]:
    """Give a command these options. Its `**options` get those that are set, so defaults stay the API's."""
    shared = [
        _parameter(name, title, *declared)
        for title, panel in _PANELS.items()
        for name, declared in panel.items()
        if name in names
    ]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(**values: Any) -> None:
            command(
                **{name: value for name, value in values.items() if value is not None or name not in names}
            )

        own = [one for one in signature(command).parameters.values() if one.kind != one.VAR_KEYWORD]
        call.__signature__ = signature(command).replace(parameters=own + shared)  # type: ignore[attr-defined]
        call.__annotations__ = {one.name: one.annotation for one in own + shared}
        return call

    return decorate


def printer(as_json: bool) -> "PipePrinter | TerminalPrinter":
    if as_json or not sys.stdout.isatty():
        return PipePrinter(as_json)
    from topickin.cli.terminal import TerminalPrinter

    return TerminalPrinter()


def topic_count(text: str) -> int | str:
    """A value of `-k`."""
    try:
        return "auto" if text.strip() == "auto" else int(text)
    except ValueError:
        raise UsageError(f"--topics must be a whole number or auto, not {text!r}.") from None


def comma_separated(values: list[str]) -> list[str]:
    """The parts of a repeatable option. A Chinese keyboard's comma counts too."""
    parts = (part.strip() for value in values for part in value.replace("，", ",").split(","))
    return [part for part in parts if part]


def _parameter(name: str, panel: str, sort: Any, shown: str, explanation: str) -> Parameter:
    flags, metavar = (shown, None) if sort is bool else ("--" + name.replace("_", "-"), shown)
    option = Option(flags, metavar=metavar, help=explanation, rich_help_panel=panel, show_default=False)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[sort | None, option])
