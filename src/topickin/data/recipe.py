"""What a user can say about how the input is read. Imports nothing heavy."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from topickin.errors import UsageError
from topickin.io.headings import Column
from topickin.io.outputs import PathLike

FORMATS = ("pairs", "tokens", "text", "ldac")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The reading options of `train`, under their Python names."""

    format: str | None = None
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
    """A path or a frame of `item_id, word[, count]` rows: a further kind of token."""

    where: str | None = None
    min_users: int | None = None
    min_docs: int | None = None
    stop_words: PathLike | Sequence[str] | None = None
    dictionary: PathLike | Sequence[str] | None = None

    def __post_init__(self) -> None:
        for name in ("text", "tags"):
            given = getattr(self, name)
            columns = [given] if isinstance(given, str | int) else given or ()
            object.__setattr__(self, name, tuple(dict.fromkeys(columns)))
        self._check_values()
        self._check_combinations()

    @property
    def models_text(self) -> bool:
        """Whether columns of a table become words."""
        return bool(self.text or self.tags) or self.format == "text"

    def _check_values(self) -> None:
        if self.format is not None and self.format not in FORMATS:
            raise UsageError(f"--format is one of {', '.join(FORMATS)}, not {self.format!r}.")
        for name in ("sep", "items_sep", "tag_sep"):
            separator = getattr(self, name)
            if separator is not None and (not separator or set(separator) & set("\r\n\0")):
                raise UsageError(f"{flag(name)} needs one or more characters, and no line break.")
        for name in ("encoding", "items_encoding"):
            encoding = getattr(self, name)
            try:
                "a".encode(codecs.lookup("utf-8" if encoding is None else encoding).name)
            except (LookupError, ValueError):
                raise UsageError(
                    f"{flag(name)} {encoding!r} is no known encoding. Usual ones: utf-8, gbk, utf-16, cp1252."
                ) from None
        for name in ("min_users", "min_docs"):
            least = getattr(self, name)
            if least is not None and not least >= 0:
                raise UsageError(f"{flag(name)} must be 0 or more, not {least}.")

    def _check_combinations(self) -> None:
        if self.items is None:
            self.refuse(("items_sep", "items_encoding", "items_header"), "needs --items")
        if self.format in ("tokens", "ldac"):
            columns = ("user", "item", "text", "tags", "weight", "words", "min_users")
            self.refuse(columns, f"has no meaning with --format {self.format}")
        if self.format in ("pairs", "tokens", "text"):
            self.refuse(("vocab",), "goes with --format ldac or a matrix")
        if self.format == "text":
            self.refuse(("user", "item", "min_users"), "is about a log, but --format text reads texts")
        if self.format == "pairs" and self.items is None:
            self.refuse(("text", "tags"), "needs --items when DATA is a log")
        if self.user is not None and self.user == self.item:
            raise UsageError("--user and --item name the same column.")
        if both := set(self.text) & set(self.tags):
            raise UsageError(f"The column {both.pop()!r} is given to both --text and --tags.")

    def refuse(self, names: tuple[str, ...], reason: str) -> None:
        """Raise if any of these options is given."""
        for name in names:
            given = getattr(self, name)
            if given is not None and not (isinstance(given, tuple) and not given):
                raise UsageError(f"{flag(name)} {reason}.")


def flag(name: str) -> str:
    """`items_sep` as the command line spells it."""
    return "--" + name.replace("_", "-")
