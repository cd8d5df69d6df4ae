"""What is known about the items besides their tokens."""

from dataclasses import dataclass

from topickin.corpus.labels import Labels


@dataclass(frozen=True)
class ItemTable:
    """One row for each item of a corpus, in the corpus's order. A missing value is the empty string."""

    names: Labels | None = None
    packages: Labels | None = None
    columns: bytes | None = None
    """The user's table as Parquet, for `--where` and `--labels`; without the modelled text."""
