"""From the arguments of a public function to the objects that the library works with."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from topickin.errors import UsageError
from topickin.io.ids import as_id
from topickin.machine import available_cores
from topickin.progress import Step

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

    from topickin.data.id_map import IdMap
    from topickin.data.recipe import ReadOptions
    from topickin.queries.histories import Histories
    from topickin.queries.view import View
    from topickin.recommend.rules import Rules

Options = TypeVar("Options", bound="DataclassInstance")

Format = Literal["pairs", "sequences", "tokens", "text", "ldac"]
Weighting = Literal["none", "binary", "log", "tfidf"]
Progress = Callable[[Step], None]

HISTORY_READING = (
    "format",
    "sep",
    "encoding",
    "header",
    "user",
    "item",
    "time",
    "time_format",
    "weight",
    "rows",
)


def options_from(arguments: dict[str, Any], cls: type[Options]) -> Options:
    """The fields of `cls` that are among a call's `locals()`. None leaves a field at its default."""
    given = ((field.name, arguments.get(field.name)) for field in fields(cls))
    return cls(**{name: value for name, value in given if value is not None})


def read_options(arguments: dict[str, Any], threads: int) -> "ReadOptions":
    """The reading options among a call's `locals()`."""
    from topickin.data.recipe import ReadOptions

    return options_from(arguments | {"threads": threads}, ReadOptions)


def thread_count(threads: int | None) -> int:
    from topickin.lda.options import checked

    return available_cores() if threads is None else checked("threads", threads)


def as_ids(ids: Any) -> list[str] | None:
    """One id or several as a list of text. None stays None, which stands for all."""
    if ids is None:
        return None
    several = [ids] if isinstance(ids, str) or not isinstance(ids, Iterable) else ids
    return [str(one) if isinstance(one, str) else as_id(one) for one in several]


def as_unseen(data: Any) -> Any:
    """The data of `infer`. A string that is no file, and does not look like the name of one, is one text."""
    is_text = isinstance(data, str) and data != "-" and not os.path.exists(data)  # noqa: PTH110 (it never raises)
    return [data] if is_text and not re.search(r"^\S*[/\\]\S*$|\.\w{1,8}(#.*)?$", data) else data


def rules_from(arguments: dict[str, Any], items: "IdMap") -> "Rules":
    """The rules among a call's `locals()`. A string in a list of ids is never taken for a file."""
    from topickin.data.id_lists import listed_ids
    from topickin.recommend.rules import Rules

    lists = {
        name: listed_ids(given, items, name, files=isinstance(given, str)).ids
        for name in ("exclude", "candidates")
        if (given := arguments[name]) is not None
    }
    return options_from(arguments | lists, Rules)


def histories_from(arguments: dict[str, Any], view: "View") -> "Histories":
    """Whom a call of `recommend` asks about."""
    from topickin.queries.histories import Visit, of_log, of_users, of_visits

    users, history, weights, fallback = (
        arguments[name] for name in ("users", "history", "weights", "fallback")
    )
    if weights is not None and history is None:
        raise UsageError("`weights` goes with `history`.")
    if arguments["histories"] is not None:
        from topickin.data.reading.new_data import read_histories
        from topickin.data.recipe import ReadOptions

        if users is not None or history is not None:
            raise UsageError("`histories` takes the place of users and `history`. Give only one of them.")
        view.require_users("cannot recommend from a history")
        reading = options_from({name: arguments[name] for name in HISTORY_READING}, ReadOptions)
        return of_log(view, read_histories(arguments["histories"], view.corpus, reading), fallback)
    for name in HISTORY_READING:
        if arguments[name] is not None:
            raise UsageError(f"`{name}` says how to read `histories`, which is not given.")
    users = as_ids(users)
    if history is None:
        return of_users(view, users, fallback)
    if users is not None and len(users) != 1:
        raise UsageError("`history` follows the items of only one user. For several, see `histories`.")
    if isinstance(history, Mapping) and weights is None:
        weights = history.values()
    visit = Visit(
        as_ids(history) or [], None if weights is None else list(weights), users[0] if users else None
    )
    return of_visits(view, [visit], fallback)
