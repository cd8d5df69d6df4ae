"""The corpus after an update: read the new data, merge it, remove ids, and apply the model's filters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from topickin.data.corpus import Corpus
from topickin.data.reading.item_tables import read_items, read_texts
from topickin.data.reading.new_data import read_like
from topickin.data.reading.python_objects import as_documents
from topickin.data.reading.read import read_item_table
from topickin.data.recipe import ReadOptions, Recipe
from topickin.data.updating.filters import FreshTable, apply_filters
from topickin.data.updating.item_tables import refresh_items
from topickin.data.updating.merging import merge, remove
from topickin.errors import DataError, UsageError
from topickin.io import files
from topickin.notes import each_note_once, note


def revise(
    old: Corpus,
    data: Any,
    options: ReadOptions,
    keep_repeats: bool,
    items: Sequence[str],
    users: Sequence[str],
) -> tuple[Corpus, np.ndarray]:
    """`old` with `data` and without these items and users, and each token's old position or -1."""
    recipe = _recipe(old, options)
    options = replace(options, where=None, min_users=None, items=files.rereadable(options.items))
    corpus, origins = replace(old, recipe=recipe, waiting=None), np.arange(len(old.words))
    with each_note_once():  # a table is read more than once
        new, fresh = _read(old, data, options, recipe.where)
        if new is not None:
            _check_ids(old, new)
        if old.waiting is not None:
            new = old.waiting.corpus if new is None else merge(old.waiting.corpus, new, keep_repeats)[0]
        if new is not None:
            corpus, origins = merge(corpus, new, keep_repeats)
        if items or users:  # after the merge, so that an overlapping export cannot bring them back
            corpus, kept = remove(corpus, items, users)
            origins = origins[kept]
        if options.items is not None:
            corpus = refresh_items(corpus, read_item_table(_with_texts(old, options), corpus.item_ids))
    corpus, kept = apply_filters(old, corpus, fresh)
    return corpus, origins[kept]


def _check_ids(old: Corpus, new: Corpus) -> None:
    """A log whose ids are written in another way would pass for one of only new users and items."""
    if not new.user_ids or not old.user_ids:
        return
    for noun, held, arriving in (("item", old.item_ids, new.item_ids), ("user", old.user_ids, new.user_ids)):
        if arriving.packed.count(b".0\0") == len(arriving) and b".0\0" not in held.packed:
            raise DataError(
                f"Every {noun} id of the new rows ends in .0, and none of the model's does. "
                "They were saved as floats.\nExport the rows again with the ids as text."
            )
    if len(new.item_ids) > 1 and (old.item_ids.positions(new.item_ids) < 0).all():
        note("The model holds no item of the new rows. If it should, check their ids, `user` and `item`.")


def _with_texts(old: Corpus, options: ReadOptions) -> ReadOptions:
    """The options with the model's text columns named, so that they are not stored or taken for names."""
    settings = {modality.name: modality.text for modality in old.modalities if modality.text}
    if options.models_text or not settings:
        return options
    table = read_items(options).table
    present = [name for name in settings if table.position(name) is not None]
    tags = tuple(name for name in present if settings[name].separator)
    return replace(options, format=None, text=tuple(name for name in present if name not in tags), tags=tags)


def _recipe(old: Corpus, options: ReadOptions) -> Recipe:
    """The model's recipe, with the update's own filters. An empty `where`, or 0 users, ends one."""
    recipe = old.recipe
    if options.where is not None:
        recipe = replace(recipe, where=options.where.strip() or None)
    if options.min_users is not None:
        if old.user_ids is None:
            raise UsageError("This model was trained on text alone, so it has no users for `min_users`.")
        recipe = replace(recipe, min_users=options.min_users or None)
    return recipe


def _read(
    old: Corpus, data: Any, options: ReadOptions, where: str | None
) -> tuple[Corpus | None, FreshTable | None]:
    """The new rows, and the table by which `where` judges them."""
    if where is None:
        return None if data is None else read_like(data, old, options), None
    data, new = files.rereadable(as_documents(data)), None
    if data is not None:
        try:
            new = read_like(data, old, options)
        except DataError:
            if options.time is None and options.weight is None:
                raise
            # As in training, an item that fails the condition needs no time or weight.
            new = read_like(data, old, replace(options, where=where))
    if options.items is not None:
        table = read_items(options)
    elif new is not None and new.items.columns is not None:
        table = read_texts(data, options, old.modalities)
    else:
        return new, None
    return new, FreshTable(table.table.name, table.ids, replace(table, texts={}).item_table(table.ids))
