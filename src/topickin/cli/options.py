"""Commands take their options from the signature and the docstring of the function that they call."""

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Annotated, Any, Literal

from typer import Argument, Option

from topickin.api.parameters import Parameter, parameters_of
from topickin.api.training import train
from topickin.cli.flags import flag_of, with_flags
from topickin.errors import UsageError
from topickin.model import Model

Command = Callable[..., None]

ModelFile = Annotated[str, Argument(metavar="MODEL", help="A model file.")]
Data = Annotated[
    str, Argument(metavar="DATA", help="A log or texts: a file, a folder of parts, or - for standard input.")
]
NewModelFile = Annotated[str, Option("-o", "--output", metavar="MODEL", help="Where to save the model.")]
Ids = Annotated[
    list[str] | None, Argument(metavar="[ID]...", help="With none, ids are read from standard input.")
]
Everyone = Annotated[bool, Option("--all", help="Answer for every id.")]
Text = Annotated[str | None, Argument(metavar="TEXT", help="Any text, in quotes.")]
ChangedModelFile = Annotated[
    str | None, Option("-o", "--output", metavar="MODEL", help="Default: replace MODEL.")
]
Force = Annotated[bool, Option("--force", help="Replace a file of another kind.")]
Json = Annotated[bool, Option("--json", help="Write JSON Lines.")]
Threads = Annotated[
    int | None, Option("--threads", metavar="N", help="Default: all cores. The result never depends on it.")
]


def options_of(function: Callable[..., Any], *left_out: str) -> Callable[[Command], Command]:
    """Give a command the parameters of `function` that it does not declare itself.

    Its `**options` get only those that the user set, so the defaults stay the function's.
    """

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
        declared = parameters_of(function, Model.similar, train)
        taken = {*signature.parameters, *left_out, "progress"}
        added = {name: _option(parameter) for name, parameter in declared.items() if name not in taken}

        @wraps(command)
        def call(**values: Any) -> None:
            command(
                **{name: value for name, value in values.items() if value is not None or name not in added}
            )

        parameters = [*own, *added.values()]
        call.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {one.name: one.annotation for one in parameters}
        return call

    return decorate


def topic_count(text: str) -> int | Literal["auto"]:
    """A value of `-k`."""
    try:
        return "auto" if text.strip() == "auto" else int(text)
    except ValueError:
        raise UsageError(f"`topics` must be a whole number or auto, not {text!r}.") from None


def comma_separated(values: list[str]) -> list[str]:
    """The parts of a repeatable option. A Chinese keyboard's comma counts too."""
    parts = (part.strip() for value in values for part in value.replace("，", ",").split(","))
    return [part for part in parts if part]


def _option(parameter: Parameter) -> inspect.Parameter:
    flag, default = flag_of(parameter.name), parameter.default
    cls, placeholder = _typed_as(parameter)
    explanation = with_flags(parameter.help, known=None)
    if cls is bool and default is not False:
        flag += f"/--no-{flag[2:]}"
    if default not in (None, False, ...) or type(default) is int:
        explanation += f" Default: {'on' if default is True else default}."
    panel = None if parameter.section == "Args" else parameter.section
    option = Option(flag, metavar=placeholder, help=explanation, rich_help_panel=panel, show_default=False)
    return inspect.Parameter(
        parameter.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=... if default is ... else None,
        annotation=Annotated[cls if default is ... else cls | None, option],
    )


def _typed_as(parameter: Parameter) -> tuple[Any, str | None]:
    """The type that Typer parses, and the placeholder for its value."""
    if parameter.placeholder:
        repeats = Iterable in parameter.types and parameter.placeholder != "FILE"
        return list[str] if repeats else str, parameter.placeholder
    if parameter.choices:
        return Literal[parameter.choices], "|".join(parameter.choices)
    cls = parameter.types[0]
    return cls, {bool: None, int: "N", float: "X", str: "TEXT"}[cls]
