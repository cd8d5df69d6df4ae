"""In a collective model: the TF-IDF cosine of an item's text with the texts of a history."""

import numpy as np

from topickin.data.bag_of_words import inverse_frequencies, tfidf, word_bags
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best_entries
from topickin.recommend.histories import Histories
from topickin.recommend.products import Product, sparse_dots
from topickin.recommend.signals.base import FitOptions, Scores, Signal, Tables, TopicModel

_WEIGHT = np.float32(0.02)
_PROPOSING_WORDS, _ITEMS_PER_WORD = 100, 200


class Text(Signal):
    name = "text"

    @classmethod
    def fit(cls, log: Interactions, options: FitOptions) -> Tables | None:
        return {} if options.has_text else None

    def __init__(self, tables: Tables, model: TopicModel) -> None:
        bags, users = word_bags(model.corpus), model.item_users
        self._texts = tfidf(bags, inverse_frequencies(bags))
        self._word_items = best_entries(self._texts.transposed(), len(users))
        # Of a new item, only its text can say how popular it will be.
        appeal = self._texts.matvec(self._texts.scaled(users / max(1, users.sum())).column_sums())
        self._traits = np.array([users == 0, np.log(appeal + 1e-4), np.log1p(bags.sizes)], np.float32)

    def proposals(self, histories: Histories) -> list[Product]:
        words = best_entries(histories.shared(self._profiles), _PROPOSING_WORDS)
        return [Product(words.with_values(_WEIGHT * words.values), self._word_items, _ITEMS_PER_WORD)]

    def scores(self, histories: Histories, items: np.ndarray) -> Scores:
        cosine = sparse_dots(histories.shared(self._profiles), self._texts, items)
        is_new, appeal, length = self._traits.take(items, axis=1)
        features = {
            "text": cosine,
            "text_log": np.log(cosine + 1e-2),
            "is_new": is_new,
            "text_appeal": appeal,
            "text_length": length,
        }
        return Scores(features, smooth=_WEIGHT * cosine)

    def _profiles(self, histories: Histories) -> SparseRows:
        """Queries x words: the sum of the history's texts, at unit length."""
        texts = self._texts.take(histories.pairs.columns)
        indptr = texts.indptr[histories.pairs.indptr]
        return SparseRows.summed(indptr, texts.columns, texts.values, texts.width).unit_rows()
