"""Call the readers that an input needs, and join what they give into a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from topickin.data.corpus import Corpus, ItemTable, Modality, SpareItems, with_recipe
from topickin.data.id_map import IdMap
from topickin.data.reading import assembly, bags, lines, words
from topickin.data.reading.bags import Bags
from topickin.data.reading.catalogue import Catalogue
from topickin.data.reading.gathering import Coded
from topickin.data.reading.item_tables import next_number, read_items, read_texts
from topickin.data.reading.log import Log
from topickin.data.reading.log_tables import read_log_table
from topickin.data.reading.log_times import places_in_sequence
from topickin.data.reading.python_objects import Documents, is_cut, is_matrix, is_text
from topickin.data.reading.text_folders import is_text_folder
from topickin.data.recipe import ReadOptions, TableRecipe
from topickin.data.scattered import Host
from topickin.errors import DataError, UsageError
from topickin.io import files
from topickin.io.layout import Layout
from topickin.notes import counted, each_note_once, note

_OF_RAW_TEXT = ("stop_words", "dictionary", "stem")


@dataclass(frozen=True)
class Reader:
    """Reads one input into a corpus that has every word, with the format and the columns in its recipe."""

    options: ReadOptions
    like: Corpus | None = None
    """The corpus of the model that the input is for, whose recipe fills in the options. None in training."""
    host: Host | None = None
    cancel: bool = True
    """Whether a log's negative rows cancel the likes of their pairs."""

    def read(self, data: Any) -> Corpus:
        options = self.options
        with each_note_once():  # on a cluster, the first part is opened here and on its worker
            if is_cut(data, options):
                corpus = self._tokenised(data)
            else:
                options.refuse(("vocab",), 'goes with `format="ldac"`, a matrix or a gensim corpus')
                corpus = self._texts(data) if is_text(data, options) else self._log_corpus(data)
        rows, pattern = options.rows, options.time_format
        if self.like is not None:
            rows = self.like.recipe.rows if rows is None else rows
            pattern = pattern or self.like.recipe.time_pattern
        return with_recipe(corpus, rows=(rows or "").strip() or None, time_pattern=pattern)

    def log(self, data: Any) -> Log:
        """The likes of a log in either of its formats, with no item table and no filter."""
        options = self.options
        if options.format != "sequences":
            try:
                log, chosen = read_log_table(data, options, self.like, self.host)
            except DataError as error:
                if self.like is None and is_text_folder(data, ReadOptions(format="text")):
                    raise DataError(f'{error}\nIf each file is a document, add `format="text"`.') from None
                raise
            return log.likes(chosen, self.cancel)
        if isinstance(data, Documents):
            users, tokens = bags.read_token_lists(data, options, next_number(self.like))
        else:
            users, tokens = lines.read_token_lines(data, self._line_layout(), self.host, holds_items=True)
        owners = Coded(users, tokens.documents).compact()
        recipe = TableRecipe(sep=options.sep, encoding=options.encoding)
        log = Log(owners, Coded(tokens.modality.vocabulary, tokens.words), recipe)
        return log if options.time else replace(log, times=places_in_sequence(owners), time_format="order")

    def item_words(self) -> Corpus:
        """The items of `items` and `words` that have words, as documents."""
        catalogue = self._items(weight=None)
        modalities = self._word_modalities(catalogue, IdMap())
        if not modalities:
            return Corpus(IdMap(), (), np.zeros(1, np.int64), np.zeros(0, np.uint32))
        return self._text_corpus(assembly.with_words(IdMap(), modalities), modalities, None, catalogue)

    def _log_corpus(self, data: Any) -> Corpus:
        options, like = self.options, self.like
        is_collective = like.is_collective if like else options.models_text or options.words is not None
        if not is_collective:
            options.refuse(
                ("min_docs", "max_docs", *_OF_RAW_TEXT), "is about text. For a log, see `min_users`"
            )
        whole = self._items(weight=None)
        if whole is None:
            options.refuse(("id",), "names a column of `items`. For a log, see `user` and `item`")
        catalogue = whole and whole.where(options.where)
        log = replace(self, options=replace(options, name=None, package=None) if whole else options).log(data)
        if like is None:
            _check_log(log, files.name_of(data), is_collective)
            if whole:
                check_overlap(whole.ids, whole.table.name, log.items.labels)
        if catalogue and options.where is not None:
            log = log.keep_listed(catalogue.ids)
        if options.min_users:
            log = log.keep_popular(options.min_users)

        if catalogue and log.times is not None:
            catalogue = catalogue.without("time")
        dates = None if log.times is not None else self._dates(catalogue)
        if is_collective:
            modalities = self._word_modalities(catalogue, log.items.labels)
            corpus = assembly.collective_corpus(log, modalities, catalogue, dates, bool(options.min_users))
        else:
            corpus = assembly.log_corpus(log, catalogue, dates)
            if whole and like is None:
                corpus = replace(corpus, spare_items=_spare_items(whole, corpus.item_ids))
        corpus = replace(corpus, models_time=like.models_time if like else options.named_time is not None)
        tables = {"data": log.recipe, "items": catalogue and catalogue.recipe}
        return with_recipe(corpus, format=options.format or "pairs", **tables)

    def _texts(self, data: Any) -> Corpus:
        """A table of `items` has the names and the columns for `where`. Either may have times or weights."""
        options = self.options
        options.refuse(
            ("user", "item", "rows", "min_users"), "is about a log. To join a log and texts, add `items`"
        )
        items = self._items(format=None, text=(), tags=(), id=None)
        of_texts = replace(options, name=None, package=None) if items else options
        texts = read_texts(data, of_texts, self.like, self.host, from_zero=self._counts_from_zero(items))
        last_number = int(texts.ids[len(texts.ids) - 1]) if texts.recipe.id is None else 0
        if items is None:
            texts = texts.where(options.where)
        elif items.recipe.time is not None:
            texts = texts.without("time")
        if items and items.name is not None:
            texts = replace(texts.without("name"), name=None)
        if items and texts.recipe.weight is not None:
            items = items.without("weight")
        ids = self._chosen(texts.ids, texts, items)
        if ids != texts.ids:
            texts = texts.keep(ids.positions(texts.ids) >= 0)
        corpus = self._text_corpus(ids, self._word_modalities(texts, ids), texts, items)
        return with_recipe(corpus, format="text", data=texts.recipe, last_number=last_number)

    def _tokenised(self, data: Any) -> Corpus:
        options = self.options
        unused = ("user", "item", "text", "tags", "weight", "words", "rows", "min_users", *_OF_RAW_TEXT)
        options.refuse(unused, "has no meaning for documents that are already cut into words")
        items = self._items()
        if items is None:
            options.refuse(("id", "name", "package"), "names a column of the table given by `items`")
        first = 0 if self._counts_from_zero(items) else next_number(self.like)
        if isinstance(data, Documents):
            ids, tokens = bags.read_token_lists(data, options, first)
        elif is_matrix(data):
            ids, tokens = bags.read_matrix(data, options, first)
        elif options.format == "ldac":
            ids, tokens = lines.read_ldac(data, options, first)
        else:
            ids, tokens = lines.read_token_lines(data, self._line_layout(), self.host)
        last_number = first + len(ids) - 1 if ids[0] == str(first) else 0
        modality = _as_modality_of((ids, tokens), self.like.modalities) if self.like else (ids, tokens)
        corpus = self._text_corpus(self._chosen(ids, None, items), [modality], None, items)
        layout = TableRecipe(sep=options.sep, encoding=options.encoding) if files.is_path(data) else None
        return with_recipe(corpus, format=options.format, data=layout, last_number=last_number)

    def _items(self, **changes: Any) -> Catalogue | None:
        options = replace(self.options, **changes)
        return None if options.items is None else read_items(options, self.like, self.host)

    def _line_layout(self) -> Layout:
        return self.options.layout((), self.like.recipe.data if self.like else None, is_log=True)

    def _counts_from_zero(self, items: Catalogue | None) -> bool:
        """Documents without ids count from 1, unless their item table counts from 0."""
        return self.like is None and items is not None and items.ids.find("0") >= 0

    def _chosen(self, ids: IdMap, texts: Catalogue | None, items: Catalogue | None) -> IdMap:
        """The documents that meet `where` in the table of `items`, and whose weight is not 0."""
        if items is not None:
            check_overlap(items.ids, items.table.name, ids)
            if self.options.where is not None:
                ids = ids.keep(items.where(self.options.where).ids.positions(ids) >= 0)
                if not len(ids):
                    raise DataError("`where` leaves nothing: no item that it keeps is a document. Loosen it.")
        if (table := self._table_with("weight", texts, items)) is None:
            return ids
        kept = table.weights_of(ids) > 0
        if not kept.any():
            raise DataError(f"{table.table.name}: every text has the weight 0. Check the column of `weight`.")
        if not kept.all():
            note(f"Skipped {counted(int((~kept).sum()), 'row')} of weight 0.")
        return ids.keep(kept)

    def _text_corpus(
        self, ids: IdMap, modalities: Sequence[Bags], texts: Catalogue | None, items: Catalogue | None
    ) -> Corpus:
        table = ItemTable() if texts is None else texts.item_table(ids)
        if items is not None:
            own, table = table, items.item_table(ids)
            table = replace(table, names=table.names or own.names, texts=own.texts or table.texts)
        weighed = self._table_with("weight", texts, items)
        weights = None if weighed is None else weighed.weights_of(ids)
        corpus = assembly.text_corpus(ids, modalities, table, self._dates(texts, items), weights)
        return with_recipe(corpus, items=items and items.recipe)

    def _dates(self, *tables: Catalogue | None) -> assembly.Dates | None:
        """A function that gives the times of items, if one of these tables has them."""
        table, like = self._table_with("time", *tables), self.like
        if table is None:
            return None
        return lambda ids: table.times_of(ids, self.options.time_format, like)

    def _table_with(self, role: str, *tables: Catalogue | None) -> Catalogue | None:
        """The table that has the times or the weights. If an option names their column, one must."""
        present = [table for table in tables if table is not None]
        found = next((table for table in present if getattr(table.recipe, role) is not None), None)
        column = self.options.named_time if role == "time" else self.options.weight
        if found is None and column is not None:
            if not present:
                raise UsageError(f"`{role}` names a column of the table given by `items`.")
            present[0].table.find(column, role)
        return found

    def _word_modalities(self, catalogue: Catalogue | None, items: IdMap) -> list[Bags]:
        """The tokens of the catalogue's modelled columns, then those of `words`."""
        options, like = self.options, self.like
        modalities: list[Bags] = []
        if catalogue is not None:
            cut = (
                words.cut_columns_like(catalogue, like.modalities, options.threads)
                if like
                else words.cut_columns(catalogue, options)
            )
            modalities = [(catalogue.ids, tokens) for tokens in cut]
        if options.words is not None:
            table = bags.read_word_table(options.words)
            if like is None:
                check_overlap(table[0], "the table of `words`", items)
            if catalogue is not None and options.where is not None:
                table = assembly.keep_owners(table, catalogue.ids)
            if like:
                table = _as_modality_of(table, [each for each in like.modalities if each.text is None])
            modalities.append(table)
        return modalities


def _as_modality_of(cut: Bags, like: Sequence[Modality]) -> Bags:
    """Give pre-cut words the model's modality that came pre-cut, or else its first one of words."""
    choices = [modality for modality in like if modality.role != "users"]
    if not choices:
        raise UsageError("The model was trained without `words`, so it cannot take them.")
    ids, tokens = cut
    modality = min(choices, key=lambda modality: modality.text is not None)
    return ids, replace(tokens, modality=replace(modality, vocabulary=tokens.modality.vocabulary))


def _spare_items(catalogue: Catalogue, items: IdMap) -> SpareItems | None:
    spare = catalogue.ids.keep(items.positions(catalogue.ids) < 0)
    return SpareItems(spare, catalogue.item_table(spare)) if len(spare) else None


def _check_log(log: Log, name: str, is_collective: bool) -> None:
    if not len(log):
        raise DataError(f"{name}: no row is left to learn from. Check `rows` and `weight`.")
    if max(len(log.users.labels), len(log.items.labels)) == len(log) > 1 and not is_collective:
        note(
            "Each user, or each item, has only one row, so this is hardly a log. If these are documents, "
            'add `text=COLUMN`, `format="text"` or `format="tokens"`. '
            'If a line has many items, add `format="sequences"`.'
        )


def check_overlap(listed: IdMap, name: str, items: IdMap) -> None:
    missing = np.flatnonzero(listed.positions(items) < 0)
    if len(missing) == len(items) > 0:
        raise DataError(
            f"No id in {name} is an item of the data: it has ids like {listed[0][:50]!r}, "
            f"the data like {items[0][:50]!r}.\nName the columns of ids with `id` and `item`."
        )
    if len(missing):
        note(f"{name} lacks {counted(len(missing), 'item')} of the data, such as {items[missing[0]]!r}.")
