"""Topic to words and items, and what else is known about each topic."""

import numpy as np

from topickin.data.bag_of_words import word_bags
from topickin.data.corpus import Corpus, word_rows
from topickin.data.id_map import IdMap
from topickin.data.sparse_rows import SparseRows
from topickin.data.time_format import format_time
from topickin.data.top_k import column_leaders, main_shares, row_shares
from topickin.errors import UsageError
from topickin.lda.coherence import npmi, top_words_of
from topickin.lda.options import checked
from topickin.lda.posterior import topic_shares
from topickin.queries.answer import Answer, Column, Lookup, joined, rounded
from topickin.queries.topic_tables import shown_phi, top_items, word_totals
from topickin.queries.view import View

RELEVANCE = 0.6
"""The weight of a word's probability against its lift (Sievert and Shirley, 2014)."""
MOST_WORD_TOPICS = 5

_ITEMS = "item"
_SPAN = (0.1, 0.9)
_LEAST_WORD_SHARE = 0.05


def topics(view: View, n: int = 10, kind: str | None = None) -> Answer:
    """Each topic's top `n` of every kind of word, then of the items. `kind` picks one of these lists."""
    n, corpus = checked("n", n), view.corpus
    lists: list[tuple[str, SparseRows, IdMap]] = []
    if not corpus.is_log:
        words = word_labels(corpus)
        for number in word_rows(corpus):
            name = corpus.modalities[number].name
            lists.append((f"{name}_words" if name == _ITEMS else name, top_words(view, number, n), words))
    lists.append((_ITEMS, top_items(view, n), corpus.item_ids))
    if kind is not None and kind not in (names := [name for name, _, _ in lists]):
        raise UsageError(f"`kind` is one of {', '.join(names)}, not {kind!r}.")

    tables, periods = [], _periods(view)
    for name, rows, labels in (entry for entry in lists if kind in (None, entry[0])):
        owners = rows.entry_rows().astype(np.int64)
        columns: dict[str, Column] = {
            "topic": owners + 1,
            "rank": rows.ranks(),
            "word": Lookup(labels, rows.columns),
            "name": view.names(rows.columns) if labels is corpus.item_ids else [""] * len(owners),
            "probability": rounded(rows.values),
        }
        if not corpus.is_log:
            columns["kind"] = [name] * len(owners)
        tables.append(
            Answer(columns | {heading: Lookup(times, owners) for heading, times in periods.items()})
        )
    return joined(tables).sorted_by("topic")


def topic_summary(view: View) -> Answer:
    """A row for each topic: its share of the tokens, its stability over chains, and its time."""
    every = np.arange(view.trained.topics)
    columns: dict[str, Column] = {"topic": every + 1, "share": rounded(topic_shares(view.shown))}
    if len(view.trained.chains) > 1:
        columns["stability"] = _stabilities(view).round(3)
    return Answer(columns | {heading: Lookup(times, every) for heading, times in _periods(view).items()})


def top_words(view: View, modality: int, n: int, relevance: float = RELEVANCE) -> SparseRows:
    """Each topic's most relevant words of a modality, as rows of the word table, with p(word | topic)."""
    table_rows = word_rows(view.corpus)[modality]
    counts = view.shown.word_counts.take(table_rows)
    discounts = (word_totals(view)[table_rows] ** (1 - relevance)).repeat(counts.sizes)
    ranked = column_leaders(counts.with_values(counts.values / discounts), n)
    words = ranked.columns + np.uint32(table_rows.start)
    probabilities = shown_phi(view)[words, ranked.entry_rows()]
    return SparseRows(ranked.indptr, words, probabilities, len(word_totals(view)))


def items_by_word(view: View, counts: SparseRows, n: int) -> tuple[np.ndarray, dict[str, Column]]:
    """For words' topic counts, the top `n` items of their main topics: each row's word, and its columns."""
    shares = main_shares(row_shares(counts), MOST_WORD_TOPICS, _LEAST_WORD_SHARE)
    items = top_items(view, n).take(shares.columns)
    return shares.entry_rows().repeat(items.sizes), {
        "topic": shares.columns.astype(np.int64).repeat(items.sizes) + 1,
        "share": rounded(shares.values).repeat(items.sizes),
        "rank": items.ranks(),
        **view.item_columns(items.columns, items.values),
    }


def word_kinds(corpus: Corpus, table_rows: np.ndarray) -> Lookup:
    """The name of the modality that each of these rows of a table of words belongs to."""
    spans = word_rows(corpus)
    names = IdMap.of(corpus.modalities[at].name for at in spans)
    return Lookup(names, np.searchsorted([span.stop for span in spans.values()], table_rows, "right"))


def word_labels(corpus: Corpus) -> IdMap:
    """The label of each row of a table of words."""
    vocabularies = [corpus.modalities[at].vocabulary for at in word_rows(corpus)]
    return (
        vocabularies[0] if len(vocabularies) == 1 else IdMap(b"".join(each.packed for each in vocabularies))
    )


def _stabilities(view: View) -> np.ndarray:
    """The Hellinger affinity of each topic to its best match in another chain, averaged over those chains."""

    def roots(counts: SparseRows) -> SparseRows:
        return counts.with_values(np.sqrt(counts.values / counts.column_sums()[counts.columns]))

    shown, *others = (roots(chain.word_counts).to_scipy() for chain in view.trained.chains)
    return np.mean([(shown.T @ other).max(axis=1).toarray().ravel() for other in others], axis=0)


def _periods(view: View) -> dict[str, IdMap]:
    """Each topic's peak, and the span that holds the middle 80% of it, in the user's own units."""
    shapes, span, time_format = (
        view.shown.priors.time_shapes,
        view.trained.record.time_span,
        view.corpus.time_format,
    )
    if shapes is None or span is None or time_format is None:
        return {}
    from scipy.special import betaincinv

    from topickin.lda.topics_over_time import real_times

    a, b = shapes.T
    start, end = (betaincinv(a, b, share) for share in _SPAN)
    # A density that rises to an end of the data has no mode inside it: its median says more.
    has_mode = (a > 1) & (b > 1)
    peak = np.where(has_mode, (a - 1) / np.where(has_mode, a + b - 2, 1), betaincinv(a, b, 0.5))
    units = {"peak": np.clip(peak, start, end), "start": start, "end": end}
    return {
        name: IdMap.of(format_time(time, time_format) for time in real_times(unit, span))
        for name, unit in units.items()
    }


def topic_coherence(view: View) -> np.ndarray | None:
    """Each topic's NPMI in the model's own documents. None for a public log model, which keeps none."""
    if not len(view.corpus.words):
        return None
    return npmi(likeliest_words(view), word_bags(view.corpus))


def likeliest_words(view: View) -> SparseRows:
    return top_words_of(view.corpus, view.shown)
