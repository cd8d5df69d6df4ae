"""The filters `where` and `min_users` in an update. An item that fails them waits, with its rows."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from topickin.data.corpus import Corpus, ItemTable, Waiting
from topickin.data.id_map import IdMap
from topickin.data.updating.removal import without
from topickin.data.vocabulary import users_per_item
from topickin.data.where import MissingColumnError, matching
from topickin.errors import DataError, UsageError
from topickin.notes import counted, note


class FreshTable(NamedTuple):
    """The item table that came with an update, with all its rows."""

    name: str
    ids: IdMap
    rows: ItemTable


def apply_filters(old: Corpus, merged: Corpus, fresh: FreshTable | None) -> tuple[Corpus, np.ndarray]:
    """The part of `merged` that passes its recipe's filters, and the positions of that part's tokens."""
    ids, filters = merged.item_ids, merged.recipe
    held = old.item_ids.positions(ids) >= 0
    meets = _meets_where(old, merged, held, filters.where, fresh)
    passes = meets & (users_per_item(merged) >= filters.min_users) if filters.min_users else meets
    if not (passes[merged.words] if merged.is_log else merged.lengths[passes]).any():
        raise DataError("The model's `where` and `min_users` would leave no item. Give looser ones.")

    _report(f'`where="{filters.where}"`', ~meets, held, ids)
    _report(f"`min_users={filters.min_users}`", meets & ~passes, held, ids)
    before = old.waiting.corpus if old.waiting else None
    if before is not None and (joining := passes & (before.item_ids.positions(ids) >= 0)).any():
        note(f"The filters now let in {_some(joining, ids)}, with the rows of earlier updates.")
    if passes.all():
        return merged, np.arange(len(merged.words))
    waiting = Waiting(
        replace(without(merged, passes)[0], ignored=None, spare_items=None), ids.keep(meets & ~passes)
    )
    note("What is left out waits in the model's file, and joins with all its rows once it passes.")
    kept, positions = without(merged, ~passes)
    return replace(kept, waiting=waiting), positions


def _meets_where(
    old: Corpus, merged: Corpus, held: np.ndarray, where: str | None, fresh: FreshTable | None
) -> np.ndarray:
    """A mask of the items of `merged` that meet `where`.

    The fresh table decides where it has a value. Otherwise the last verdict stands; a new item fails.
    """
    ids, waiting = merged.item_ids, old.waiting
    if where is None:
        return np.ones(len(ids), bool)
    meets = held | ((waiting.approved if waiting else IdMap()).positions(ids) >= 0)
    if where != old.recipe.where:
        try:
            meets = matching(merged.items, where)
        except MissingColumnError:  # it may be modelled text, which only the fresh table has
            if fresh is None:
                raise
            matching(fresh.rows, where)
    is_new = ~held
    if waiting is not None:
        is_new &= waiting.corpus.item_ids.positions(ids) < 0
    with suppress(MissingColumnError):  # an earlier table may have described a new item
        passes, fails = (matching(merged.items, where, answer) for answer in (True, False))
        meets, is_new = meets | (is_new & passes), is_new & ~passes & ~fails
    if fresh is None:
        if (unjudged := is_new & ~meets).any():
            note(f"`where` needs a row for each new item. Give `items` to judge {_some(unjudged, ids)}.")
        return meets
    try:
        passing, failing = (fresh.ids.keep(matching(fresh.rows, where, answer)) for answer in (True, False))
    except MissingColumnError as error:
        cause = f'{fresh.name} lacks the column {error.column!r} of the model\'s `where="{where}"`'
        if merged.is_collective:  # a row that came with no users can wait for a better table
            is_new &= users_per_item(merged) > 0
        if is_new.any():
            raise UsageError(
                f"{cause}, so {_some(is_new, ids)} cannot be judged.\n"
                'Add the column, give another `where`, or end the filter with `where=""`.'
            ) from None
        note(f"{cause}, so the same items take part as before.")
        return meets
    return (meets | (passing.positions(ids) >= 0)) & (failing.positions(ids) < 0)


def _report(option: str, failing: np.ndarray, held: np.ndarray, ids: IdMap) -> None:
    if (outside := failing & ~held).any():
        note(f"{option} leaves out {_some(outside, ids)}.")
    if (leaving := failing & held).any():
        note(f"{option} takes out of the model {_some(leaving, ids)}.")


def _some(chosen: np.ndarray, ids: IdMap) -> str:
    count, first = int(chosen.sum()), ids[int(chosen.argmax())][:50]
    return f"the item {first!r}" if count == 1 else f"{counted(count, 'item')} (such as {first!r})"
