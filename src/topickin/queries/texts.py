"""Queries in words: text to items, text to text, and word to topics to items."""

from collections.abc import Sequence

import numpy as np

from topickin.corpus.corpus import Kind
from topickin.corpus.sparse_rows import SparseRows
from topickin.errors import UnknownIdError, UsageError
from topickin.model.estimates import tfidf, word_lines
from topickin.model.options import checked
from topickin.notes import counted, note
from topickin.queries.table import Lookup, Table, rounded
from topickin.queries.topics import items_by_word, word_labels
from topickin.queries.view import View
from topickin.ranking.alike import profiles

_LINKS, _LINKING_WORDS = 3, 8
_QUERY_PRIOR = 0.1  # under a smaller alpha a short text settles on one of its readings and forgets the rest
_LEAST_COMPANY = 0.002
_LEAST_LINK = 0.1  # of the strongest


def search(view: View, text: str, n: int = 10, where: str | None = None) -> Table:
    """The items closest to a text."""
    view.require_words("search")
    n, bag = checked("n", n), _bag(view, text)
    ranked = view.neighbours.of_text(_profile(view, bag), tfidf(bag, view.idf), n, view.allowed(where))
    return view.lists(Lookup.of_query(text), ranked)


def relate(view: View, first: str, second: str) -> Table:
    """How close two texts are, and the topics and words that link them."""
    view.require_words("relate")
    bags = SparseRows.stacked([_bag(view, first), _bag(view, second)])
    pair, words = _profile(view, bags), tfidf(bags, view.idf).dense()
    company = _company(view, words)
    score = _closeness(np.prod(pair.dense(), axis=0).sum(), (company[0] * words[1]).sum())
    percentile = _share_below(view, score, pair.take(slice(1)), company[0])

    counts = view.fold_in(bags, least_prior=_QUERY_PRIOR)
    overlap = np.sqrt(counts[0] * counts[1])
    links = np.argsort(-overlap, kind="stable")[:_LINKS]
    links = links[overlap[links] >= _LEAST_LINK * overlap.max()]
    topical = (view.word_probabilities[:, links] * overlap[links]).sum(axis=1)
    linking = np.argsort(-topical * np.prod(company + _LEAST_COMPANY, axis=0), kind="stable")[:_LINKING_WORDS]
    return Table(
        {
            "score": rounded(np.array([score])),
            "percentile": np.array([100 * percentile]).round(2),
            "topics": [", ".join(str(link + 1) for link in links)],
            "words": [", ".join(dict.fromkeys(word_labels(view.corpus).take(linking)))],
        }
    )


def _company(view: View, words: np.ndarray) -> np.ndarray:
    """How much each word appears together with each text's words: cosines over the documents, summed."""
    entries = np.flatnonzero(np.take(words.sum(axis=0) > 0, view.texts.columns))
    rows = np.searchsorted(view.texts.starts, entries, "right") - 1
    holders = view.texts.take(rows[np.diff(rows, prepend=-1) > 0])
    norms = view.word_norms
    return np.array([holders.scaled(holders.times(text / norms)).column_sums() for text in words]) / norms


def _share_below(view: View, score: np.ndarray, profile: SparseRows, company: np.ndarray) -> float:
    """The share of the documents that are less close than `score` to a text."""
    affinities, filled = view.neighbours.affinities(profile)[0], view.texts.sizes > 0
    rivals = np.flatnonzero(filled & (_closeness(affinities, np.ones(1)) >= score))  # with the best company
    reached = _closeness(affinities[rivals], view.texts.take(rivals).times(company)) >= score
    return 1 - np.count_nonzero(reached) / np.count_nonzero(filled)


def _closeness(affinity: np.ndarray, company: np.ndarray) -> np.ndarray:
    """A few words fix their topics poorly, so company counts too. Longer texts reach its cap of 1."""
    return np.sqrt(np.minimum(affinity, 1) * np.minimum(company + _LEAST_COMPANY, 1))


def word(view: View, words: Sequence[str], n: int = 10) -> Table:
    """Each word's main topics, with the top `n` items of each. In a log, a word is an item."""
    if not words:
        raise UsageError("word needs at least one word.")
    n, counts = checked("n", n), []
    for given in words:
        lines = view.find_items([given]) if view.corpus.is_log else _lines_of_word(view, given)
        counts.append(SparseRows.from_dense(view.shown.word_counts.take(lines).column_sums()[None]))
    owners, columns = items_by_word(view, SparseRows.stacked(counts), n)
    return Table({"word": [words[owner] for owner in owners.tolist()], **columns})


def _lines_of_word(view: View, given: str) -> np.ndarray:
    """The word's line in each kind that has it, as typed or as training would have normalised it."""
    lines = []
    for number, span in word_lines(view.corpus).items():
        kind = view.corpus.kinds[number]
        spellings = [given] if kind.text is None else [given, _normalised(given)]
        found = max(kind.vocabulary.find(spelling) for spelling in spellings)
        lines += [span.start + found] * (found >= 0)
    if not lines:
        raise UnknownIdError(
            f"The model has no word {given!r}. It may be rare, a stop word or several words: try search."
        )
    return np.array(lines)


def _normalised(word: str) -> str:
    from topickin.text.cleaning import normalise_phrase

    return normalise_phrase(word)


def _cut(kind: Kind, text: str) -> list[str]:
    from topickin.text.cutting import cut_text

    if kind.text is None:
        return text.split()
    words = cut_text(text, kind.text)
    if kind.text.separator is None:
        return words
    # A query seldom has the column's separator: a tag counts wherever the text spells it out.
    return [
        part
        for tag in words
        for part in ([tag] if kind.vocabulary.find(tag) >= 0 else tag.replace(",", " ").split())
    ]


def _bag(view: View, text: str) -> SparseRows:
    lines = []
    known: set[str] = set()
    seen: set[str] = set()
    for number, span in word_lines(view.corpus).items():
        words = _cut(view.corpus.kinds[number], text)
        positions = view.corpus.kinds[number].vocabulary.positions(words)
        lines.append(span.start + positions[positions >= 0])
        known.update(word for word, position in zip(words, positions, strict=True) if position >= 0)
        seen = seen or set(words)
    if not known:
        raise UnknownIdError(f"The model knows no word of {text[:80]!r}. Try other words.")
    if unknown := sorted(seen - known):
        note(f"Skipped {counted(len(unknown), 'unknown word')}: {', '.join(unknown[:8])[:200]}.")
    words_found = np.concatenate(lines).astype(np.uint32)
    return SparseRows.summed(np.array([0, len(words_found)]), words_found, None, len(view.shown.word_counts))


def _profile(view: View, bags: SparseRows) -> SparseRows:
    return profiles(
        [
            SparseRows.from_dense(view.fold_in(bags, chain, _QUERY_PRIOR))
            for chain in range(len(view.trained.chains))
        ],
        focus=view.focus,
    )
