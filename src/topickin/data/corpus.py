"""The corpus: documents as sequences of tokens, which every reader gives and the sampler takes."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from topickin.data.id_map import IdMap
from topickin.data.recipe import Recipe
from topickin.data.recipe import Weighting as Weighting
from topickin.stored import stored
from topickin.text.settings import TextSettings

Role = Literal["items", "users", "words"]
TimeFormat = Literal["number", "year", "seconds", "milliseconds", "date", "compact_date", "datetime", "order"]


@stored("modality")
@dataclass(frozen=True)
class Modality:
    """One kind of token, with its own vocabulary, prior and topic-word distribution."""

    name: str
    role: Role
    vocabulary: IdMap
    text: TextSettings | None = None
    """How raw text became these words; None where the input came already cut."""


@stored("waiting")
@dataclass(frozen=True)
class Waiting:
    """The items that the recipe's filters have left out of updates. Each joins once it passes them."""

    corpus: Corpus
    """The items with their rows, so it holds user ids."""
    approved: IdMap
    """Those that meet `where`, and lack only users."""


@stored("item_table")
@dataclass(frozen=True)
class ItemTable:
    """One row for each item of a corpus, in the corpus's order. A missing value is the empty string."""

    names: IdMap | None = None
    packages: IdMap | None = None
    columns: bytes | None = None
    """The user's table as Parquet, for `where` and `labels`; without the modelled prose."""
    texts: IdMap | None = None
    """The opening of each item's raw text, for snippets."""


@stored("spare_items")
@dataclass(frozen=True)
class SpareItems:
    """The rows of a log's item table for items that the corpus lacks. An update may bring them in."""

    ids: IdMap
    table: ItemTable


@stored("corpus")
@dataclass(frozen=True, eq=False)
class Corpus:
    """Document `d` owns the tokens `indptr[d]:indptr[d + 1]`, in the order of the input.

    | shape      | documents | modalities                      |
    | ---------- | --------- | ------------------------------- |
    | log        | users     | one, of items                   |
    | text       | items     | one or more, of words           |
    | collective | items     | users first, then some of words |

    On a cluster the arrays of tokens are `Scattered`, and are cut between documents.
    """

    documents: IdMap
    modalities: tuple[Modality, ...]
    indptr: np.ndarray
    """int64, one more than there are documents."""
    words: np.ndarray
    """uint32 for each token. The modalities' vocabularies are numbered one after another."""
    values: np.ndarray | None = None
    """float32 above 0 for each token: the `weight` column as given, before any weighting."""
    times: np.ndarray | None = None
    """float64 for each token: the number as given, or Unix seconds for a date."""
    time_format: TimeFormat | None = None
    """How the user wrote the times."""
    items: ItemTable = field(default_factory=ItemTable)
    models_time: bool = True
    """Whether the topics are fitted over `times`. If not, only the recommender and the queries use them."""
    recipe: Recipe = field(default_factory=Recipe)
    waiting: Waiting | None = None
    ignored: Corpus | None = None
    """The rows of a log that are no likes, as a log with ids of its own; see `topickin.data.ignored`."""
    left_out: Corpus | None = None
    """The tokens of the words that the topics leave out, with vocabularies of their own. Search uses them."""
    spare_items: SpareItems | None = None

    @property
    def weighting(self) -> Weighting:
        """The recipe's weighting. Until one is settled, weights count by their logarithm."""
        return self.recipe.weighting or ("none" if self.values is None else "log")

    @property
    def topic_times(self) -> np.ndarray | None:
        """The times that the sampler sees."""
        return self.times if self.models_time else None

    @property
    def is_log(self) -> bool:
        return self.modalities[0].role == "items"

    @property
    def is_collective(self) -> bool:
        return self.modalities[0].role == "users"

    @property
    def item_ids(self) -> IdMap:
        return self.modalities[0].vocabulary if self.is_log else self.documents

    @property
    def user_ids(self) -> IdMap | None:
        if self.is_log:
            return self.documents
        return self.modalities[0].vocabulary if self.is_collective else None

    @property
    def modality_starts(self) -> np.ndarray:
        """Modality `m` owns the word numbers `modality_starts[m]:modality_starts[m + 1]`."""
        return np.cumsum([0, *(len(modality.vocabulary) for modality in self.modalities)])

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.indptr)

    def token_documents(self) -> np.ndarray:
        """The document of each token."""
        return np.arange(len(self.documents), dtype=np.uint32).repeat(self.lengths)


def with_recipe(corpus: Corpus, **choices: Any) -> Corpus:
    """The corpus with these fields of its recipe changed."""
    return replace(corpus, recipe=replace(corpus.recipe, **choices))


def user_token_count(corpus: Corpus) -> int:
    """How many word numbers stand for users: they come first in a collective corpus, and in no other."""
    return len(corpus.modalities[0].vocabulary) if corpus.is_collective else 0


def word_rows(corpus: Corpus) -> dict[int, slice]:
    """For each modality but users, its rows in a words x topics table."""
    starts = (corpus.modality_starts - user_token_count(corpus)).tolist()
    return {
        modality: slice(starts[modality], starts[modality + 1])
        for modality in range(corpus.is_collective, len(corpus.modalities))
    }
