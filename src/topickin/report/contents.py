"""All that the page shows, as plain values. assets/model.js reads them. Nothing here reads a user's id."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from topickin.data.corpus import word_rows
from topickin.data.top_k import best
from topickin.queries.info import info
from topickin.queries.topic_tables import root_distributions, visible_topics
from topickin.queries.topics import topic_summary
from topickin.report import charts, matrices
from topickin.report.catalogue import Catalogue
from topickin.report.layout import Tile, map_tiles, theme_tiles
from topickin.report.scope import RELEVANCES, Scope, short, values_in
from topickin.report.shares import Shares, chosen_groupings, item_details
from topickin.report.style import chart_config

_SUMMARY_TERMS, _NEAR_TOPICS = 10, 5
_HINTS = {
    "share": "Share is a topic's part of all the words, or of all the rows of a log.",
    "coherence": "Coherence says how often a topic's ten likeliest entries occur together: their NPMI, "
    "from -1 (never) through 0 (by chance) to 1 (always).",
    "stability": "Stability says how well the model's other chains found the same topic, from 0 to 1. "
    "A topic with little of it may not come back when the model is trained again.",
}


def contents(scope: Scope, by: str | Sequence[str] | None = None) -> dict[str, Any]:
    view, catalogue = scope.view, Catalogue(scope)
    time, groups = chosen_groupings(scope, by)
    details = item_details(scope, catalogue.items, [time, *groups] if time else groups)
    dated = time is not None and time.is_dated
    corners = {"largest": scope.topics} | {scope.keys[theme]: its for theme, its in scope.themes.items()}
    return {
        "digest": hashlib.sha256(view.shown.word_counts.values.tobytes()).hexdigest()[:16],
        "facts": _facts(scope),
        "hints": _HINTS,
        "leftOut": _left_out(catalogue),
        "kinds": [view.corpus.modalities[kind].name for kind in word_rows(view.corpus)],
        "termUnit": scope.term_unit,
        "relevances": RELEVANCES,
        "relevance": scope.relevance,
        "themes": [_subject(catalogue, theme) | {"colour": scope.colours[theme]} for theme in scope.themes],
        "topics": _topics(catalogue, time),
        "details": list(details),
        "items": catalogue.item_table(list(details.values())),
        "words": catalogue.word_table(),
        "time": time and time.packed(scope),
        "groups": [shares.packed(scope) for shares in groups],
        "maps": {"wide": _maps(scope, narrow=False), "narrow": _maps(scope, narrow=True)},
        "matrices": {key: _corner(catalogue, topics) for key, topics in corners.items()},
        "curve": [{"sweep": sweep, "log_likelihood": round(y, 5)} for sweep, y in view.trained.record.curve],
        "charts": {"wide": _charts(dated, narrow=False), "narrow": _charts(dated, narrow=True)},
        "styles": {"light": chart_config(), "dark": chart_config(dark=True)},
    }


def _facts(scope: Scope) -> dict[str, Any]:
    """Those of `info` without filters, which may name a user, or the times of a log's first and last row."""
    private = ("rows", "where") if scope.view.trained.item_users is None else ("rows", "where", "time")
    return {name: value for name, value in info(scope.view.trained).items() if name not in private}


def _maps(scope: Scope, narrow: bool) -> dict[str, list[Tile]]:
    themes = {scope.keys[theme]: theme_tiles(scope, theme, narrow) for theme in scope.themes}
    return {"all": map_tiles(scope, narrow), **themes}


def _subject(catalogue: Catalogue, subject: int) -> dict[str, Any]:
    """What topics and themes have alike. Terms and items are given by their places in the catalogue."""
    scope, key = catalogue.scope, catalogue.scope.keys[subject]
    lists: list[dict[str, Any]] = []
    for kind in scope.leading_terms:
        stops = [rows.row(subject)[0] for rows in kind.values()]
        terms = np.unique(np.concatenate(stops))
        counts = scope.uses_in(subject, terms).round(2).tolist()
        lists.append(
            {
                "stops": [catalogue.term_places[stop].tolist() for stop in stops],
                "counts": dict(sorted(zip(catalogue.term_places[terms].tolist(), counts, strict=True))),
            }
        )
    items = catalogue.item_places[scope.leading_items[subject]]
    return {
        "key": key,
        "number": int(key.removeprefix("theme ")),
        "name": scope.names[subject],
        "share": round(float(scope.shares[subject]), 6),
        "terms": lists,
        "summary": lists[0]["stops"][RELEVANCES.index(scope.relevance)][:_SUMMARY_TERMS],
        "items": list(zip(items.tolist(), short(values_in(catalogue.mixtures, items, subject)), strict=True)),
    }


def _topics(catalogue: Catalogue, time: Shares | None) -> list[dict[str, Any]]:
    scope = catalogue.scope
    summaries = {row["topic"] - 1: row for row in topic_summary(scope.view).records()}
    roots = root_distributions(scope.view.shown.item_counts).to_scipy()[:, scope.topics]
    affinities = (roots.T @ roots).toarray()
    np.fill_diagonal(affinities, 0)
    near = best(affinities * (affinities >= 0.005), _NEAR_TOPICS)
    topics = []
    for at, topic in enumerate(scope.topics.tolist()):
        summary, (others, scores) = summaries[topic], near.row(at)
        topics.append(
            _subject(catalogue, topic)
            | {field: summary[field] for field in ("coherence", "stability") if field in summary}
            | {
                "theme": f"theme {summary['theme']}",
                "near": list(zip((scope.topics[others] + 1).tolist(), short(scores), strict=True)),
                "trend": time and time.rise(topic),
            }
        )
    return topics


def _corner(catalogue: Catalogue, topics: np.ndarray) -> dict[str, Any]:
    def placed(rows: list[dict[str, Any]], places: np.ndarray) -> list[dict[str, Any]]:
        return [row | {"key": int(places[row["key"]])} for row in rows]

    topics = topics[: matrices.MOST_COLUMNS]
    return {
        "topics": (topics + 1).tolist(),
        "items": placed(matrices.item_rows(catalogue.scope, topics), catalogue.item_places),
        "terms": placed(matrices.term_rows(catalogue.scope, topics), catalogue.term_places),
    }


def _charts(dated: bool, narrow: bool) -> dict[str, charts.Spec]:
    return {
        "map": charts.theme_map(),
        "bars": charts.bars(),
        "trend": charts.timeline(dated, narrow, compared=False),
        "timeline": charts.timeline(dated, narrow, compared=True),
        "stream": charts.theme_stream(dated, narrow),
        "intervals": charts.intervals(narrow),
        "heat": charts.heat_map(narrow),
        "flow": charts.flow(),
        "convergence": charts.convergence(),
    }


def _left_out(catalogue: Catalogue) -> list[str]:
    scope, view = catalogue.scope, catalogue.scope.view
    allowed, visible = int(scope.allowed.sum()), len(visible_topics(view))
    words = 0 if view.corpus.is_log else len(view.shown.word_counts)
    cuts = [
        (allowed, len(scope.allowed), f"Items with fewer than {scope.min_users} users: {{:,}} of {{:,}}."),
        (len(catalogue.items), allowed, "Items without room, even as neighbours: {:,} of {:,}."),
        (len(catalogue.words), words, "Rare words that lead no topic: {:,} of {:,}."),
        (visible, view.trained.topics, "Topics that are hidden or merged: {:,} of {:,}."),
        (len(scope.topics), visible, "Topics with too few users, no item or no room: {:,} of {:,}."),
    ]
    return [text.format(total - shown, total) for shown, total, text in cuts if shown < total]
