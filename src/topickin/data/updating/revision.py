"""The corpus after an update: what reading all the data at once would have given."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from topickin.data.corpus import Corpus, with_recipe
from topickin.data.ignored import cancelled, set_aside
from topickin.data.reading.item_tables import read_items, read_texts
from topickin.data.reading.new_data import read_like, read_pairs_like
from topickin.data.reading.python_objects import as_documents
from topickin.data.recipe import ReadOptions
from topickin.data.subsets import keep_tokens
from topickin.data.updating.filters import FreshTable, apply_filters
from topickin.data.updating.item_tables import split_spare_items, with_rows
from topickin.data.updating.merging import merge, with_times_like
from topickin.data.updating.ordering import in_id_order
from topickin.data.updating.removal import Removals, remove, tidied, without_tokens
from topickin.data.updating.repeats import matching_rows
from topickin.data.vocabulary import split_vocabulary, with_all_words
from topickin.errors import DataError, UsageError
from topickin.io import files
from topickin.notes import each_note_once, note


class Revision(NamedTuple):
    corpus: Corpus
    origins: np.ndarray
    """For each token, its position in the model's own corpus, or `NEW`."""
    erases: bool = False
    """Whether the user asked for something to be forgotten."""

    def then(self, corpus: Corpus, origins: np.ndarray, erases: bool = False) -> "Revision":
        """After one more step, whose `origins` are positions in this revision's corpus."""
        combined = np.append(self.origins, self.origins.dtype.type(-1)).take(origins)
        return Revision(corpus, combined, self.erases or erases)


def revise(old: Corpus, data: Any, options: ReadOptions, keep_repeats: bool, removals: Removals) -> Revision:
    """Read the new data by the model's recipe, merge it, carry out the removals, and apply the filters."""
    full, origins = with_all_words(_with_filters_of(old, options))
    options = replace(options, where=None, min_users=None, items=files.rereadable(options.items))
    with each_note_once():  # a table is read more than once
        new, fresh = _read(full, data, options)
        rows = None if removals.rows is None else read_pairs_like(removals.rows, full, _layout(options, data))

    now = Revision(replace(full, waiting=None, spare_items=None), origins.astype(np.int32))
    if old.waiting is not None:
        now = now.then(*merge(now.corpus, old.waiting.corpus, keep_repeats=True))
    if new is not None and new.modalities:
        now = _add(now, new, keep_repeats)
    if old.spare_items is not None:
        now = now._replace(corpus=with_rows(now.corpus, old.spare_items.ids, old.spare_items.table))
    if fresh is not None and options.items is not None:
        _check_overlap(now.corpus, fresh)
        now = now._replace(corpus=with_rows(now.corpus, fresh.ids, fresh.rows))
    if (removed := remove(now.corpus, removals, rows)) is not None:  # last, so no export brings them back
        now = now.then(*removed, erases=True)
        if removals.users is not None or rows is not None:
            now = _without_order_of_arrival(now)
    now = now._replace(corpus=split_spare_items(now.corpus))
    if now.corpus.recipe.where is not None or now.corpus.recipe.min_users:
        now = now.then(*apply_filters(old, now.corpus, fresh))
    if not len(now.origins):
        raise DataError(
            "This update would leave the model with no data. Check the rows and the lists of ids."
        )
    return now.then(*split_vocabulary(now.corpus, old.recipe.min_docs, old.recipe.max_docs))


def _add(now: Revision, new: Corpus, keep_repeats: bool) -> Revision:
    """Merge the likes and the ignored rows of `new`. Where a row comes again, its new weight wins."""
    old = with_recipe(now.corpus, last_number=max(now.corpus.recipe.last_number, new.recipe.last_number))
    if new.recipe.format in ("pairs", "sequences"):
        old = with_recipe(old, rows=new.recipe.rows, time_pattern=new.recipe.time_pattern)
    has_times = new.recipe.data is not None and new.recipe.data.time is not None
    by_time = has_times and old.time_format not in (None, "order")
    new, arriving, ignored = with_times_like(new, old), new.ignored, old.ignored
    if new.user_ids and len(new.item_ids) > 1 and (old.item_ids.positions(new.item_ids) < 0).all():
        note("The model holds no item of the new rows. If it should, check their ids, `user` and `item`.")
    now = now.then(*merge(old, new, keep_repeats, by_time))
    if ignored is None and arriving is None:
        return now

    if ignored is not None and not keep_repeats:
        assert ignored.values is not None
        is_undone = matching_rows(ignored, new, by_time) & (
            ignored.values > 0 if by_time else ignored.values != 0
        )
        ignored = tidied(without_tokens(ignored, is_undone)[0])
    if arriving is not None:
        arriving = with_times_like(arriving, old)
        ignored = arriving if ignored is None else merge(ignored, arriving, keep_repeats, by_time)[0]
    corpus = replace(now.corpus, ignored=ignored)
    gone = cancelled(corpus)
    if gone.any():
        ignored = set_aside(corpus, gone).ignored
    if arriving is not None and not keep_repeats and old.recipe.rows is None:  # a 0 is then a weight
        assert arriving.values is not None
        zeros = keep_tokens(arriving, arriving.values == 0)
        gone |= matching_rows(corpus, zeros, by_time) & ~matching_rows(corpus, new, by_time)
    return now.then(*without_tokens(replace(corpus, ignored=ignored), gone))


def _without_order_of_arrival(now: Revision) -> Revision:
    """The order of the items would still show which of them an erased user brought."""
    if now.corpus.user_ids is None:
        return now
    corpus, origins = in_id_order(now.corpus)
    return now.then(replace(corpus, ignored=corpus.ignored and in_id_order(corpus.ignored)[0]), origins)


def _with_filters_of(old: Corpus, options: ReadOptions) -> Corpus:
    """`old` with the update's own filters in its recipe. An empty `where`, or 0 users, ends one."""
    if options.where is not None:
        old = with_recipe(old, where=options.where.strip() or None)
    if options.min_users is not None:
        if old.user_ids is None:
            raise UsageError("This model was trained on text alone, so it has no users for `min_users`.")
        old = with_recipe(old, min_users=options.min_users or None)
    return old


def _read(like: Corpus, data: Any, options: ReadOptions) -> tuple[Corpus | None, FreshTable | None]:
    """The new rows, and the whole table of items that came with them."""
    where, new = like.recipe.where, None
    if where is not None:
        data = files.rereadable(as_documents(data, options))
    if data is not None or (like.is_collective and (options.items is not None or options.words is not None)):
        try:
            new = read_like(data, like, options)
        except DataError as error:
            if where is None:
                raise
            try:  # as in training, an item that fails the condition needs no time or weight
                new = read_like(data, like, replace(options, where=where))
            except (DataError, UsageError):
                raise error from None
    if options.items is not None:
        table = read_items(options, like)
    elif where is not None and new is not None and new.items.columns is not None:
        table = read_texts(data, options, like)
        table = replace(table, texts={})
    else:
        return new, None
    return new, FreshTable(table.table.name, table.ids, table.item_table(table.ids))


def _layout(options: ReadOptions, data: Any) -> ReadOptions:
    """The options for the table of pairs to remove. With new rows as well, they describe those alone."""
    return options if data is None else ReadOptions()


def _check_overlap(corpus: Corpus, fresh: FreshTable) -> None:
    if (corpus.item_ids.positions(fresh.ids) >= 0).any():
        return
    cause = f"No id in {fresh.name} is an item of the model: it has ids like {fresh.ids[0][:50]!r}"
    if not corpus.is_log:
        raise DataError(f"{cause}, the model like {corpus.item_ids[0][:50]!r}.\nName their column with `id`.")
    note(f"{cause}. Its rows are kept for items that are still to come.")
