"""The coherence of a model's topics."""

import numpy as np

from topickin.corpus.sparse_rows import SparseRows
from topickin.model.estimates import word_bags
from topickin.queries.view import View
from topickin.training.coherence import npmi, top_words_of


def topic_coherence(view: View) -> np.ndarray | None:
    """Each topic's NPMI in the model's own documents. None for a public log model, which keeps none."""
    if not len(view.corpus.words):
        return None
    return npmi(likeliest_words(view), word_bags(view.corpus))


def likeliest_words(view: View) -> SparseRows:
    return top_words_of(view.corpus, view.shown)
