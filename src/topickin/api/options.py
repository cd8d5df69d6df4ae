"""From the arguments of a public function to the option classes that the library works with."""

from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from topickin.parallel import available_cores
from topickin.progress import Step

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Options = TypeVar("Options", bound="DataclassInstance")

Format = Literal["pairs", "tokens", "text", "ldac"]
Weighting = Literal["none", "binary", "log", "tfidf"]
Progress = Callable[[Step], None]


def options_from(arguments: dict[str, Any], cls: type[Options]) -> Options:
    """The fields of `cls` that are among a call's `locals()`. None leaves a field at its default."""
    given = ((field.name, arguments.get(field.name)) for field in fields(cls))
    return cls(**{name: value for name, value in given if value is not None})


def thread_count(threads: int | None) -> int:
    from topickin.lda.options import checked

    return available_cores() if threads is None else checked("threads", threads)
