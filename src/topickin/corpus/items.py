"""What is known about the items besides their tokens."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from topickin.corpus.labels import Labels

if TYPE_CHECKING:
    from topickin.corpus.corpus import Corpus


@dataclass(frozen=True)
class Filters:
    """What decided which items and words take part. Updates go on applying it."""

    where: str | None = None
    min_users: int | None = None
    min_docs: int | None = None
    waiting: Corpus | None = None
    """The items that updates have left out, with their rows. It holds user ids."""
    approved: Labels | None = None
    """The waiting items that meet `where`, and lack only users."""


@dataclass(frozen=True)
class ItemTable:
    """One row for each item of a corpus, in the corpus's order. A missing value is the empty string."""

    names: Labels | None = None
    packages: Labels | None = None
    columns: bytes | None = None
    """The user's table as Parquet, for `--where` and `--labels`; without the modelled text."""
    filters: Filters | None = None
