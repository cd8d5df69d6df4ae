"""A batch of queries, and the ways to weigh their items that the signals share."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows

Value = TypeVar("Value")


class Histories:
    """Each view is queries x items, and is computed when a signal first asks for it."""

    def __init__(self, log: Interactions) -> None:
        self.log = log
        self._shared: dict[Callable[..., Any], Any] = {}

    def __len__(self) -> int:
        return len(self.log)

    def shared(self, compute: Callable[["Histories"], Value]) -> Value:
        """`compute(self)`, computed once. A signal's proposals and scores can so share their work."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return self._shared[compute]

    @cached_property
    def pairs(self) -> SparseRows:
        """Each item once, with the summed weight of its rows."""
        return self.log.matrix()

    @cached_property
    def lengths(self) -> np.ndarray:
        """How many distinct items each history has, as float32 and at least 1."""
        return np.maximum(self.pairs.sizes, 1).astype(np.float32)

    @cached_property
    def whole(self) -> SparseRows:
        """Every item with the same weight. Rows sum to 1."""
        return self.pairs.with_values((1 / self.lengths).repeat(self.pairs.sizes))
