"""The report's main charts as figures, for a notebook or a file."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import polars as pl

from topickin.errors import UnknownIdError, UsageError
from topickin.io.files import PathLike
from topickin.io.outputs import replacing
from topickin.queries.topic_tables import word_labels
from topickin.queries.view import View
from topickin.report import charts, matrices
from topickin.report.labels import axis_labels, text_width
from topickin.report.layout import map_tiles
from topickin.report.scope import Scope
from topickin.report.shares import Shares, chosen_groupings
from topickin.report.style import chart_config
from topickin.report.vega import FORMATS, rendered
from topickin.storage.public import MIN_USERS

Chart = Literal["themes", "topic", "time", "groups", "items", "words", "convergence"]
Rows = list[dict[str, Any]]

_WIDTH, _MAP_WIDTH, _MARGIN, _LABEL_SIZE = 900, 1200, 20, 11


class Figure:
    """A chart. A notebook shows it, and `spec` is its Vega-Lite specification, which may be changed."""

    def __init__(self, title: str, spec: charts.Spec, rows: Rows) -> None:
        values = [{"row": at, **row} for at, row in enumerate(rows)]
        self.spec = {
            "title": title,
            "width": _WIDTH,
            "config": chart_config(),
            **spec,
            "padding": _MARGIN,
            "data": {"values": values},
        }

    @property
    def data(self) -> pl.DataFrame:
        """The chart's numbers. `topic` is a number, or text where it also holds themes, as in `theme 3`."""
        rows, columns = self.spec["data"]["values"], self.spec["usermeta"]["columns"]
        frame = pl.DataFrame(rows, columns, infer_schema_length=None)
        is_numbered = "topic" in columns and all(row["topic"].isdigit() for row in rows)
        return frame.cast({"topic": pl.Int64}) if is_numbered else frame

    def save(self, path: PathLike) -> None:
        """Write the chart as SVG, PNG or PDF, by the path's suffix."""
        suffix = Path(path).suffix.lower()
        if suffix not in FORMATS:
            raise UsageError(f"A figure's `path` ends in one of {', '.join(FORMATS)}, unlike {path}.")
        with replacing(path, private=False) as file:
            file.write(rendered(self.spec, suffix))

    def _repr_svg_(self) -> str:
        return rendered(self.spec, ".svg").decode()


def figure(
    view: View,
    chart: Chart = "themes",
    topics: int | Sequence[int] | None = None,
    by: str | None = None,
    min_users: int = MIN_USERS,
) -> Figure:
    """One chart, of some `topics`, which count from 1, or else of the themes or the largest topics."""
    scope = Scope(view, min_users)
    chosen = None if topics is None else _shown(scope, np.atleast_1d(topics))
    largest = scope.topics[: matrices.MOST_COLUMNS] if chosen is None else chosen
    match chart:
        case "themes":
            return _theme_map(scope)
        case "topic":
            return _topic_terms(scope, largest[0])
        case "time":
            return _over_time(scope, chosen, by)
        case "groups":
            return _by_group(scope, chosen, by)
        case "items":
            return _heat_map("Items × topics", scope, largest, matrices.item_rows(scope, largest))
        case "words":
            title = "Topics × items" if view.corpus.is_log else "Topics × words"
            return _heat_map(title, scope, largest, matrices.term_rows(scope, largest))
        case "convergence":
            curve = [{"sweep": sweep, "log_likelihood": value} for sweep, value in view.trained.record.curve]
            return Figure("Log-likelihood per token", charts.convergence(), curve)
    raise UsageError(f"`chart` is one of {', '.join(get_args(Chart))}, not {chart!r}.")


def _shown(scope: Scope, numbers: np.ndarray) -> np.ndarray:
    if not len(numbers) or numbers.dtype.kind not in "iu":
        raise UsageError("`topics` is a topic's number, or a list of them.")
    if len(missing := np.setdiff1d(numbers, scope.topics + 1)):
        raise UnknownIdError(f"The model has no topic {missing[0]} to show.")
    return numbers - 1


def _fields(scope: Scope, subject: int) -> dict[str, Any]:
    key, name = scope.keys[subject], scope.names[subject]
    label = f"{key}  {name}" if key.isdigit() else name
    return {"topic": key, "name": name, "colour": scope.colours[subject], "heading": label}


def _theme_map(scope: Scope) -> Figure:
    themes = {
        topic: scope.names[theme] for theme, topics in scope.themes.items() for topic in topics.tolist()
    }
    rows = []
    for key, x, y, x2, y2 in map_tiles(scope, narrow=False):
        subject = scope.keys.index(key)
        row = _fields(scope, subject) | {
            "x": x,
            "y": y,
            "x2": x2,
            "y2": y2,
            "share": float(scope.shares[subject]),
        }
        if subject in themes:
            lines = _wrapped(scope.names[subject], (x2 - x) * _MAP_WIDTH, y2 - y)
            row |= {"theme": themes[subject], "lines": lines, "size": _LABEL_SIZE}
        rows.append(row)
    size = {"width": _MAP_WIDTH + 2 * _MARGIN, "height": max(row["y2"] for row in rows)}
    return Figure("Themes and their topics", charts.theme_map() | size, rows)


def _wrapped(name: str, width: float, height: float) -> list[str]:
    """The lines of a name that fit in a tile. Unlike the page, a figure cannot measure its text."""
    letter = _LABEL_SIZE * (0.68 if name.isupper() else 0.54) * text_width(name) / max(len(name), 1)
    letters, lines = int((width - 8) / max(letter, 1)), int((height - 6) / (_LABEL_SIZE + 2))
    if width < 48 or lines < 1:
        return []
    wrapped = textwrap.wrap(name, letters, max_lines=lines, placeholder="…", break_long_words=False)
    return [] if wrapped == ["…"] else wrapped


def _topic_terms(scope: Scope, topic: int) -> Figure:
    view, terms = scope.view, scope.leading_terms[0][scope.relevance].row(topic)[0]
    labels = view.titles(terms) if view.corpus.is_log else word_labels(view.corpus).take(terms)
    totals = scope.term_sizes[terms]
    counts = scope.uses_in(topic, terms)
    rows = [
        {
            "label": label,
            "count": round(count),
            "total": total,
            "value": count,
            "colour": scope.colours[topic],
        }
        | {"note": f"{count:,.0f} of {total:,}"}
        for label, count, total in zip(labels, counts.tolist(), totals.tolist(), strict=True)
    ]
    return Figure(f"Topic {topic + 1}: {scope.names[topic]}", charts.bars() | {"width": 520}, rows)


def _over_time(scope: Scope, topics: np.ndarray | None, by: str | None) -> Figure:
    time, _ = chosen_groupings(scope, by)
    if time is None or by not in (None, time.column):
        raise UsageError("This chart needs times: train with `time`, or name a column of dates as `by`.")
    rows = [
        row | {"period": row["group"], "time": at}
        for subject in (scope.themes if topics is None else topics.tolist())
        for row, at in zip(_share_rows(scope, time, subject), time.times.tolist(), strict=True)
    ]
    if topics is None:
        return Figure("Themes over time", charts.theme_stream(time.is_dated, narrow=False), rows)
    return Figure("Topics over time", charts.timeline(time.is_dated, narrow=False, compared=True), rows)


def _by_group(scope: Scope, topics: np.ndarray | None, by: str | None) -> Figure:
    groups = [Shares.of(scope, by)] if by else chosen_groupings(scope, None)[1]
    if not groups or not groups[0].labels:
        raise UsageError("This chart needs groups: name a column of the items as `by`.")
    shares = groups[0]
    if topics is not None and len(topics) == 1:
        rows = sorted(_share_rows(scope, shares, topics[0]), key=lambda row: -row["share"])
        return Figure(f"{scope.names[topics[0]]}, by {shares.column}", charts.intervals(narrow=False), rows)
    across = np.array(list(scope.themes)) if topics is None else topics
    forms, cells = axis_labels(shares.labels, shares.labels), shares.values[across, 0].T.tolist()
    lines = [
        {"label": label, **form, "cells": row}
        for label, form, row in zip(shares.labels, forms, cells, strict=True)
    ]
    return _heat_map(f"Shares by {shares.column}", scope, across, lines)


def _share_rows(scope: Scope, shares: Shares, subject: int) -> Iterator[dict[str, Any]]:
    groups = zip(shares.labels, shares.documents.tolist(), *shares.values[subject].tolist(), strict=True)
    for group in groups:
        yield _fields(scope, subject) | dict(
            zip(("group", "documents", "share", "low", "high"), group, strict=True)
        )


def _heat_map(title: str, scope: Scope, across: np.ndarray, lines: Rows) -> Figure:
    rows = [
        _fields(scope, subject)
        | {"row": row, "column": column, "label": line["label"], "long": line["long"], "share": share}
        for row, line in enumerate(lines)
        for column, (subject, share) in enumerate(zip(across.tolist(), line["cells"], strict=True))
    ]
    return Figure(title, charts.heat_map(narrow=False) | {"width": 320 + 36 * len(across)}, rows)
