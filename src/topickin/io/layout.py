"""What the user has said about a file before it is opened."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from topickin.io import files
from topickin.io.headings import Column, plain


@dataclass(frozen=True)
class Layout:
    """How to read one input. What is None is told from the file."""

    sep: str | None = None
    encoding: str | None = None
    header: bool | None = None
    prefix: str | None = ""
    """How the names of the three options above begin, such as `items_`. None if there are no such options."""
    named: tuple[Column | None, ...] = ()
    """The columns that options ask for. A row that holds one of these names is the header."""
    is_log: bool = False
    parts: slice = field(default_factory=lambda: slice(None))
    """Which of a folder's files are read."""
    earlier_sep: str | None = None
    """The `sep` that a model was trained with. It applies if the first line holds it."""
    earlier_encoding: str | None = None
    """The `encoding` that a model was trained with. It applies if the text is not UTF-8."""
    literal: bool = False
    """Whether tab-separated fields are taken as they stand, with their quotes and spaces."""
    folder_headings: tuple[str, ...] | None = None
    """For one of several parts: the headings that were found for them all."""

    @property
    def headings(self) -> list[str]:
        """The columns that options ask for by name."""
        return [column for column in self.named if isinstance(column, str) and not plain(column).isdecimal()]

    def blocks(self, stream: files.Stream, path: files.PathLike) -> Iterator[files.TextBlock]:
        """The stream as text."""
        return files.blocks_of(stream, path, self.encoding, self.option("encoding"), self.earlier_encoding)

    def option(self, name: str) -> str | None:
        """The parameter that sets `sep`, `encoding` or `header` for this input, for messages."""
        return None if self.prefix is None else self.prefix + name
