"""What the user has said about a file before it is opened."""

from dataclasses import dataclass, field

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

    @property
    def headings(self) -> list[str]:
        """The columns that options ask for by name."""
        return [column for column in self.named if isinstance(column, str) and not plain(column).isdecimal()]

    def option(self, name: str) -> str | None:
        """The parameter that sets `sep`, `encoding` or `header` for this input, for messages."""
        return None if self.prefix is None else self.prefix.lstrip("-").replace("-", "_") + name
