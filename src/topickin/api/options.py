"""Keyword arguments to the option classes that declare them."""

from dataclasses import fields
from difflib import get_close_matches
from typing import Any

from topickin.data.recipe import ReadOptions
from topickin.errors import UsageError
from topickin.lda.options import TrainOptions, checked
from topickin.parallel import available_cores


def split_options(options: dict[str, Any]) -> tuple[ReadOptions, TrainOptions]:
    training = {field.name for field in fields(TrainOptions)}
    reading = read_options({name: value for name, value in options.items() if name not in training}, training)
    return reading, TrainOptions(**{name: value for name, value in options.items() if name in training})


def read_options(options: dict[str, Any], other_names: set[str] | None = None) -> ReadOptions:
    known = {field.name for field in fields(ReadOptions)}
    for name in options.keys() - known:
        close = get_close_matches(name, known | (other_names or set()), 1)
        raise UsageError(f"There is no option {name!r}." + (f" Did you mean {close[0]!r}?" if close else ""))
    return ReadOptions(**options)


def thread_count(threads: int | None) -> int:
    return available_cores() if threads is None else checked("threads", threads)
