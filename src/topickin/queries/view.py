"""A trained model as queries see it: its ids and names, and a cache for the tables that they derive."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from topickin.data.id_map import IdMap
from topickin.data.sparse_rows import SparseRows
from topickin.errors import UnknownIdError, UsageError
from topickin.machine import available_cores
from topickin.parallel import one_blas_thread, run_all
from topickin.queries.answer import Answer, Column, Lookup, rounded
from topickin.storage.schema import Trained
from topickin.topics.edits import merged_chain

Piece = TypeVar("Piece")
Builder = TypeVar("Builder", bound=Callable[..., Any])


class View:
    """What every query starts from. `shown` is the chain whose topics users see."""

    def __init__(self, trained: Trained, threads: int | None = None) -> None:
        self.trained, self.corpus = trained, trained.corpus
        self.shown = merged_chain(trained.chains[0], trained.edits)
        self.threads = threads or available_cores()
        self.tables: dict[Callable[..., Any], dict[Hashable, Any]] = {}

    def find_items(self, ids: Sequence[str]) -> np.ndarray:
        return _find(self.corpus.item_ids, ids, "item")

    def find_users(self, ids: Sequence[str]) -> np.ndarray:
        return _find(self.user_ids, ids, "user")

    @property
    def user_ids(self) -> IdMap:
        self.require_users("has no users")
        if self.trained.is_public:
            raise UsageError(
                "This is a public model: it holds nothing about users. Pass their items as `history`."
            )
        assert self.corpus.user_ids is not None
        return self.corpus.user_ids

    def require_users(self, consequence: str) -> None:
        if self.trained.item_users is None:
            raise UsageError(
                f"This model was trained on text alone, so it {consequence}. Train it on a log too."
            )

    def require_words(self, query: str) -> None:
        if self.corpus.is_log:
            raise UsageError(
                f"{query} needs words, and this model was trained on a log alone.\n"
                "Train it with `items` and `text`."
            )

    def item_columns(self, items: np.ndarray, scores: np.ndarray) -> dict[str, Column]:
        """`item, name, score`, then `package` where there is one."""
        table = self.corpus.items
        columns: dict[str, Column] = {
            "item": Lookup(self.corpus.item_ids, items),
            "name": self.names(items),
            "score": rounded(scores),
        }
        if table.packages is not None:
            columns["package"] = Lookup(table.packages, items)
        return columns

    def names(self, items: np.ndarray) -> Column:
        names = self.corpus.items.names
        return [""] * len(items) if names is None else Lookup(names, items)

    def titles(self, items: np.ndarray) -> list[str]:
        """Each item's name, or its id where it has none."""
        ids, names = self.corpus.item_ids, self.corpus.items.names
        return [(names and names[item]) or ids[item] for item in items.tolist()]

    def lists(self, queries: Lookup, ranked: SparseRows) -> Answer:
        """The table of `similar`, `recommend` and `search`."""
        return Answer(
            {
                "query": Lookup(queries.labels, queries.positions.repeat(ranked.sizes)),
                "rank": ranked.ranks(),
                **self.item_columns(ranked.columns, ranked.values),
            }
        )

    def in_pieces(
        self, answer: Callable[[np.ndarray], Piece], rows: np.ndarray, size: int
    ) -> Iterator[Piece]:
        """Answer for `size` rows at a time, on all threads, holding only a few pieces. Gives at least one."""
        size = max(1, size)
        yield answer(rows[:size])  # alone, because it builds the tables that the others share
        step = size * 4 * self.threads
        for first in range(size, len(rows), step):
            some = rows[first : first + step]
            with one_blas_thread():
                pieces = run_all(answer, np.split(some, range(size, len(some), size)), self.threads)
            yield from pieces


def derived(most: int = 1) -> Callable[[Builder], Builder]:
    """Cache a function of a view on that view, for up to `most` values of its other arguments.

    The tables then die with the model, which a global cache would keep alive.
    """

    def decorate(build: Builder) -> Builder:
        @wraps(build)
        def cached(view: View, *arguments: Hashable) -> Any:
            results = view.tables.setdefault(build, {})
            try:
                return results[arguments]
            except KeyError:
                if len(results) >= most:
                    results.clear()
            return results.setdefault(arguments, build(view, *arguments))

        return cast(Builder, cached)

    return decorate


@derived(16)
def allowed_items(view: View, where: str | None) -> np.ndarray | None:
    """The mask of the items that meet a condition; None if there is no condition."""
    if where is None:
        return None
    from topickin.data.where import matching

    return matching(view.corpus.items, where)


def unknown_ids(noun: str, ids: IdMap | Sequence[str], unknown: np.ndarray) -> UnknownIdError:
    """The error for the ids at which the mask `unknown` is true."""
    examples = ", ".join(repr(ids[at]) for at in np.flatnonzero(unknown)[:5])
    return UnknownIdError(f"The model has no {noun} {examples}.")


def _find(known: IdMap, ids: Sequence[str], noun: str) -> np.ndarray:
    positions = known.positions(ids)
    if -1 in positions.tolist():
        raise unknown_ids(noun, ids, positions < 0)
    return positions
