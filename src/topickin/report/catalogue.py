"""The items and words that a report holds, as tables by column. A row refers to another by its place."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from topickin.data.arrays import count_ids
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best_entries, column_leaders
from topickin.queries.item_vectors import neighbour_index
from topickin.queries.search import snippets
from topickin.queries.topic_tables import item_mixtures, word_labels
from topickin.queries.topics import word_kinds
from topickin.report.labels import clipped, text_width
from topickin.report.scope import Scope, short, values_in
from topickin.text.snippets import opening

MOST_ITEMS, MOST_WORDS = 10_000, 8_000
"""Beyond those that lead a topic, items and words are added up to these numbers, the commonest first."""
_NEIGHBOURS, _QUERIES_AT_ONCE = 8, 256
_ITEM_TOPICS, _ITEM_WORDS, _WORD_TOPICS, _FLOW_ITEMS = 8, 10, 6, 3
_NAME_WIDTH, _OPENING_WIDTH, _SNIPPET_WIDTH = 120, 56, 200


@dataclass(frozen=True, eq=False)
class Catalogue:
    scope: Scope

    @cached_property
    def items(self) -> np.ndarray:
        """The subjects' leaders, the leaders' nearest items and the best known.

        They are ordered by size and id. The model's own order would spell out the first user's history.
        """
        scope = self.scope
        leaders = np.unique(np.concatenate(list(scope.leading_items.values())))
        needed = np.union1d(leaders, self._leading_terms) if scope.view.corpus.is_log else leaders
        wanted = np.flatnonzero(scope.allowed)
        wanted = wanted[np.argsort(-self.scope.item_sizes[wanted], kind="stable")]
        if len(wanted) > MOST_ITEMS:
            near = self._neighbours(leaders, scope.allowed)
            nearest = near.columns[np.argsort(near.ranks(), kind="stable")]
            wanted = np.concatenate([nearest[: MOST_ITEMS // 2], wanted])
        items = _filled(needed, wanted, MOST_ITEMS)
        keys = zip(
            (-scope.item_sizes[items]).tolist(), scope.view.corpus.item_ids.take(items), items, strict=True
        )
        return np.array([item for _, _, item in sorted(keys)])

    @cached_property
    def words(self) -> np.ndarray:
        """The subjects' leaders and the commonest, sorted. A log has none."""
        if self.scope.view.corpus.is_log:
            return np.zeros(0, np.int64)
        return _filled(self._leading_terms, np.argsort(-self.scope.term_sizes, kind="stable"), MOST_WORDS)

    @cached_property
    def item_places(self) -> np.ndarray:
        """Each of the model's items' place in `items`, or -1."""
        return _places(self.items, len(self.scope.allowed))

    @cached_property
    def term_places(self) -> np.ndarray:
        """The same for what topics are made of: words, or a log's items."""
        is_log = self.scope.view.corpus.is_log
        return self.item_places if is_log else _places(self.words, len(self.scope.term_sizes))

    @cached_property
    def mixtures(self) -> SparseRows:
        """The held items x subjects."""
        view = self.scope.view
        return self.scope.with_themes(item_mixtures(view, view.shown.item_counts.take(self.items)))

    def item_table(self, details: list[list[str]]) -> dict[str, list[Any]]:
        """`details` has some more columns of text for the held items."""
        view, items = self.scope.view, self.items
        near = self._neighbours(items, self.item_places >= 0)
        names = [""] * len(items) if view.corpus.items.names is None else view.corpus.items.names.take(items)
        texts = [clipped(text, _SNIPPET_WIDTH) for text in snippets(view, items, _SNIPPET_WIDTH)]
        topics = self.scope.main_topics(self.mixtures, _ITEM_TOPICS, 0.02)
        return {
            "id": view.corpus.item_ids.take(items),
            "name": list(map(_title, names, texts)),
            "size": self.scope.item_sizes[items].tolist(),
            "details": [[column[at] for column in details] for at in range(len(items))],
            "snippet": texts,
            "topics": _by_row(topics, (topics.columns + 1).tolist(), short(topics.values)),
            "near": _by_row(
                near, self.item_places[near.columns].tolist(), near.values.astype(float).round(2).tolist()
            ),
            **(
                {"total": self.scope.term_sizes[items].tolist()}
                if view.corpus.is_log
                else {"words": self._key_words()}
            ),
        }

    def word_table(self) -> dict[str, list[Any]]:
        corpus, words = self.scope.view.corpus, self.words
        if corpus.is_log:
            return {"label": []}
        topics = self.scope.main_topics(self.scope.term_shares.take(words), _WORD_TOPICS, 0.04)
        leaders = _columns_by_row(self._flows(topics))
        return {
            "label": word_labels(corpus).take(words),
            "kind": word_kinds(corpus, words).positions.tolist(),
            "size": self.scope.term_sizes[words].tolist(),
            "documents": self._documents.tolist(),
            "topics": _by_row(topics, (topics.columns + 1).tolist(), short(topics.values), leaders),
        }

    @cached_property
    def _documents(self) -> np.ndarray:
        """How many of the model's items have each held word."""
        return count_ids(self.scope.bags.columns, self.scope.bags.width)[self.words]

    @cached_property
    def _bags(self) -> SparseRows:
        """The held items x the held words."""
        bags = self.scope.bags.take(self.items)
        bags = bags.keep(self.term_places[bags.columns] >= 0)
        return SparseRows(
            bags.indptr, self.term_places[bags.columns].astype(np.uint32), bags.values, len(self.words)
        )

    def _key_words(self) -> list[list[int]]:
        """Each held item's most telling words, by TF-IDF."""
        rarity = np.log1p(len(self.scope.bags) / self._documents[self._bags.columns])
        scores = (np.sqrt(self._bags.values) * rarity).astype(np.float32)
        return _columns_by_row(best_entries(self._bags.with_values(scores), _ITEM_WORDS))

    def _flows(self, topics: SparseRows) -> SparseRows:
        """For each entry of `topics`, a word's topic, the places of its leading items that have the word.

        An item counts for that one of the word's topics of which it has most.
        """
        bags = self._bags
        items, words = bags.entry_rows(), bags.columns
        entries, shares = np.zeros(len(items), np.uint32), np.zeros(len(items))
        for rank in range(_WORD_TOPICS):
            pairs = np.flatnonzero(topics.sizes[words] > rank)
            entry = topics.indptr[words[pairs]] + rank
            share = values_in(self.mixtures, items[pairs], topics.columns[entry])
            is_more = share > shares[pairs]
            entries[pairs[is_more]], shares[pairs[is_more]] = entry[is_more], share[is_more]
        scores = (shares * np.sqrt(bags.values)).astype(np.float32)
        table = SparseRows(bags.indptr, entries, scores, len(topics.columns)).keep(scores > 0)
        users = self.scope.view.trained.item_users
        return column_leaders(table if users is None else table.scaled(users[self.items] + 1), _FLOW_ITEMS)

    def _neighbours(self, items: np.ndarray, among: np.ndarray) -> SparseRows:
        view, n = self.scope.view, min(_NEIGHBOURS, len(among))
        pieces = view.in_pieces(
            lambda some: neighbour_index(view).of_items(some, n, among), items, _QUERIES_AT_ONCE
        )
        return SparseRows.stacked(pieces)

    @cached_property
    def _leading_terms(self) -> np.ndarray:
        subjects = np.array(self.scope.subjects)
        lists = (rows.take(subjects) for kind in self.scope.leading_terms for rows in kind.values())
        return np.unique(np.concatenate([rows.columns for rows in lists]))


def _filled(needed: np.ndarray, wanted: np.ndarray, most: int) -> np.ndarray:
    """All of `needed`, and the first of `wanted` while there are fewer than `most`, sorted."""
    queue = np.concatenate([needed, wanted[: 2 * most]]).astype(np.int64)
    firsts = np.sort(np.unique(queue, return_index=True)[1])
    return np.sort(queue[firsts[: max(most, len(needed))]])


def _title(name: str, snippet: str) -> str:
    """A text without a title is named by its start. A line of that is enough, since the snippet goes on."""
    if text_width(name[:_NAME_WIDTH]) > _OPENING_WIDTH and name[:8] == snippet[:8] and name != snippet:
        return opening(snippet, len(clipped(snippet, _OPENING_WIDTH)))
    return clipped(name, _NAME_WIDTH)


def _places(held: np.ndarray, total: int) -> np.ndarray:
    places = np.full(total, -1)
    places[held] = np.arange(len(held))
    return places


def _columns_by_row(rows: SparseRows) -> list[list[int]]:
    columns = rows.columns.tolist()
    return [columns[start:end] for start, end in pairwise(rows.indptr.tolist())]


def _by_row(rows: SparseRows, *fields: list[Any]) -> list[list[tuple[Any, ...]]]:
    """For each row, a tuple of `fields` for each of its entries."""
    entries = list(zip(*fields, strict=True))
    return [entries[start:end] for start, end in pairwise(rows.indptr.tolist())]
