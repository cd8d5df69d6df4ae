"""The text of a query as a bag of the model's words, and as a topic profile."""

import numpy as np

from topickin.data.corpus import Modality, word_rows
from topickin.data.sparse_rows import SparseRows
from topickin.errors import UnknownIdError
from topickin.notes import counted, note
from topickin.queries.item_vectors import chain_focus
from topickin.queries.topic_tables import infer_counts
from topickin.queries.view import View
from topickin.similarity.neighbours import profiles

QUERY_PRIOR = 0.1
"""The least mean alpha for a query. Under a smaller one, a short text falls into a single topic."""


def query_bag(view: View, text: str) -> SparseRows:
    """1 x words: the counts of the text's known words. Unknown ones get a note; none known is an error."""
    rows = []
    known: set[str] = set()
    seen: set[str] = set()
    for number, span in word_rows(view.corpus).items():
        words = _cut(view.corpus.modalities[number], text)
        positions = view.corpus.modalities[number].vocabulary.positions(words)
        rows.append(span.start + positions[positions >= 0])
        known.update(word for word, position in zip(words, positions, strict=True) if position >= 0)
        seen = seen or set(words)
    if not known:
        raise UnknownIdError(f"The model knows no word of {text[:80]!r}. Try other words.")
    if unknown := sorted(seen - known):
        note(f"Skipped {counted(len(unknown), 'unknown word')}: {', '.join(unknown[:8])[:200]}.")
    words_found = np.concatenate(rows).astype(np.uint32)
    return SparseRows.summed(np.array([0, len(words_found)]), words_found, None, len(view.shown.word_counts))


def query_profile(view: View, bags: SparseRows) -> SparseRows:
    """Texts x the topics of all chains, comparable with the items' profiles."""
    return profiles(
        [
            SparseRows.from_dense(infer_counts(view, bags, chain, QUERY_PRIOR))
            for chain in range(len(view.trained.chains))
        ],
        focus=chain_focus(view),
    )


def _cut(modality: Modality, text: str) -> list[str]:
    from topickin.text.cutting import cut_text

    if modality.text is None:
        return text.split()
    words = cut_text(text, modality.text)
    if modality.text.separator is None:
        return words
    # A query seldom has the column's separator: a tag counts wherever the text spells it out.
    return [
        part
        for tag in words
        for part in ([tag] if modality.vocabulary.find(tag) >= 0 else tag.replace(",", " ").split())
    ]
