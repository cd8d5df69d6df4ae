import re

import numpy as np
import pytest

from topickin.data.sparse_rows import SparseRows
from topickin.report import contents as report
from topickin.report.layout import discs
from topickin.report.page import render_report


@pytest.mark.parametrize("name", ["log", "collective"])
def test_no_user_is_shown(reported, name):
    model = reported[name]
    assert re.fullmatch(r"u\d{4}", model.view.user_ids[0])
    assert not re.search(r"(?<!\\)\bu\d{4}\b", render_report(model.view) + model._repr_html_())
    whole, public = (report.contents(reported[key].view) for key in (name, f"public {name}"))
    assert (whole["heat"], whole["items"]) == (public["heat"], public["items"])


def test_mixtures_are_those_of_the_api(reported):
    model = reported["time"]
    item, _, _, topics, _ = report.contents(model.view)["items"][0]
    shares = model.mixtures(item).row(0)[1:]
    assert [share for _, share in topics] == pytest.approx([shares[topic] for topic, _ in topics], rel=1e-3)


def test_a_large_model_says_what_was_left_out(reported, monkeypatch):
    assert report.contents(reported["log"].view)["leftOut"] == []
    assert "200 largest of the 700 topics" in render_report(reported["many topics"].view)
    monkeypatch.setattr(report, "MOST_ITEMS", 5)
    shown = report.contents(reported["log"].view)
    assert "Neighbours are listed for the 5 most used" in " ".join(shown["leftOut"])
    named = [near for *_, neighbours in shown["items"].values() for near, _ in neighbours or ()]
    assert len(named) == 5 * 8
    assert set(named) <= set(shown["items"])


def test_alike_topics_lie_together_without_overlap():
    words = np.array([[5, 5, 0, 0], [5, 5, 0, 0], [0, 0, 5, 4], [0, 0, 4, 5]], np.float32)
    placed = discs(SparseRows.from_dense(words), np.full(4, 0.25))
    apart = np.linalg.norm(placed[:, None, :2] - placed[:, :2], axis=2) + 9 * np.eye(4)
    assert apart.argmin(axis=1).tolist() == [1, 0, 3, 2]
    assert apart.min() >= 2 * placed[0, 2]


def test_the_notebook_summary_lists_the_largest_topics(reported):
    summary = reported["collective"]._repr_html_()
    assert "8 topics, 160 items, 3,000 users" in summary
    assert summary.count("<tr>") == 9
    assert reported["many topics"]._repr_html_().count("<tr>") == 21
