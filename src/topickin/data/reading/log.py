"""A log as it comes from a file: its rows in their own order, before they are grouped into documents."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from topickin.data.building import Tokens, build_corpus
from topickin.data.corpus import Corpus, ItemTable, Modality, TimeFormat
from topickin.data.id_map import IdMap
from topickin.data.ignored import Cancellations, is_cancelled
from topickin.data.reading.gathering import Coded
from topickin.data.recipe import TableRecipe
from topickin.data.scattered import by_pieces, collected, joined, take
from topickin.data.vocabulary import users_per_item
from topickin.errors import DataError
from topickin.notes import counted, note


@dataclass(frozen=True, eq=False)
class Log:
    """Each array has a value for each row, and is scattered if the workers of a cluster read the log."""

    users: Coded
    items: Coded
    recipe: TableRecipe
    values: np.ndarray | None = None
    """float32 weights."""
    times: np.ndarray | None = None
    time_format: TimeFormat | None = None
    ignored: Corpus | None = None
    """The rows that are no likes; see `topickin.data.ignored`."""
    details: tuple[IdMap, ItemTable] | None = None
    """Items, and the names and packages that columns of the log give them."""

    def __len__(self) -> int:
        return len(self.users.numbers)

    def as_corpus(self, items: ItemTable | None = None) -> Corpus:
        """The log with users as documents."""
        modality = Modality("items", "items", self.items.labels)
        tokens = Tokens(modality, self.users.numbers, self.items.numbers, self.values, self.times)
        return replace(
            build_corpus(self.users.labels, [tokens], items, self.time_format), ignored=self.ignored
        )

    def likes(self, chosen: np.ndarray | None, cancel: bool) -> "Log":
        """The `chosen` rows of positive weight that nothing cancels. The others become `ignored`."""
        if chosen is None and self.values is None:
            return self
        values = _values(self.users.numbers, self.values, chosen)
        negative = _cancels(values, cancel)
        users, items, times = self.users.numbers, self.items.numbers, self.times
        until = None if times is None else _fetched(times, negative)
        by = Cancellations.of(_fetched(users, negative), _fetched(items, negative), until)
        liked = _is_liked(values, is_cancelled(users, items, times, by))
        if _all(liked):
            return self
        others = replace(self, values=values)._rows(_negated(liked), Coded.keep)
        ignored = collected(others.as_corpus())
        _report(ignored, len(self), has_condition=chosen is not None, has_weights=self.values is not None)
        return replace(self._rows(liked, Coded.renumbered), ignored=ignored)

    def keep_listed(self, listed: IdMap) -> "Log":
        """The rows of the items that `where` left."""
        return self._keep_items(listed.positions(self.items.labels) >= 0, "where")

    def keep_popular(self, min_users: int) -> "Log":
        bare = replace(self, values=None, times=None, time_format=None)
        return self._keep_items(users_per_item(bare.as_corpus()) >= min_users, "min_users")

    def _keep_items(self, wanted: np.ndarray, option: str) -> "Log":
        """Users who are left with no row go too."""
        if len(wanted) and not wanted.any():
            raise DataError(f"`{option}` leaves nothing: it removes every item of the log. Loosen it.")
        kept = self if wanted.all() else self._rows(take(wanted, self.items.numbers), Coded.keep)
        note(
            f"`{option}` removed {counted(len(wanted) - len(kept.items.labels), 'item')}, "
            f"{counted(len(self) - len(kept), 'row')} and "
            f"{counted(len(self.users.labels) - len(kept.users.labels), 'user')} from the log."
        )
        return kept

    def _rows(self, mask: np.ndarray, keep: Callable[[Coded, np.ndarray], Coded]) -> "Log":
        values, times = (each if each is None else take(each, mask) for each in (self.values, self.times))
        return replace(
            self, users=keep(self.users, mask), items=keep(self.items, mask), values=values, times=times
        )


def _report(ignored: Corpus, rows: int, *, has_condition: bool, has_weights: bool) -> None:
    assert ignored.values is not None
    negative, cancelled = int((ignored.values < 0).sum()), int((ignored.values > 0).sum())
    zero = len(ignored.values) - negative - cancelled
    causes = ["left out by `rows`"] * has_condition + ["of weight 0"] * has_weights
    parts = [f"{counted(zero, 'row')} {' or '.join(causes)}"] * bool(zero)
    parts += [f"{counted(negative, 'row')} of negative weight"] * bool(negative)
    parts += [f"the {counted(cancelled, 'row')} that those cancel"] * bool(cancelled)
    note(
        f"Of {counted(rows, 'row')}, nothing is learned from {', '.join(parts)}. "
        "They still keep their items out of their users' lists."
    )


@by_pieces()
def _values(users: np.ndarray, weights: np.ndarray | None, chosen: np.ndarray | None) -> np.ndarray:
    values = np.ones(len(users), np.float32) if weights is None else weights
    return values if chosen is None else np.where(chosen, values, np.float32(0))


@by_pieces()
def _cancels(values: np.ndarray, cancel: bool) -> np.ndarray:
    return (values < 0) & cancel


@by_pieces()
def _is_liked(values: np.ndarray, cancelled: np.ndarray) -> np.ndarray:
    return (values > 0) & ~cancelled


@by_pieces(all)
def _all(mask: np.ndarray) -> bool:
    return bool(mask.all())


@by_pieces()
def _negated(mask: np.ndarray) -> np.ndarray:
    return ~mask


@by_pieces(joined)
def _fetched(array: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return array[mask]
