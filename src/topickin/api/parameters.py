"""The parameters of the public API.

A function's signature and docstring are the one declaration of its options. Python calls are checked
against them here, and the command line and the service build their own options from `parameters_of`.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from functools import cache, wraps
from inspect import cleandoc, signature
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, ParamSpec, TypeVar, Union, get_args, get_origin

from topickin.errors import UsageError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# The annotation of each type is the placeholder that `--help` shows for it.
Path = Annotated[str | os.PathLike[str], "PATH"]
Table = Annotated[Any, "TABLE"]
"""A file, a folder of parts, or a Polars or pandas frame."""
Column = Annotated[str | int, "COLUMN"]
"""A heading, or a number that counts from 1."""
Columns = Annotated[str | int | Iterable[str | int], "COLUMN"]
Ids = Annotated[str | int | float | Iterable[str | int], "ID,ID"]
"""One id or several. Ids are text; a whole number stands for its digits."""
IdSource = Annotated[str | int | os.PathLike[str] | Iterable[str | int], "IDS|FILE"]
"""Ids as a list, as text with commas between them, or in a file with one a line."""
Words = Annotated[str | os.PathLike[str] | Iterable[str], "FILE"]
"""A list of words, or a file with one a line."""
Caps = Annotated[str | Mapping[str, int] | Iterable[str], "COLUMN=N"]
"""A count for each of some columns: `{"genre": 2}` or `"genre=2"`."""
Topics = Annotated[int | str | Iterable[Any], "N,N"]
"""Topics' numbers: one, a list, or text with commas between them."""
Texts = str | Iterable[str]
Condition = Annotated[str, "EXPR"]
"""An SQL condition, such as `stars > 3 and category = 'games'`."""

_ENTRY = re.compile(
    r"^(?:(?P<section>\w[^\n:]*):$|    (?P<names>\w[\w, ]*): (?P<text>.*(?:\n {8}.*)*))", re.MULTILINE
)
_NUMBERS: dict[Any, type] = {int: Integral, float: Real}
_TYPE_NAMES: dict[Any, str] = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "a string",
    os.PathLike: "a path",
    Iterable: "a list",
    Mapping: "a dict",
    Callable: "a function",
}


class Parameter(NamedTuple):
    name: str
    types: tuple[Any, ...]
    """The classes that a value may have."""
    choices: tuple[str, ...]
    """The strings that it may be besides."""
    placeholder: str | None
    default: Any
    """`...` if the parameter is required."""
    section: str
    """The heading under which the docstring describes it."""
    help: str

    def accepts(self, value: Any) -> bool:
        if isinstance(value, str) and (value in self.choices or str in self.types):
            return True
        if Any in self.types:
            return True
        if isinstance(value, bool | bytes | str) or type(value).__name__ == "bool":  # the last is NumPy's
            return bool in self.types and not isinstance(value, bytes | str)
        return isinstance(value, tuple(_NUMBERS.get(each, each) for each in self.types))


@cache
def parameters_of(function: Callable[..., Any], *documented_in: Callable[..., Any]) -> dict[str, Parameter]:
    """By name. One that the function's docstring leaves out takes its description from `documented_in`."""
    described: dict[str, tuple[str, str]] = {}
    for each in reversed((function, *documented_in)):
        described |= _descriptions(each.__doc__ or "")
    parameters = {}
    for name, declared in signature(function).parameters.items():
        if name != "self":
            default = ... if declared.default is declared.empty else declared.default
            types = _types_of(declared.annotation)
            parameters[name] = Parameter(name, *types, default, *described.get(name, ("Args", "")))
    return parameters


def public(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Refuse an unknown option or a value of the wrong type, with a `UsageError` that names it."""
    is_method = "." in function.__qualname__

    @wraps(function)
    def call(*positional: Arguments.args, **named: Arguments.kwargs) -> Result:
        declared = parameters_of(function)
        for name, value in (*zip(declared, positional[is_method:], strict=False), *named.items()):
            if name not in declared:
                close = "".join(f" Did you mean {one!r}?" for one in get_close_matches(name, declared, 1))
                raise UsageError(f"There is no option {name!r}.{close}")
            if not declared[name].accepts(value):
                raise UsageError(f"`{name}` must be {_wanted(declared[name])}, not {repr(value)[:60]}.")
        return function(*positional, **named)

    return call


def _types_of(annotation: Any) -> tuple[tuple[Any, ...], tuple[str, ...], str | None]:
    """The classes, the literal strings and the placeholder of an annotation."""
    choices: list[str] = []
    types, placeholder, waiting = [], None, [annotation]
    while waiting:
        part = waiting.pop(0)
        origin, arguments = get_origin(part), get_args(part)
        if origin is Annotated:
            placeholder = placeholder or arguments[1]
            waiting.append(arguments[0])
        elif origin in (Union, UnionType):
            waiting += arguments
        elif origin is Literal:
            choices += arguments
        else:  # a name in quotes is a class that would be slow to import
            types.append(origin or (part if isinstance(part, type) else Any))
    return tuple(types), tuple(choices), placeholder


def _descriptions(docstring: str) -> dict[str, tuple[str, str]]:
    """The section and the text of each `name: text` entry."""
    found: dict[str, tuple[str, str]] = {}
    section = ""
    for entry in _ENTRY.finditer(cleandoc(docstring)):
        section = entry["section"] or section
        if entry["names"] and section not in ("Returns", "Example"):
            found |= dict.fromkeys(entry["names"].split(", "), (section, " ".join(entry["text"].split())))
    return found


def _wanted(parameter: Parameter) -> str:
    classes = (_TYPE_NAMES.get(each) for each in parameter.types if each is not NoneType)
    *others, last = [*filter(None, classes), *map(repr, parameter.choices)]
    return f"{', '.join(others)} or {last}" if others else last
