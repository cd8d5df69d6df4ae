"""Queries in words: text to items, text to text, and word to topics to items."""

from collections.abc import Sequence

import numpy as np

from topickin.data.bag_of_words import tfidf
from topickin.data.corpus import Modality, word_rows
from topickin.data.sparse_rows import SparseRows
from topickin.errors import UnknownIdError, UsageError
from topickin.lda.options import checked
from topickin.notes import counted, note
from topickin.queries.answer import Answer, Lookup
from topickin.queries.item_vectors import chain_focus, neighbour_index, word_idf
from topickin.queries.topic_tables import infer_counts
from topickin.queries.topics import items_by_word
from topickin.queries.view import View, allowed_items
from topickin.similarity.neighbours import profiles

QUERY_PRIOR = 0.1  # under a smaller alpha a short text settles on one of its readings and forgets the rest


def search(view: View, text: str, n: int = 10, where: str | None = None) -> Answer:
    """The items closest to a text."""
    view.require_words("search")
    n, bag = checked("n", n), query_bag(view, text)
    ranked = neighbour_index(view).of_text(
        query_profile(view, bag), tfidf(bag, word_idf(view)), n, allowed_items(view, where)
    )
    return view.lists(Lookup.of_query(text), ranked)


def word(view: View, words: Sequence[str], n: int = 10) -> Answer:
    """Each word's main topics, with the top `n` items of each. In a log, a word is an item."""
    if not words:
        raise UsageError("word needs at least one word.")
    n, counts = checked("n", n), []
    for given in words:
        table_rows = view.find_items([given]) if view.corpus.is_log else _lines_of_word(view, given)
        counts.append(SparseRows.from_dense(view.shown.word_counts.take(table_rows).column_sums()[None]))
    owners, columns = items_by_word(view, SparseRows.stacked(counts), n)
    return Answer({"word": [words[owner] for owner in owners.tolist()], **columns})


def _lines_of_word(view: View, given: str) -> np.ndarray:
    """The word's line in each kind that has it, as typed or as training would have normalised it."""
    table_rows = []
    for number, span in word_rows(view.corpus).items():
        modality = view.corpus.modalities[number]
        spellings = [given] if modality.text is None else [given, _normalised(given)]
        found = max(modality.vocabulary.find(spelling) for spelling in spellings)
        table_rows += [span.start + found] * (found >= 0)
    if not table_rows:
        raise UnknownIdError(
            f"The model has no word {given!r}. It may be rare, a stop word or several words: try search."
        )
    return np.array(table_rows)


def _normalised(word: str) -> str:
    from topickin.text.cleaning import normalise_phrase

    return normalise_phrase(word)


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


def query_bag(view: View, text: str) -> SparseRows:
    table_rows = []
    known: set[str] = set()
    seen: set[str] = set()
    for number, span in word_rows(view.corpus).items():
        words = _cut(view.corpus.modalities[number], text)
        positions = view.corpus.modalities[number].vocabulary.positions(words)
        table_rows.append(span.start + positions[positions >= 0])
        known.update(word for word, position in zip(words, positions, strict=True) if position >= 0)
        seen = seen or set(words)
    if not known:
        raise UnknownIdError(f"The model knows no word of {text[:80]!r}. Try other words.")
    if unknown := sorted(seen - known):
        note(f"Skipped {counted(len(unknown), 'unknown word')}: {', '.join(unknown[:8])[:200]}.")
    words_found = np.concatenate(table_rows).astype(np.uint32)
    return SparseRows.summed(np.array([0, len(words_found)]), words_found, None, len(view.shown.word_counts))


def query_profile(view: View, bags: SparseRows) -> SparseRows:
    return profiles(
        [
            SparseRows.from_dense(infer_counts(view, bags, chain, QUERY_PRIOR))
            for chain in range(len(view.trained.chains))
        ],
        focus=chain_focus(view),
    )
