"""What a signal is."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from topickin.data.corpus import Corpus
from topickin.data.interactions import Interactions
from topickin.lda.posterior import Estimate
from topickin.recommend.histories import Histories
from topickin.recommend.products import Product

Tables = dict[str, Any]
"""Arrays, `SparseRows`, flags and floats by name. The model file stores them, and `info` shows the floats."""


@dataclass(frozen=True)
class FitOptions:
    threads: int = 1
    min_users: int = 1
    """Nothing that a signal stores may rest on fewer users than this."""
    has_text: bool = False
    at_once: int = 1
    """How many signals are fitted side by side."""


@dataclass(frozen=True, eq=False)
class TopicModel:
    """The rest of the model, which a signal may read when it answers. A public model has all of it."""

    corpus: Corpus
    """For the items' words. Its log may be empty."""
    chains: tuple[Estimate, ...]
    item_users: np.ndarray


class Scores(NamedTuple):
    """What a signal says about candidates. Each value broadcasts to queries x places.

    The retrieval score, which the reranker corrects, is the sum of all `smooth` parts, plus that of all
    `direct` parts if that is positive. Each is on the scale of a probability of the next item.
    """

    features: dict[str, np.ndarray]
    """The reranker's inputs, each under a name that no other signal uses."""
    smooth: np.ndarray | None = None
    """Never negative."""
    direct: np.ndarray | None = None
    """May count against an item."""


class Signal:
    """One source of evidence for what a user takes next. Only `name` and `scores` must be given."""

    name: ClassVar[str]
    """Names the signal in the model file."""

    @classmethod
    def fit(cls, log: Interactions, options: FitOptions) -> Tables | None:
        """What to store, or None if this log has nothing for the signal."""
        return {}

    @classmethod
    def carried_over(cls, tables: Tables, item_count: int) -> Tables | None:
        """The tables for a log that has gained a few rows and items, or None to fit them anew."""
        return None

    def __init__(self, tables: Tables, model: TopicModel) -> None:
        self.tables, self.model = tables, model

    def proposals(self, histories: Histories) -> list[Product]:
        """Rough scores for a bounded number of items. Those with the highest sums become the candidates."""
        return []

    def scores(self, histories: Histories, items: np.ndarray) -> Scores:
        """Describe `items`, which is queries x places. No value may depend on the other queries or items."""
        raise NotImplementedError

    def remarks(self, history: Histories, items: np.ndarray) -> Iterable[tuple[int, str, int]]:
        """What an explanation can say for one history: a place in `items`, a remark, and the item that a `{}`
        in it stands for, or -1."""
        return ()

    def kinds(self, histories: Histories) -> tuple[np.ndarray | int, int]:
        """Histories of one or two rows share a list if they have the same items in the same order.

        A signal that reads their times tells them apart: it gives each a number, and the count of numbers.
        """
        return 0, 1
