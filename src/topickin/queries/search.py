"""The query `search`: the items that hold a text's words, and those that match it in meaning.

BM25 and the topics each propose items. The best few then stand in for the query, which finds more like them
(pseudo-relevance feedback). Items that hold the query as it was typed come first.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best
from topickin.errors import UnknownIdError, UsageError
from topickin.lda.options import checked
from topickin.notes import counted, note
from topickin.queries.answer import Answer, Lookup
from topickin.queries.item_vectors import compared_texts, neighbour_index
from topickin.queries.query_text import query_bags, query_profile
from topickin.queries.selection import select
from topickin.queries.view import View, derived
from topickin.recommend.rules import NO_RULES, Rules

if TYPE_CHECKING:
    from topickin.similarity.word_index import WordIndex
    from topickin.text.snippets import Scanner

SNIPPET_LENGTH = 120

_BY_WORDS, _BY_TOPICS = 200, 100
"""How many items each proposes."""
_SURE_PLACES = 100
"""Beyond these, a list goes on from the scores of all items."""
_FEEDBACK_ITEMS, _FEEDBACK_POWER = 10, 3
_TOPICS, _FEEDBACK_TOPICS, _FEEDBACK_WORDS = 1.0, 1.0, 2.0
"""The weights beside BM25's 1. Each kind of score is first divided by the highest of its kind."""
_FULL_MATCH = 10.0
"""Shared among the items that hold every word: where they are few, one of them is what was sought."""
_POPULARITY = 0.1
"""A log has no topics of words, so the number of users orders names that match alike."""
_LONGEST_FRAGMENT = 4


def search(view: View, text: str, n: int = 10, rules: Rules = NO_RULES) -> Answer:
    """The items that best match a text, each with a snippet. Scores above 0.5 are literal matches."""
    n, selection = checked("n", n), select(view, rules)
    searcher = _Search(view, text)

    def rank(_: np.ndarray, depth: int) -> SparseRows:
        ranked = searcher.ranked(depth, selection.allowed)
        return ranked if selection.candidates is None else selection.filled(ranked, depth)

    ranked = selection.lists(rank, np.zeros(1, int), n)
    columns = view.lists(Lookup.of_query(text), ranked).columns
    return Answer(columns | {"snippet": searcher.snippets(ranked.columns)})


def snippets(view: View, items: np.ndarray, length: int = SNIPPET_LENGTH) -> list[str]:
    """The opening of each item's text, without markup. It is empty where the model holds no text."""
    from topickin.text.snippets import opening

    return [opening(text, length) for text in _texts(view, items)]


@derived()
def word_index(view: View) -> WordIndex:
    from topickin.similarity.word_index import WordIndex

    items = view.corpus.items
    if items.names is None and items.packages is None:
        view.require_words("search")
    return WordIndex(view.corpus)


@derived()
def _scanner(view: View) -> Scanner:
    from topickin.text.snippets import Scanner

    assert view.corpus.items.texts is not None
    return Scanner(view.corpus.items.texts.packed)


class _Search:
    """One query. An item's score does not depend on which items are allowed."""

    def __init__(self, view: View, text: str) -> None:
        if not isinstance(text, str):
            raise UsageError(f"search needs a text, not {text!r:.80}.")
        self._view, self._text, self._index = view, text, word_index(view)
        self._parsed = self._index.parse(text)
        self._scanned = self._scan()
        if not (len(self._parsed.query.terms) or len(self._scanned)):
            raise UnknownIdError(f"No item matches {text[:80]!r}. Try other words.")
        if (unknown := self._parsed.unknown) and not len(self._scanned):
            note(f"Skipped {counted(len(unknown), 'unknown word')}: {', '.join(unknown[:8])[:200]}.")

        self._profile = self._feedback = None
        if not view.corpus.is_log:
            self._profile = query_profile(view, query_bags(view, [text]))
        items = self._candidates(self._by_words(None), self._profile, None)
        features, _ = self._features(items)
        if not view.corpus.is_log:
            self._feedback = self._feedback_from(items, _scaled(features, features.max(axis=1)).sum(axis=0))
        self._items = self._candidates(items, self._feedback and self._feedback[0], None)
        self._known = self._features(self._items)

    def ranked(self, n: int, allowed: np.ndarray | None) -> SparseRows:
        """One row with the best `n` allowed items. A longer list starts with a shorter one."""
        items, features = self._items, self._known
        if allowed is not None:
            items = self._candidates(self._by_words(allowed), self._feedback and self._feedback[0], allowed)
            features = self._features(items)
        head = self._best(items, self._scores(items, *features), min(n, _SURE_PLACES))
        if n <= _SURE_PLACES or len(head.columns) < _SURE_PLACES:
            return head
        rest = np.ones(head.width, bool) if allowed is None else allowed.copy()
        rest[head.columns] = False
        items = np.flatnonzero(rest)
        tail = self._best(items, self._scores(items, *self._features(items)), n - _SURE_PLACES)
        columns, scores = np.r_[head.columns, tail.columns], np.r_[head.values, tail.values]
        return SparseRows(np.array([0, len(columns)]), columns, np.minimum.accumulate(scores), head.width)

    def snippets(self, items: np.ndarray) -> list[str]:
        from topickin.text.snippets import around

        words = [self._text.strip().lower(), *self._parsed.words]
        return [around(text, words, SNIPPET_LENGTH) for text in _texts(self._view, items)]

    def _scan(self) -> np.ndarray:
        """What the index cannot tell, for want of stop words and addresses, is sought in the stored texts."""
        parsed, texts = self._parsed, self._view.corpus.items.texts
        is_fragment = parsed.has_stop_words and len(self._text.strip()) <= _LONGEST_FRAGMENT
        if texts is None or (len(parsed.query.terms) and not is_fragment):
            return np.zeros(0, np.int64)
        return _scanner(self._view).holders(self._text, _BY_WORDS)

    def _by_words(self, allowed: np.ndarray | None) -> np.ndarray:
        scanned = self._scanned if allowed is None else self._scanned[allowed[self._scanned]]
        return np.union1d(self._index.postings.best(self._parsed.query, _BY_WORDS, allowed), scanned)

    def _candidates(
        self, items: np.ndarray, profile: SparseRows | None, allowed: np.ndarray | None
    ) -> np.ndarray:
        """`items` and the nearest to `profile`, sorted. A large model that has enough looks no further."""
        if profile is None or (len(items) >= _BY_WORDS and neighbour_index(self._view).is_large):
            return items
        return np.union1d(items, neighbour_index(self._view).of_profile(profile, _BY_TOPICS, allowed).columns)

    def _features(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Kinds of score x items, and which items hold all the query's words."""
        view, (bm25, is_full) = self._view, self._index.postings.scores(self._parsed.query, items)
        if len(self._scanned):
            is_full = np.isin(items, self._scanned) | (is_full & self._parsed.is_one_word)
            bm25 += is_full
        if self._profile is None:
            assert view.trained.item_users is not None
            return np.array([bm25, np.log1p(view.trained.item_users[items]) * (bm25 > 0)]), is_full
        profiles = neighbour_index(view).profiles.take(items)
        features = [bm25, profiles.matvec(self._profile.dense()[0])]
        if self._feedback is not None:
            topics, words = self._feedback
            features += [profiles.matvec(topics.dense()[0]), compared_texts(view).take(items).matvec(words)]
        return np.array(features), is_full

    def _feedback_from(self, items: np.ndarray, scores: np.ndarray) -> tuple[SparseRows, np.ndarray]:
        """The mean profile and the mean word vector of the best items."""
        top = np.argsort(-scores, kind="stable")[:_FEEDBACK_ITEMS]
        weights = scores[top] ** _FEEDBACK_POWER
        topics, words = (
            rows.take(items[top]).scaled(weights / weights.sum()).column_sums().astype(np.float32)
            for rows in (neighbour_index(self._view).profiles, compared_texts(self._view))
        )
        return SparseRows.from_dense(topics[None]), words

    def _scores(self, items: np.ndarray, features: np.ndarray, is_full: np.ndarray) -> np.ndarray:
        weights = (
            (1, _POPULARITY) if self._profile is None else (1, _TOPICS, _FEEDBACK_TOPICS, _FEEDBACK_WORDS)
        )
        scaled = np.minimum(_scaled(features, self._known[0].max(axis=1)), 1)
        bonus = _FULL_MATCH / full_matches if (full_matches := self._known[1].sum()) else 0
        scores = (np.dot(weights, scaled) + bonus * is_full) / (sum(weights) + bonus)
        is_literal = is_full.copy()
        if not self._parsed.is_one_word:
            is_literal[is_full] = self._hold_text(items[is_full])
        return (scores + is_literal) / 2

    def _hold_text(self, items: np.ndarray) -> np.ndarray:
        """Which items have the query's very words, in order, in their name, package or stored text."""
        table, wanted = self._view.corpus.items, " ".join(self._text.lower().split())
        holds = np.zeros(len(items), bool)
        for column in filter(None, (table.names, table.packages, table.texts)):
            holds |= np.array([wanted in text.lower() for text in column.take(items)], bool)
        return holds

    def _best(self, items: np.ndarray, scores: np.ndarray, n: int) -> SparseRows:
        ranked = best(scores.astype(np.float32)[None], n)
        columns = items[ranked.columns].astype(np.uint32)
        return SparseRows(ranked.indptr, columns, ranked.values, len(self._view.corpus.item_ids))


def _scaled(features: np.ndarray, highest: np.ndarray) -> np.ndarray:
    return features / np.maximum(highest, 1e-30)[:, None]


def _texts(view: View, items: np.ndarray) -> list[str]:
    texts = view.corpus.items.texts
    return [""] * len(items) if texts is None else texts.take(items)
