"""The query `search`: the items that hold a text's words, and those that match it in meaning.

BM25 and the topics each propose items. The best few then stand in for the query, which finds more like them
(pseudo-relevance feedback). Items that hold the query as a word, name or set phrase come first.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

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
    from topickin.similarity.neighbours import Neighbours
    from topickin.similarity.word_index import WordIndex
    from topickin.text.snippets import Scanner

SNIPPET_LENGTH = 120

_BY_WORDS, _BY_TOPICS = 200, 100
"""How many items each proposes."""
_SURE_PLACES = 100
"""Beyond these, a list goes on from the scores of all items."""
_FEEDBACK_ITEMS, _FEEDBACK_POWER = 10, 3
_WEIGHTS = (1.0, 1.0, 1.0, 2.0)
"""Of BM25, the query's topics, the feedback's topics and the feedback's words."""
_LOG_WEIGHTS = (1.0, 0.1)
"""Of BM25 and popularity. A log has no topics of words, so its users order the names that match alike."""
_FULL_MATCH = 4.0
"""Shared among the items that hold every word: where they are few, one of them is what was sought."""
_SET_PHRASE_SHARE = 0.5
"""A query is a name or a set phrase if this share of the items with all its words have them in its order."""
_LONGEST_FRAGMENT = 4


def search(view: View, text: str, n: int = 10, rules: Rules = NO_RULES) -> Answer:
    """The items that best match a text, each with a snippet."""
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


class _Feedback(NamedTuple):
    """The mean profile and the mean word vector of the items that match best at first."""

    topics: SparseRows
    words: np.ndarray


class _Evidence(NamedTuple):
    """What speaks for each of some sorted items."""

    items: np.ndarray
    scores: np.ndarray
    """Kinds of score x items."""
    is_full: np.ndarray
    """Whether the item holds every word of the query."""
    is_literal: np.ndarray
    """Whether it holds them as they were typed."""
    is_named: np.ndarray
    """Whether the query is its whole name or package."""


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

        items, self._profile = self._by_words(None), None
        if not view.corpus.is_log:
            self._profile = query_profile(view, query_bags(view, [text]))
            items = self._with_nearest(items, self._profile, None)
            self._feedback = self._feedback_from(items, self._profile)
            items = self._with_nearest(items, self._feedback.topics, None)
        self._overall = self._evidence(items)
        """Of the best items under no rule. Scores are scaled by it."""

    def ranked(self, n: int, allowed: np.ndarray | None) -> SparseRows:
        """One row with the best `n` allowed items. A longer list starts with a shorter one."""
        evidence = self._overall
        if allowed is not None:
            items = self._by_words(allowed)
            if self._profile is not None:
                items = self._with_nearest(items, self._feedback.topics, allowed)
            evidence = self._evidence(items)
        sure = min(n, _SURE_PLACES)
        ranked = self._best(evidence, sure)
        if len(ranked.columns) < sure and self._profile is not None and (index := self._neighbours).is_large:
            nearest = index.of_profile(self._feedback.topics, _BY_TOPICS, allowed)
            ranked = self._extended(ranked, nearest.columns, sure)
        if len(ranked.columns) == sure < n:
            others = np.arange(ranked.width) if allowed is None else np.flatnonzero(allowed)
            ranked = self._extended(ranked, others, n)
        return ranked

    def snippets(self, items: np.ndarray) -> list[str]:
        from topickin.text.snippets import around

        words = [self._text.strip().lower(), *self._parsed.words]
        return [around(text, words, SNIPPET_LENGTH) for text in _texts(self._view, items)]

    @property
    def _neighbours(self) -> Neighbours:
        return neighbour_index(self._view)

    def _extended(self, head: SparseRows, items: np.ndarray, n: int) -> SparseRows:
        """A list that goes on to `n` places with the best of `items`."""
        tail = self._best(self._evidence(np.setdiff1d(items, head.columns)), n - len(head.columns))
        columns, scores = np.r_[head.columns, tail.columns], np.r_[head.values, tail.values]
        return SparseRows(np.array([0, len(columns)]), columns, np.minimum.accumulate(scores), head.width)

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

    def _with_nearest(self, items: np.ndarray, profile: SparseRows, allowed: np.ndarray | None) -> np.ndarray:
        """`items` and the nearest to `profile`, sorted. A large model looks for those only to fill a list."""
        if self._neighbours.is_large:
            return items
        return np.union1d(items, self._neighbours.of_profile(profile, _BY_TOPICS, allowed).columns)

    def _word_scores(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """BM25, and which items hold every word."""
        bm25, is_full = self._index.postings.scores(self._parsed.query, items)
        if not len(self._scanned):
            return bm25, is_full
        is_full = np.isin(items, self._scanned) | (is_full & self._parsed.is_one_word)
        return bm25 + is_full, is_full

    def _feedback_from(self, items: np.ndarray, profile: SparseRows) -> _Feedback:
        profiles = self._neighbours.profiles
        both = np.array([self._word_scores(items)[0], profiles.take(items).matvec(profile.dense()[0])])
        scores = _scaled(both, both).sum(axis=0)
        top = np.argsort(-scores, kind="stable")[:_FEEDBACK_ITEMS]
        weights = scores[top] ** _FEEDBACK_POWER
        topics, words = (
            rows.take(items[top]).scaled(weights / weights.sum()).column_sums().astype(np.float32)
            for rows in (profiles, compared_texts(self._view))
        )
        return _Feedback(SparseRows.from_dense(topics[None]), words)

    def _evidence(self, items: np.ndarray) -> _Evidence:
        view, (bm25, is_full) = self._view, self._word_scores(items)
        if self._profile is None:
            assert view.trained.item_users is not None
            scores = [bm25, np.log1p(view.trained.item_users[items]) * (bm25 > 0)]
        else:
            profiles = self._neighbours.profiles.take(items)
            scores = [bm25, *(profiles.matvec(p.dense()[0]) for p in (self._profile, self._feedback.topics))]
            scores.append(compared_texts(view).take(items).matvec(self._feedback.words))

        table, wanted = view.corpus.items, " ".join(self._text.lower().split())
        is_literal, is_named = is_full & self._parsed.is_one_word, np.zeros(len(items), bool)
        texts = None if self._parsed.is_one_word else table.texts
        for column in filter(None, (table.names, table.packages, texts)):
            strings = list(map(str.lower, column.take(items[is_full])))
            is_literal[is_full] |= np.array([wanted in string for string in strings], bool)
            if column is not texts:
                is_named[is_full] |= np.array([wanted == string for string in strings], bool)
        return _Evidence(items, np.array(scores), is_full, is_literal, is_named)

    def _best(self, evidence: _Evidence, n: int) -> SparseRows:
        """Scores from 0 to 1, to which a literal match and an item's very name each add as much again."""
        overall, full_matches = self._overall, max(1, self._overall.is_full.sum())
        weights = _LOG_WEIGHTS if self._profile is None else _WEIGHTS
        bonus = _FULL_MATCH / full_matches * overall.is_full.any()
        scores = np.dot(weights, _scaled(evidence.scores, overall.scores)) + bonus * evidence.is_full
        scores /= sum(weights) + bonus
        # Everyday words that seldom stand in this order describe a subject, and a text has them so by chance.
        literal = min(1, overall.is_literal.sum() / full_matches / _SET_PHRASE_SHARE) ** 2
        scores += (1 if self._parsed.has_fragments else literal) * evidence.is_literal + evidence.is_named
        ranked = best((scores / (2 + overall.is_named.any())).astype(np.float32)[None], n)
        columns = evidence.items[ranked.columns].astype(np.uint32)
        return SparseRows(ranked.indptr, columns, ranked.values, len(self._view.corpus.item_ids))


def _scaled(scores: np.ndarray, overall: np.ndarray) -> np.ndarray:
    """Each kind of score as a share of the highest of its kind in `overall`."""
    return np.minimum(scores / np.maximum(overall.max(axis=1, keepdims=True), 1e-30), 1)


def _texts(view: View, items: np.ndarray) -> list[str]:
    texts = view.corpus.items.texts
    return [""] * len(items) if texts is None else texts.take(items)
