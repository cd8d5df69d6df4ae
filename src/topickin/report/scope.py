"""What a report may show of a model, and what it has room for.

Topics and themes are both *subjects*. In a table with a column for each subject, topic `t` is column `t`
and theme `h` is column `K + h`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from topickin.data.arrays import count_ids
from topickin.data.bag_of_words import word_bags
from topickin.data.corpus import user_token_count, word_rows
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import main_shares, row_shares
from topickin.errors import UsageError
from topickin.lda.posterior import topic_shares
from topickin.queries.topic_labels import counted_themes, theme_count, theme_names, topic_names, topic_themes
from topickin.queries.topic_tables import RELEVANCE, relevant_words, top_items, visible_topics, word_totals
from topickin.queries.view import View
from topickin.storage.public import rare_items, rare_topics
from topickin.topics.edits import regrouped

MOST_TOPICS = 1_000
RELEVANCES = (0.0, 0.2, 0.4, RELEVANCE, 0.8, 1.0)
"""The stops of the slider that ranks a subject's words."""
_TERMS, _LEADING_ITEMS = 15, 8
_LEAST_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Scope:
    view: View
    min_users: int

    @cached_property
    def allowed(self) -> np.ndarray:
        """The mask of the items that have users enough to be shown."""
        return ~rare_items(self.view.trained, self.min_users)

    @cached_property
    def topics(self) -> np.ndarray:
        """The shown topics, from the largest down. Each has users enough, as has one of its items."""
        counts, topics = self.view.shown.item_counts, visible_topics(self.view)
        topics = np.intersect1d(topics, counts.columns[self.allowed.repeat(counts.sizes)])
        topics = topics[~self._rests_on_few_users[topics]]
        if not len(topics):
            raise UsageError(
                f"No item has {self.min_users} users, so a report could point to single people.\n"
                "If they need no protection, pass `min_users=1`."
            )
        return topics[np.argsort(-topic_shares(self.view.shown)[topics], kind="stable")[:MOST_TOPICS]]

    @property
    def _rests_on_few_users(self) -> np.ndarray:
        """The mask of the topics whose items could be someone's history. One made of words alone is safe."""
        corpus, assignments = self.view.corpus, self.view.shown.assignments
        rare = rare_topics(self.view.trained, self.min_users)
        if corpus.is_collective and assignments is not None:
            rare &= count_ids(assignments[corpus.words < user_token_count(corpus)], len(rare)) > 0
        return rare

    @cached_property
    def themes(self) -> dict[int, np.ndarray]:
        """Each shown theme's column with its shown topics, both from the largest down."""
        columns = topic_themes(self.view)[self.topics] + self.view.trained.topics
        by_size = sorted(np.unique(columns).tolist(), key=lambda theme: -self.shares[theme])
        return {theme: self.topics[columns == theme] for theme in by_size}

    @cached_property
    def subjects(self) -> list[int]:
        return [*self.themes, *self.topics.tolist()]

    @cached_property
    def keys(self) -> list[str]:
        """Each subject as the table of names writes it: `7` or `theme 3`."""
        topics = (str(topic + 1) for topic in range(self.view.trained.topics))
        return [*topics, *(f"theme {theme + 1}" for theme in range(theme_count(self.view)))]

    @cached_property
    def names(self) -> list[str]:
        return [*topic_names(self.view, self.min_users), *theme_names(self.view, self.min_users)]

    @cached_property
    def shares(self) -> np.ndarray:
        return self.with_themes(SparseRows.from_dense(topic_shares(self.view.shown)[None])).dense()[0]

    @cached_property
    def colours(self) -> dict[int, int]:
        """Each subject's place in the palette. A topic has the colour of its theme."""
        themes = enumerate(self.themes.items())
        return {subject: at for at, (theme, topics) in themes for subject in (theme, *topics.tolist())}

    @cached_property
    def bags(self) -> SparseRows:
        """Items x words, as counted in the data."""
        return word_bags(self.view.corpus)

    @cached_property
    def item_sizes(self) -> np.ndarray:
        """Each item's users where there are any, else its words."""
        users = self.view.trained.item_users
        return (self.view.corpus.lengths if users is None else users).astype(np.int64)

    @cached_property
    def term_sizes(self) -> np.ndarray:
        """Each word's uses. In a log, each item's rows, or their weight."""
        sizes = word_totals(self.view) if self.view.corpus.is_log else self.bags.column_sums()
        return np.rint(sizes).astype(np.int64)

    @property
    def term_unit(self) -> str:
        """What `term_sizes` counts."""
        if not self.view.corpus.is_log:
            return "uses"
        if np.array_equal(self.term_sizes, self.item_sizes):
            return "users"
        return "rows" if self.view.corpus.weighting == "none" else "weighted rows"

    @cached_property
    def term_counts(self) -> SparseRows:
        """Terms x subjects. The terms are the words, or those items of a log that may be shown."""
        counts = self.view.shown.word_counts
        if self.view.corpus.is_log:
            counts = counts.keep(self.allowed.repeat(counts.sizes))
        return self.with_themes(counts)

    @cached_property
    def term_shares(self) -> SparseRows:
        """Terms x subjects: the part of each term's uses that falls in each subject."""
        return self.with_themes(row_shares(self.view.shown.word_counts))

    @cached_property
    def leading_terms(self) -> list[dict[float, SparseRows]]:
        """For each kind of word and each relevance: subjects x terms, best first."""
        lists = []
        for rows in word_rows(self.view.corpus).values():
            counts = self.term_counts
            counts = counts.keep((counts.entry_rows() >= rows.start) & (counts.entry_rows() < rows.stop))
            lists.append({weight: relevant_words(counts, _TERMS, weight) for weight in RELEVANCES})
        return lists

    @property
    def relevance(self) -> float:
        """The ranking that the query `topics` gives."""
        return 1.0 if self.view.corpus.is_log else RELEVANCE

    @cached_property
    def leading_items(self) -> dict[int, np.ndarray]:
        """Each subject's leading items. A theme takes its topics' leaders in turn, more from the larger."""
        leaders = top_items(self.view, 8 * _LEADING_ITEMS)
        leaders = leaders.keep(self.allowed[leaders.columns])
        if self.view.corpus.is_collective:  # a hit ranks high in a small topic that is next to none of it
            leaders = leaders.keep((leaders.values >= _LEAST_SHARE) | (leaders.ranks() == 1))
        leaders = leaders.keep(leaders.ranks() <= _LEADING_ITEMS)
        items = {topic: leaders.row(topic)[0] for topic in self.topics.tolist()}
        for theme, topics in self.themes.items():
            own = leaders.take(topics)
            turns = own.ranks() / np.sqrt(self.shares[topics]).repeat(own.sizes)
            in_turn = own.columns[np.argsort(turns, kind="stable")]
            items[theme] = np.array(list(dict.fromkeys(in_turn))[:_LEADING_ITEMS], np.uint32)
        return items

    def uses_in(self, subject: int, terms: np.ndarray) -> np.ndarray:
        """How much of the terms' `term_sizes` falls in a subject."""
        return values_in(self.term_shares, terms, subject) * self.term_sizes[terms]

    def with_themes(self, by_topic: SparseRows) -> SparseRows:
        """Rows x subjects, from rows x topics."""
        by_theme = regrouped(by_topic, counted_themes(self.view), theme_count(self.view))
        return SparseRows.side_by_side([by_topic, by_theme])

    def main_topics(self, shares: SparseRows, most: int, least_share: float) -> SparseRows:
        """Each row's largest shares among the shown topics."""
        return main_shares(shares.keep(np.isin(shares.columns, self.topics)), most, least_share)


def values_in(table: SparseRows, rows: np.ndarray, columns: np.ndarray | int) -> np.ndarray:
    """The cells at pairs of rows and columns, with 0 where the table has none."""
    if not len(rows):
        return np.zeros(0)
    return np.asarray(table.to_scipy()[rows, np.broadcast_to(columns, rows.shape)], float)


def short(values: np.ndarray) -> list[float]:
    """Numbers with three significant digits, which is all that the page shows."""
    return [float(f"{value:.3g}") for value in values.tolist()]
