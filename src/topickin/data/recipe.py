"""How a table becomes a corpus: what the user asks for, and the recipe that reading settles from it.

`ReadOptions` leaves most choices open. Reading makes them once and stores them in the corpus as a `Recipe`,
so that `update`, `infer` and `evaluate` treat later data as training treated the first.
"""

import codecs
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, NoReturn, get_args

import numpy as np

from topickin.errors import UsageError
from topickin.io.headings import Column
from topickin.io.layout import Layout
from topickin.io.outputs import PathLike
from topickin.stored import stored

Format = Literal["pairs", "sequences", "tokens", "text", "ldac"]
Weighting = Literal["none", "binary", "log", "tfidf"]
FORMATS = get_args(Format)
ROLES = ("user", "item", "id", "name", "package", "time", "weight")
"""What a single column can be used for. Several can be `text` or `tags`."""


@stored("table_recipe")
@dataclass(frozen=True, kw_only=True)
class TableRecipe:
    """How one table was read. Each role holds a position in `headings`, or None if no column had it."""

    sep: str | None = None
    encoding: str | None = None
    headings: tuple[str, ...] = ()
    """One for each column; empty strings if the table had no header."""
    partitions: int = 0
    """How many of the last columns came from the names of folders."""
    user: int | None = None
    item: int | None = None
    id: int | None = None
    name: int | None = None
    package: int | None = None
    time: int | None = None
    weight: int | None = None
    text: tuple[int, ...] = ()
    tags: tuple[int, ...] = ()
    strings: tuple[str, ...] = ()
    """The columns that `rows` compared as text. They stay text on a day when all their cells are numbers."""

    @property
    def width(self) -> int:
        """The number of columns in the files themselves."""
        return len(self.headings) - self.partitions

    @property
    def used(self) -> tuple[int, ...]:
        """The columns that have a role."""
        single = (getattr(self, role) for role in ROLES)
        return (*(at for at in single if at is not None), *self.text, *self.tags)

    def has_columns_of(self, other: "TableRecipe | None") -> bool:
        """Whether both tables have the same columns in the same roles."""
        fields = ("headings", "text", "tags", *ROLES)
        return other is not None and all(getattr(self, name) == getattr(other, name) for name in fields)


@stored("recipe")
@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Every choice that turned the user's tables into a corpus. Text settings are kept with each modality."""

    format: Format | None = None
    """None if the corpus came from Python's lists or matrices, from an import, or from a format 1 model."""
    data: TableRecipe | None = None
    items: TableRecipe | None = None
    time_pattern: str | None = None
    """The option `time_format`."""
    last_number: int = 0
    """The number of the last document that came without an id. An update numbers on from it."""
    weighting: Weighting | None = None
    rows: str | None = None
    where: str | None = None
    min_users: int | None = None
    min_docs: int | None = None
    """None stands for the default rule, which depends on the size of the corpus."""
    max_docs: float | None = None


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The reading options of `train`, checked. None leaves a choice to the data."""

    format: Format | None = None
    vocab: PathLike | Sequence[str] | None = None
    sep: str | None = None
    encoding: str | None = None
    header: bool | None = None

    user: Column | None = None
    item: Column | None = None
    id: Column | None = None
    name: Column | None = None
    package: Column | None = None
    text: tuple[Column, ...] = ()
    time: Column | None = None
    """The word `none` keeps a log's times from being used."""
    time_format: str | None = None
    weight: Column | None = None

    items: Any = None
    """The item table: a path or a frame."""
    items_sep: str | None = None
    items_encoding: str | None = None
    items_header: bool | None = None
    tags: tuple[Column, ...] = ()
    """Columns of the item table that hold tags, separated by `tag_sep`."""
    tag_sep: str = "|"
    words: Any = None
    """A path or a frame of `item_id, word[, count]` rows: a further modality."""

    rows: str | None = None
    where: str | None = None
    min_users: int | None = None
    min_docs: int | None = None
    max_docs: float | None = None
    stem: bool = True
    stop_words: PathLike | Sequence[str] | None = None
    dictionary: PathLike | Sequence[str] | None = None

    threads: int = 1
    """How many cores may cut text."""

    def __post_init__(self) -> None:
        if self.vocab is None and isinstance(self.dictionary, Mapping) and 0 in self.dictionary:  # gensim's
            object.__setattr__(self, "vocab", self.dictionary)
            object.__setattr__(self, "dictionary", None)
        for name, check in _CHECKS.items():
            given = getattr(self, name)
            if given is not None or name in ("text", "tags", "tag_sep", "stem"):
                object.__setattr__(self, name, check(name, given))
        self._check_combinations()

    @property
    def models_text(self) -> bool:
        """Whether columns of a table become words."""
        return bool(self.text or self.tags) or self.format == "text"

    @property
    def named_time(self) -> Column | None:
        """The column that `time` names, if it names one."""
        return None if str(self.time).lower() == "none" else self.time

    def layout(
        self,
        named: Sequence[Column | None],
        earlier: TableRecipe | None,
        prefix: str = "",
        is_log: bool = False,
    ) -> Layout:
        """How to open the data, or with the prefix `items_` the item table. `named` mark its header."""
        sep, encoding, header = (getattr(self, prefix + name) for name in ("sep", "encoding", "header"))
        earlier = earlier or TableRecipe()
        telling = (earlier.user, earlier.id, earlier.time, *earlier.text, *earlier.tags)
        named = (*named, *filter(None, (earlier.headings[at] for at in telling if at is not None)))
        return Layout(
            sep,
            encoding,
            header,
            prefix,
            named,
            is_log,
            earlier_sep=earlier.sep,
            earlier_encoding=earlier.encoding,
        )

    def refuse(self, names: tuple[str, ...], reason: str) -> None:
        """Raise if any of these options is given."""
        for name in names:
            given, default = getattr(self, name), getattr(ReadOptions, name)
            if given is not default and not (isinstance(given, tuple) and not given):
                raise UsageError(f"`{name}` {reason}.")

    def _check_combinations(self) -> None:
        if self.items is None:
            self.refuse(("items_sep", "items_encoding", "items_header"), "needs `items`")
        if self.format in ("tokens", "ldac"):
            columns = ("user", "item", "text", "tags", "weight", "words", "rows", "min_users")
            self.refuse(columns, f'has no meaning with `format="{self.format}"`')
        if self.format not in (None, "ldac"):
            self.refuse(("vocab",), 'goes with `format="ldac"` or a matrix')
        if self.format == "text":
            self.refuse(
                ("user", "item", "rows", "min_users"), 'is about a log, but `format="text"` reads texts'
            )
        if self.format == "sequences":
            self.refuse(("user", "item", "weight", "rows"), 'needs columns, which `format="sequences"` lacks')
        if self.format in ("pairs", "sequences") and self.items is None:
            self.refuse(("text", "tags"), "needs `items` when the data is a log")
        if self.user is not None and self.user == self.item:
            raise UsageError("`user` and `item` name the same column.")
        if both := set(self.text) & set(self.tags):
            raise UsageError(f"The column {both.pop()!r} is given to both `text` and `tags`.")


def _wrong(name: str, wanted: str, given: Any) -> NoReturn:
    raise UsageError(f"`{name}` must be {wanted}, not {given!r:.60}.")


def _format(name: str, given: Any) -> str:
    return (
        _text(name, given) if str(given) in FORMATS else _wrong(name, f"one of {', '.join(FORMATS)}", given)
    )


def _text(name: str, given: Any) -> str:
    return given if isinstance(given, str) else _wrong(name, "a string", given)


def _switch(name: str, given: Any) -> bool:
    return bool(given) if isinstance(given, bool | np.bool_) else _wrong(name, "True or False", given)


def _count(name: str, given: Any) -> int:
    if isinstance(given, bool) or not isinstance(given, Integral) or given < 0:
        _wrong(name, "a whole number, 0 or more", given)
    return int(given)


def _share(name: str, given: Any) -> float:
    if isinstance(given, bool) or not isinstance(given, Real) or not 0 < float(given) <= 1:
        _wrong(name, "a share above 0 and up to 1, such as 0.9", given)
    return float(given)


def _column(name: str, given: Any) -> Column:
    if isinstance(given, bool) or not isinstance(given, str | Integral):
        _wrong(name, "a column's heading, or its number from 1", given)
    return given if isinstance(given, str) else int(given)


def _columns(name: str, given: Any) -> tuple[Column, ...]:
    if given is None:
        return ()
    several = given if isinstance(given, Collection) and not isinstance(given, str | bytes) else [given]
    return tuple(dict.fromkeys(_column(name, column) for column in several))


def _separator(name: str, given: Any) -> str:
    if not _text(name, given) or set(given) & set("\r\n\0"):
        _wrong(name, "one or more characters, with no line break", given)
    return given


def _encoding(name: str, given: Any) -> str:
    try:
        "a".encode(codecs.lookup(given).name)
    except (LookupError, TypeError, ValueError):
        _wrong(name, "an encoding, such as utf-8, gbk, utf-16 or latin-1", given)
    return given


def _word_list(name: str, given: Any) -> Any:
    if isinstance(given, str | os.PathLike):
        return given
    if not isinstance(given, Collection) or not all(isinstance(word, str) for word in given):
        _wrong(name, "a path or a list of words", given)
    return list(given)


def _vocabulary(name: str, given: Any) -> Any:
    """gensim maps each number to its word, and scikit-learn each word to its number."""
    if not isinstance(given, Mapping):
        return _word_list(name, given)
    words = dict(given.items()) if 0 in given else {number: word for word, number in given.items()}
    if words.keys() != set(range(len(words))):
        _wrong(name, "a mapping between words and the numbers from 0, with none left out", given)
    return [str(words[number]) for number in range(len(words))]


_CHECKS = {
    "format": _format,
    **dict.fromkeys(("sep", "items_sep", "tag_sep"), _separator),
    **dict.fromkeys(("encoding", "items_encoding"), _encoding),
    **dict.fromkeys(("header", "items_header", "stem"), _switch),
    **dict.fromkeys(ROLES, _column),
    **dict.fromkeys(("text", "tags"), _columns),
    **dict.fromkeys(("min_users", "min_docs"), _count),
    **dict.fromkeys(("stop_words", "dictionary"), _word_list),
    **dict.fromkeys(("where", "rows", "time_format"), _text),
    "vocab": _vocabulary,
    "max_docs": _share,
}
"""For each option, a function of its name and value that gives the value in its plain type, or raises."""
