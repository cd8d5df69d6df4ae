"""Topic to words and items, and what else is known about each topic."""

import numpy as np

from topickin.data.bag_of_words import word_bags
from topickin.data.corpus import Corpus, word_rows
from topickin.data.id_map import IdMap
from topickin.data.sparse_rows import SparseRows
from topickin.data.subsets import sample_documents
from topickin.data.time_format import format_time
from topickin.data.top_k import main_shares, row_shares
from topickin.errors import UsageError
from topickin.lda.coherence import COHERENCE_TOKENS, npmi, top_words_of
from topickin.lda.options import checked
from topickin.lda.posterior import topic_shares
from topickin.queries.answer import Answer, Column, Lookup, joined, rounded
from topickin.queries.topic_labels import named_topics, topic_themes, word_lists
from topickin.queries.topic_tables import (
    RELEVANCE,
    relevant_words,
    top_items,
    visible_topics,
    with_probabilities,
    word_labels,
)
from topickin.queries.view import View, derived
from topickin.topics.matching import root_distributions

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
        rows = rows.keep(np.isin(rows.entry_rows(), visible_topics(view)))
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
        columns |= {heading: Lookup(times, owners) for heading, times in periods.items()}
        tables.append(Answer(columns | {"topic_name": named_topics(view, owners)}))
    return joined(tables).sorted_by("topic")


def topic_summary(view: View) -> Answer:
    """A row for each visible topic: its share, stability, time, name, theme, words and coherence."""
    shown = visible_topics(view)
    columns: dict[str, Column] = {"topic": shown + 1, "share": rounded(topic_shares(view.shown)[shown])}
    if len(view.trained.chains) > 1:
        columns["stability"] = _stabilities(view)[shown].astype(float).round(3)
    columns |= {heading: Lookup(times, shown) for heading, times in _periods(view).items()}
    columns["name"] = named_topics(view, shown)
    columns["theme"] = topic_themes(view)[shown].astype(np.int64) + 1
    columns["words"] = Lookup(IdMap.of(word_lists(view, view.shown.word_counts)), shown)
    if (coherence := topic_coherence(view)) is not None:
        columns["coherence"] = coherence[shown].round(3)
    return Answer(columns)


def top_words(view: View, modality: int, n: int, relevance: float = RELEVANCE) -> SparseRows:
    """Each topic's most relevant words of a modality, as rows of the word table, with p(word | topic)."""
    table_rows = word_rows(view.corpus)[modality]
    counts = view.shown.word_counts.take(table_rows)
    ranked = with_probabilities(view, modality, counts, relevant_words(counts, n, relevance))
    words = ranked.columns + np.uint32(table_rows.start)
    return SparseRows(ranked.indptr, words, ranked.values, len(view.shown.word_counts))


def items_by_word(view: View, counts: SparseRows, n: int) -> tuple[np.ndarray, dict[str, Column]]:
    """For words' topic counts, the top `n` items of their main topics: each row's word, and its columns."""
    shares = row_shares(counts)
    if view.trained.edits.hidden:
        shares = shares.keep(np.isin(shares.columns, visible_topics(view)))
    shares = main_shares(shares, MOST_WORD_TOPICS, _LEAST_WORD_SHARE)
    items = top_items(view, n).take(shares.columns)
    return shares.entry_rows().repeat(items.sizes), {
        "topic": shares.columns.astype(np.int64).repeat(items.sizes) + 1,
        "share": rounded(shares.values).repeat(items.sizes),
        "rank": items.ranks(),
        **view.item_columns(items.columns, items.values),
        "topic_name": named_topics(view, shares.columns.repeat(items.sizes)),
    }


def word_kinds(corpus: Corpus, table_rows: np.ndarray) -> Lookup:
    """The name of the modality that each of these rows of a table of words belongs to."""
    spans = word_rows(corpus)
    names = IdMap.of(corpus.modalities[at].name for at in spans)
    return Lookup(names, np.searchsorted([span.stop for span in spans.values()], table_rows, "right"))


def _stabilities(view: View) -> np.ndarray:
    """The Hellinger affinity of each topic to its best match in another chain, averaged over those chains."""
    chains = (view.shown, *view.trained.chains[1:])
    shown, *others = (root_distributions(chain.word_counts).to_scipy() for chain in chains)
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
    peak = view.shown.priors.time_peaks
    if peak is None:  # format 1: the density's mode, or the end of the span to which it rises
        has_mode = (a > 1) & (b > 1)
        peak = np.clip(np.where(has_mode, (a - 1) / np.where(has_mode, a + b - 2, 1), a > b), start, end)
    units = {"peak": peak, "start": np.minimum(start, peak), "end": np.maximum(end, peak)}
    return {
        name: IdMap.of(format_time(time, time_format) for time in real_times(unit, span))
        for name, unit in units.items()
    }


@derived()
def topic_coherence(view: View) -> np.ndarray | None:
    """Each topic's NPMI in the model's own documents. None for a public log model, which keeps none."""
    if not len(view.corpus.words):
        return None
    sample = sample_documents(view.corpus, COHERENCE_TOKENS, np.random.default_rng(0))
    return npmi(likeliest_words(view), word_bags(sample))


def likeliest_words(view: View) -> SparseRows:
    return top_words_of(view.corpus, view.shown)
