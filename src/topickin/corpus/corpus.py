"""Documents as runs of tokens: the one shape that every reader gives and the sampler takes."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from topickin.corpus.items import ItemTable
from topickin.corpus.labels import Labels
from topickin.text.settings import TextSettings

Role = Literal["items", "users", "words"]
Weighting = Literal["none", "binary", "log", "tfidf"]
Clock = Literal["number", "year", "seconds", "milliseconds", "date", "compact_date", "datetime"]


@dataclass(frozen=True)
class Kind:
    """One kind of token, with its own vocabulary, prior and topic-word distribution."""

    name: str
    role: Role
    vocabulary: Labels
    text: TextSettings | None = None
    """How raw text became these words; None where the input came already cut."""


@dataclass(frozen=True, eq=False)
class Corpus:
    """Document `d` owns the tokens `starts[d]:starts[d + 1]`, in the order of the input.

    | shape      | documents | kinds                           |
    | ---------- | --------- | ------------------------------- |
    | log        | users     | one, of items                   |
    | text       | items     | one or more, of words           |
    | collective | items     | users first, then some of words |

    On a cluster the arrays of tokens are `Scattered`, and are cut between documents.
    """

    documents: Labels
    kinds: tuple[Kind, ...]
    starts: np.ndarray
    """int64, one more than there are documents."""
    words: np.ndarray
    """uint32 for each token. The kinds' vocabularies are numbered one after another."""
    values: np.ndarray | None = None
    """float32 above 0 for each token: the `--weight` column as given, before any weighting."""
    times: np.ndarray | None = None
    """float64 for each token: the number as given, or Unix seconds for a date."""
    clock: Clock | None = None
    """How the user wrote the times."""
    items: ItemTable = field(default_factory=ItemTable)

    @property
    def is_log(self) -> bool:
        return self.kinds[0].role == "items"

    @property
    def is_collective(self) -> bool:
        return self.kinds[0].role == "users"

    @property
    def item_ids(self) -> Labels:
        return self.kinds[0].vocabulary if self.is_log else self.documents

    @property
    def user_ids(self) -> Labels | None:
        if self.is_log:
            return self.documents
        return self.kinds[0].vocabulary if self.is_collective else None

    @property
    def kind_starts(self) -> np.ndarray:
        """Kind `c` owns the word numbers `kind_starts[c]:kind_starts[c + 1]`."""
        return np.cumsum([0, *(len(kind.vocabulary) for kind in self.kinds)])

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def token_documents(self) -> np.ndarray:
        """The document of each token."""
        return np.arange(len(self.documents), dtype=np.uint32).repeat(self.lengths)
