"""The query `word`: from a word to its topics, and on to their items."""

from collections.abc import Sequence

import numpy as np

from topickin.data.sparse_rows import SparseRows
from topickin.errors import UnknownIdError, UsageError
from topickin.lda.options import checked
from topickin.queries.answer import Answer
from topickin.queries.query_text import lexicons
from topickin.queries.topics import items_by_word
from topickin.queries.view import View


def word(view: View, words: Sequence[str], n: int = 10) -> Answer:
    """Each word's main topics, with the top `n` items of each. In a log, a word is an item."""
    if not words:
        raise UsageError("word needs at least one word.")
    n, counts = checked("n", n), []
    for given in words:
        rows = view.find_items([given]) if view.corpus.is_log else _rows_of_word(view, given)
        counts.append(SparseRows.from_dense(view.shown.word_counts.take(rows).column_sums()[None]))
    owners, columns = items_by_word(view, SparseRows.stacked(counts), n)
    return Answer({"word": [words[owner] for owner in owners.tolist()], **columns})


def _rows_of_word(view: View, given: str) -> np.ndarray:
    """The word's row of phi in each modality that has it."""
    rows = [first + at for first, lexicon in lexicons(view) if (at := lexicon.find(given)) >= 0]
    if not rows:
        raise UnknownIdError(
            f"The topics have no word {given!r}. It may be rare, a stop word or several words: try search."
        )
    return np.array(rows)
