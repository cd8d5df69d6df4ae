"""A trained model, with the tables that queries derive from it. Each is built when it is first needed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from topickin.corpus.arrays import count_ids, stable_order, starts_of
from topickin.corpus.labels import Labels
from topickin.corpus.sparse_rows import SparseRows
from topickin.errors import UnknownIdError, UsageError
from topickin.limits import MAX_CHAINS
from topickin.model import estimates
from topickin.model.trained import Trained, first_public_word
from topickin.parallel import available_cores, one_blas_thread, run_all
from topickin.queries.leaders import column_leaders, row_shares
from topickin.queries.remembering import remembered
from topickin.queries.table import Column, Lookup, Table, rounded
from topickin.ranking.alike import Neighbours, profiles, topic_focus

if TYPE_CHECKING:
    from topickin.ranking.recommender import Recommender

Piece = TypeVar("Piece")

_DOUBT = 3.0  # in rows of the log: an item with few users has a mixture that is mostly luck


class View:
    def __init__(self, trained: Trained, threads: int | None = None) -> None:
        self.trained, self.corpus, self.shown = trained, trained.corpus, trained.chains[0]
        self.threads = threads or available_cores()

    def find_items(self, ids: Sequence[str]) -> np.ndarray:
        return _find(self.corpus.item_ids, ids, "item")

    def find_users(self, ids: Sequence[str]) -> np.ndarray:
        return _find(self.user_ids, ids, "user")

    @property
    def user_ids(self) -> Labels:
        self.require_users("has no users")
        if self.trained.is_public:
            raise UsageError(
                "This is a public model: it holds nothing about users. Pass their items with --history."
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
                "Train it with --items TABLE --text COLUMN."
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

    def lists(self, queries: Lookup, ranked: SparseRows) -> Table:
        """The table of `similar`, `recommend` and `search`."""
        return Table(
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

    @cached_property
    def neighbours(self) -> Neighbours:
        trained = self.trained
        doubt = _DOUBT if self.corpus.is_log else 0.0
        texts = self.texts if trained.blend.text_weight else None
        counts = [chain.item_counts for chain in trained.chains]
        return Neighbours(profiles(counts, doubt, self.focus), texts, trained.blend.text_weight)

    @cached_property
    def focus(self) -> list[np.ndarray] | None:
        """For each chain, how much its topics count in `alike`. A log has no boilerplate to discount."""
        if self.corpus.is_log:
            return None
        return [topic_focus(chain.item_counts) for chain in self.trained.chains]

    @cached_property
    def percentages(self) -> tuple[SparseRows, SparseRows]:
        """Each item's topic shares in the last sample, in percent: items x topics, and topics x items."""
        counts = self.trained.item_sample
        rows = counts.scaled(100 / np.maximum(counts.row_sums(), 1e-30))
        return rows, rows.transposed()

    @cached_property
    def word_bags(self) -> SparseRows:
        return estimates.word_bags(self.corpus)

    @cached_property
    def idf(self) -> np.ndarray:
        return estimates.inverse_frequencies(self.word_bags)

    @cached_property
    def texts(self) -> SparseRows:
        return estimates.tfidf(self.word_bags, self.idf)

    @cached_property
    def word_norms(self) -> np.ndarray:
        """The length of each column of `texts`."""
        return np.sqrt(np.maximum(self.texts.with_values(self.texts.values**2).column_sums(), 1e-30))

    @cached_property
    def word_probabilities(self) -> np.ndarray:
        """p(word | topic) in the shown chain, words x topics."""
        return estimates.word_probabilities(self.corpus, self.shown.word_counts, self.shown.priors.beta)

    @cached_property
    def word_totals(self) -> np.ndarray:
        return self.shown.word_counts.row_sums()

    @cached_property
    def histories(self) -> SparseRows:
        """Users x items, weighted as in training, but for the balancing of kinds."""
        corpus, weighting = self.corpus, self.trained.record.weighting
        if weighting == "none" and corpus.values is None:
            return estimates.histories(corpus)
        from topickin.corpus.weighting import pair_weights

        return estimates.histories(corpus, pair_weights(corpus, weighting))

    @cached_property
    def user_tokens(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Collective: each user's start in an order of the tokens, that order, and tokens by topic."""
        assert self.shown.assignments is not None
        words, users = self.corpus.words, first_public_word(self.corpus)
        by_topic = count_ids(self.shown.assignments[words < users], self.trained.topics)
        return starts_of(count_ids(words[words < users], users)), stable_order(words), by_topic

    def item_mixtures(self, counts: SparseRows) -> SparseRows:
        """p(topic | item) for some items' counts. Topics that an item has only by the prior are left out."""
        if self.corpus.is_log:
            return row_shares(counts)
        alpha = self.shown.priors.alpha
        smoothed = counts.with_values(counts.values + alpha[counts.columns])
        return smoothed.scaled(1 / (counts.row_sums() + alpha.sum()))

    def fold_in(self, bags: SparseRows, chain: int = 0, least_prior: float = 0.0) -> np.ndarray:
        """Expected topic counts of bags of the model's words, with the weights that training gave those."""
        from topickin.sampler.folding import fold_in

        alpha, scales = self.trained.chains[chain].priors.alpha, self.trained.word_scales
        bags = bags if scales is None else bags.with_values(bags.values * scales[bags.columns])
        return fold_in(bags, self.word_fit(chain), alpha * max(1, least_prior / alpha.mean()))

    @remembered(4)
    def top_items(self, n: int) -> SparseRows:
        """Topics x items, best first: p(item | topic) for a log, else how much of the item the topic is."""
        counts = self.shown.item_counts
        if not self.corpus.is_log:
            return column_leaders(self.item_mixtures(counts), n)
        chances = self.word_probabilities[counts.entry_rows(), counts.columns]
        return column_leaders(counts.with_values(chances), n)

    @remembered(MAX_CHAINS)
    def word_fit(self, chain: int) -> np.ndarray:
        from topickin.sampler.folding import widen

        estimate = self.trained.chains[chain]
        return widen(estimates.word_probabilities(self.corpus, estimate.word_counts, estimate.priors.beta))

    @remembered(2)
    def recommender(self, blend: bool) -> Recommender:
        from topickin.ranking.recommender import Recommender

        trained = self.trained
        assert trained.item_users is not None
        return Recommender(
            self.corpus, trained.chains, trained.item_users, trained.evidence if blend else None
        )

    @remembered(16)
    def allowed(self, where: str | None) -> np.ndarray | None:
        if where is None:
            return None
        from topickin.corpus.where import matching

        return matching(self.corpus.items, where)


def _find(known: Labels, ids: Sequence[str], noun: str) -> np.ndarray:
    positions = known.positions(ids)
    if -1 in positions.tolist():
        unknown = [repr(ids[at]) for at in np.flatnonzero(positions < 0)[:5]]
        raise UnknownIdError(f"The model has no {noun} {', '.join(unknown)}.")
    return positions
