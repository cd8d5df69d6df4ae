"""The text of a query as a bag of the model's words, and as a topic profile."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from topickin.data.arrays import starts_of
from topickin.data.corpus import word_rows
from topickin.data.sparse_rows import SparseRows
from topickin.errors import UnknownIdError
from topickin.notes import counted, note
from topickin.queries.item_vectors import chain_focus
from topickin.queries.topic_tables import edited_counts, infer_counts
from topickin.queries.view import View, derived
from topickin.similarity.neighbours import profiles

if TYPE_CHECKING:
    from topickin.text.lexicon import Lexicon

QUERY_PRIOR = 0.1
"""The least mean alpha for a query. Under a smaller one, a short text falls into a single topic."""


def query_bags(view: View, texts: Sequence[str]) -> SparseRows:
    """Texts x words: the counts of each text's known words. An unknown word counts as its known parts."""
    rows: list[list[int]] = [[] for _ in texts]
    for first_row, lexicon in lexicons(view):
        for row, words in zip(rows, lexicon.cut(texts), strict=True):
            row += (first_row + position for word in words for position in lexicon.positions(word))
    columns = np.array([word for row in rows for word in row], np.uint32)
    return SparseRows.summed(
        starts_of(np.array(list(map(len, rows)), int)), columns, None, len(view.shown.word_counts)
    )


def query_bag(view: View, text: str) -> SparseRows:
    """`query_bags` for one text. Unknown words get a note, and a text with no known word is an error."""
    bag, (_, lexicon) = query_bags(view, [text]), lexicons(view)[0]
    if not len(bag.columns):
        raise UnknownIdError(f"The topics have no word of {text[:80]!r}. Try other words.")
    words = set(lexicon.cut([text])[0])
    if unknown := sorted(
        word for word in words if not any(each.positions(word) for _, each in lexicons(view))
    ):
        note(f"Skipped {counted(len(unknown), 'unknown word')}: {', '.join(unknown[:8])[:200]}.")
    return bag


def query_profile(view: View, bags: SparseRows) -> SparseRows:
    """Texts x the topics of all chains, comparable with the items' profiles."""
    return profiles(
        [
            edited_counts(view, chain, SparseRows.from_dense(infer_counts(view, bags, chain, QUERY_PRIOR)))
            for chain in range(len(view.trained.chains))
        ],
        focus=chain_focus(view),
    )


@derived()
def lexicons(view: View) -> list[tuple[int, "Lexicon"]]:
    """For each modality but users: its first row in a table of words, and the look-up of its words."""
    from topickin.text.lexicon import Lexicon

    modalities = view.corpus.modalities
    return [
        (rows.start, Lexicon(modalities[number].vocabulary, modalities[number].text))
        for number, rows in word_rows(view.corpus).items()
    ]
