"""Whether a topic's top words belong together."""

import numpy as np

from topickin.corpus.sparse_rows import SparseRows
from topickin.model.estimates import word_bags, word_lines
from topickin.queries.leaders import column_leaders
from topickin.queries.view import View

TOP_WORDS = 10


def topic_coherence(view: View) -> np.ndarray | None:
    """Each topic's NPMI in the model's own documents. None for a public log model, which keeps none."""
    if not len(view.corpus.words):
        return None
    return npmi(likeliest_words(view), word_bags(view.corpus))


def likeliest_words(view: View) -> SparseRows:
    """Topics x words: each topic's most probable words of the first kind that is not users."""
    lines = next(iter(word_lines(view.corpus).values()))
    return column_leaders(view.shown.word_counts.take(lines), TOP_WORDS)


def npmi(top_words: SparseRows, documents: SparseRows) -> np.ndarray:
    """For each topic, the mean normalised pointwise mutual information of its pairs of words.

    A pair scores 1 if its words are always in the same documents, 0 if they are independent and -1 if
    they never meet. A topic with no pair scores 0.
    """
    total = max(1, np.count_nonzero(documents.sizes))
    wanted = np.zeros(documents.width, bool)
    wanted[top_words.columns] = True
    holders = documents.keep(wanted[documents.columns]).transposed()
    scores, held = np.zeros(len(top_words)), np.zeros((top_words.sizes.max(), len(documents)), bool)
    for topic in np.flatnonzero(top_words.sizes > 1).tolist():
        own = holders.take(top_words.row(topic)[0])
        cells = own.entry_rows(), own.columns
        held[cells] = True
        together = [held[: len(own)].take(own.row(word)[0], axis=1).sum(axis=1) for word in range(len(own))]
        held[cells] = False
        scores[topic] = _pair_scores(np.array(together) / total).mean()
    return scores


def _pair_scores(together: np.ndarray) -> np.ndarray:
    first, second = np.triu_indices(len(together), 1)
    both, by_chance = together[first, second], together[first, first] * together[second, second]
    scores = np.where(both > 0, 1.0, -1.0)
    between = (both > 0) & (both < 1)
    scores[between] = np.log(by_chance[between] / both[between]) / np.log(both[between])
    return scores
