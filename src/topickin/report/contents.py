"""What the report shows, as plain values. Nothing here reads a user's id or history."""

from typing import Any

import numpy as np

from topickin.data.corpus import word_rows
from topickin.data.sparse_rows import SparseRows
from topickin.data.time_format import format_time
from topickin.data.top_k import best_entries, main_shares, row_shares
from topickin.lda.posterior import topic_shares
from topickin.queries.info import info
from topickin.queries.item_vectors import neighbour_index
from topickin.queries.topic_tables import item_mixtures, shown_phi, top_items, word_totals
from topickin.queries.topics import (
    RELEVANCE,
    top_words,
    topic_coherence,
    topic_summary,
    word_kinds,
    word_labels,
)
from topickin.queries.view import View
from topickin.report.layout import discs

MOST_ITEMS, MOST_WORDS, MOST_ON_MAP, MOST_IN_CHARTS = 5_000, 15_000, 200, 24
_MOST_SCORES, _QUERIES_AT_ONCE = 10**9, 256
_LIST_LENGTH, _MOST_LISTED = 12, 8_000
_NEIGHBOURS, _MAIN_TOPICS, _LEAST_SHARE = 8, 6, 0.01
_HEAT_LINES = 24
_SLIDER_STOPS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
_TIME_POINTS = 61
_MOST_CHARACTERS = 120


def contents(view: View) -> dict[str, Any]:
    """Lists hold `[key, value]` pairs. A key is a topic from 0, or a key of `items` or `words`."""
    corpus, shares = view.corpus, topic_shares(view.shown)
    largest, topic_words = np.argsort(-shares, kind="stable"), view.shown.word_counts.transposed()
    length = int(np.clip(_MOST_LISTED // len(shares), 3, _LIST_LENGTH))

    leading_items = top_items(view, length)
    modalities = {
        modality: _slider_words(view, topic_words, modality, length) for modality in word_rows(corpus)
    }
    listed_words = np.concatenate([words.columns for words in modalities.values()])
    neighbours = _neighbours(view)
    named = [leading_items.columns, *(np.array([item, *dict(near)]) for item, near in neighbours.items())]
    items = np.unique(np.concatenate([*named, listed_words] if corpus.is_log else named)).astype(int)
    words = items if corpus.is_log else np.union1d(_commonest(word_totals(view), MOST_WORDS), listed_words)

    on_map, charted = np.sort(largest[:MOST_ON_MAP]), np.sort(largest[:MOST_IN_CHARTS])
    places = discs(topic_words.take(on_map), shares[on_map]).round(4).tolist()
    return {
        "facts": info(view.trained),
        "relevance": RELEVANCE,
        "listLength": length,
        "kinds": [corpus.modalities[modality].name for modality in modalities],
        "topics": _topics(view, leading_items, list(modalities.values())),
        "map": [[topic, *place] for topic, place in zip(on_map.tolist(), places, strict=True)],
        "items": _items(view, items, neighbours),
        "words": _words(view, words),
        "charted": charted.tolist(),
        "heat": _heat(view, charted, leading_items, next(iter(modalities.values()))),
        "time": _time(view, charted),
        "curve": [[sweep, round(value, 5)] for sweep, value in view.trained.record.curve],
        "leftOut": _left_out(view, len(items), len(neighbours), len(words), length),
    }


def _slider_words(view: View, topic_words: SparseRows, modality: int, length: int) -> SparseRows:
    """Of the counts `topic_words`, each word of a kind that leads at some stop of the relevance slider."""
    stops = [top_words(view, modality, length, weight) for weight in _SLIDER_STOPS]
    leaders = np.concatenate([stop.keys() for stop in stops])
    places = np.unique(np.searchsorted(topic_words.keys(), leaders))
    starts = np.searchsorted(places, topic_words.indptr)
    return SparseRows(starts, topic_words.columns[places], topic_words.values[places], topic_words.width)


def _neighbours(view: View) -> dict[int, list[list[Any]]]:
    """The nearest items to the most used ones."""
    total = len(view.corpus.item_ids)
    items = _commonest(_item_sizes(view), min(MOST_ITEMS, max(100, _MOST_SCORES // total)))
    n = min(_NEIGHBOURS, total)
    parts = list(
        view.in_pieces(lambda some: neighbour_index(view).of_items(some, n), items, _QUERIES_AT_ONCE)
    )
    return dict(zip(items.tolist(), _pairs(SparseRows.stacked(parts)), strict=True))


def _topics(view: View, leading_items: SparseRows, modalities: list[SparseRows]) -> list[dict[str, Any]]:
    topics, coherence = topic_summary(view).records(), topic_coherence(view)
    items, words = _pairs(leading_items), [_pairs(modality) for modality in modalities]
    for at, topic in enumerate(topics):
        topic |= {"items": items[at], "words": [modality[at] for modality in words]}
        if coherence is not None:
            topic["coherence"] = round(float(coherence[at]), 3)
    return topics


def _items(view: View, items: np.ndarray, neighbours: dict[int, Any]) -> dict[int, list[Any]]:
    """`[id, name, size, main topics, neighbours or None]` by item."""
    ids, names = view.corpus.item_ids.take(items), view.corpus.items.names
    rows = zip(
        _clipped(ids),
        [""] * len(ids) if names is None else _clipped(names.take(items)),
        _item_sizes(view)[items].round().astype(int).tolist(),
        _main_topics(_mixtures(view, items)),
        strict=True,
    )
    return {item: [*row, neighbours.get(item)] for item, row in zip(items.tolist(), rows, strict=True)}


def _words(view: View, words: np.ndarray) -> dict[int, list[Any]]:
    """`[total, text, kind, main topics]` by word. A log's words are its items, so they need only a total."""
    columns: list[list[Any]] = [[_short(total) for total in word_totals(view)[words].tolist()]]
    if not view.corpus.is_log:
        columns += [
            _clipped(word_labels(view.corpus).take(words)),
            word_kinds(view.corpus, words).positions.tolist(),
            _main_topics(row_shares(view.shown.word_counts.take(words))),
        ]
    return {word: row for word, *row in zip(words.tolist(), *columns, strict=True)}


def _heat(view: View, topics: np.ndarray, items: SparseRows, words: SparseRows) -> dict[str, Any]:
    """A corner of each factor. Its documents are always items: a log's own documents are private."""

    def leaders(rows: SparseRows) -> np.ndarray:
        chosen = best_entries(rows.take(topics), max(1, _HEAT_LINES // len(topics))).columns
        return np.array(list(dict.fromkeys(chosen.tolist())), int)

    rows, columns = leaders(items), leaders(words)
    return {
        "items": rows.tolist(),
        "words": columns.tolist(),
        "itemTopics": _mixtures(view, rows).dense()[:, topics].astype(float).round(4).tolist(),
        "topicWords": shown_phi(view)[np.ix_(columns, topics)].T.astype(float).round(5).tolist(),
    }


def _time(view: View, topics: np.ndarray) -> dict[str, Any] | None:
    """Each topic's density over the span of the data, relative to its peak."""
    shapes, span, time_format = (
        view.shown.priors.time_shapes,
        view.trained.record.time_span,
        view.corpus.time_format,
    )
    if shapes is None or span is None or time_format is None:
        return None
    from topickin.lda.topics_over_time import unit_times

    times = np.linspace(span[0], span[1], _TIME_POINTS)
    units = unit_times(times, span)
    logs = (shapes[topics] - 1) @ np.log([units, 1 - units])
    return {
        "ticks": [format_time(time, time_format) for time in times[:: _TIME_POINTS // 2]],
        "densities": np.exp(logs - logs.max(axis=1, keepdims=True)).round(3).tolist(),
    }


def _left_out(view: View, items: int, with_neighbours: int, words: int, length: int) -> list[str]:
    all_items, all_words, topics = len(view.corpus.item_ids), len(word_totals(view)), view.trained.topics
    cuts = [
        ("Search covers {:,} of the {:,} items.", items, all_items),
        ("Neighbours are listed for the {:,} most used of the {:,} items.", with_neighbours, all_items),
        ("Search covers {:,} of the {:,} words.", words, 0 if view.corpus.is_log else all_words),
        ("The map shows the {:,} largest of the {:,} topics; the menu has all.", MOST_ON_MAP, topics),
        ("The charts show the {:,} largest of the {:,} topics.", MOST_IN_CHARTS, topics),
        ("Each topic lists {:,} entries in place of {:,}.", length, _LIST_LENGTH),
    ]
    return [text.format(shown, total) for text, shown, total in cuts if shown < total]


def _mixtures(view: View, items: np.ndarray) -> SparseRows:
    return item_mixtures(view, view.shown.item_counts.take(items))


def _main_topics(shares: SparseRows) -> list[list[list[Any]]]:
    return _pairs(main_shares(shares, _MAIN_TOPICS, _LEAST_SHARE))


def _item_sizes(view: View) -> np.ndarray:
    """Users where there are any, else tokens."""
    return view.corpus.lengths if view.trained.item_users is None else view.trained.item_users


def _commonest(sizes: np.ndarray, most: int) -> np.ndarray:
    return np.argsort(-sizes.astype(float), kind="stable")[:most]


def _pairs(rows: SparseRows) -> list[list[list[Any]]]:
    pairs = [
        [key, _short(value)] for key, value in zip(rows.columns.tolist(), rows.values.tolist(), strict=True)
    ]
    return [pairs[start:end] for start, end in zip(rows.indptr[:-1], rows.indptr[1:], strict=True)]


def _short(value: float) -> float:
    return float(f"{value:.4g}")


def _clipped(texts: list[str]) -> list[str]:
    return [text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…" for text in texts]
