"""Corners of the model's two factors: some topics, with their leading items and terms."""

from typing import Any

import numpy as np

from topickin.queries.topic_tables import item_mixtures, shown_phi, word_labels
from topickin.report.labels import axis_labels
from topickin.report.scope import Scope, short

MOST_COLUMNS = 12
_ROWS = 24


def item_rows(scope: Scope, topics: np.ndarray) -> list[dict[str, Any]]:
    """A row for each leading item of the topics: its `key`, its labels, and p(topic | item) as `cells`."""
    view, items = scope.view, _leaders([scope.leading_items[topic] for topic in topics.tolist()])
    shares = item_mixtures(view, view.shown.item_counts.take(items)).dense()[:, topics]
    return _rows(items, view.titles(items), view.corpus.item_ids.take(items), shares)


def term_rows(scope: Scope, topics: np.ndarray) -> list[dict[str, Any]]:
    """The same for the leading words, or a log's items, with p(term | topic)."""
    view, leading = scope.view, scope.leading_terms[0][scope.relevance]
    terms = _leaders([leading.row(topic)[0] for topic in topics.tolist()])
    ids = word_labels(view.corpus).take(terms)
    return _rows(
        terms, view.titles(terms) if view.corpus.is_log else ids, ids, shown_phi(view)[terms][:, topics]
    )


def _leaders(lists: list[np.ndarray]) -> np.ndarray:
    """The first few of each list that no earlier list has given."""
    chosen: list[int] = []
    for leaders in lists:
        chosen += [key for key in leaders.tolist() if key not in chosen][: max(1, _ROWS // len(lists))]
    return np.array(chosen, np.int64)


def _rows(keys: np.ndarray, labels: list[str], ids: list[str], cells: np.ndarray) -> list[dict[str, Any]]:
    forms = axis_labels(labels, ids)
    return [
        {"key": key, "label": label, **form, "cells": short(row)}
        for key, label, form, row in zip(keys.tolist(), labels, forms, cells, strict=True)
    ]
