from typing import get_args
from xml.etree import ElementTree

import pytest

from topickin.errors import UnknownIdError, UsageError
from topickin.report.figures import Chart, figure


def texts(svg):
    return {"".join(text.itertext()) for text in ElementTree.fromstring(svg).iterfind(".//{*}text")}


@pytest.mark.parametrize("chart", get_args(Chart))
def test_every_chart_draws_and_gives_its_numbers(reported, chart):
    drawn = figure(reported["text"].view, chart)
    assert drawn.spec["title"] in texts(drawn._repr_svg_())
    assert len(drawn.data)


def test_a_figures_numbers_are_those_of_the_queries(reported, tmp_path):
    model = reported["log"]
    drawn = figure(model.view, "groups", topics=3, by="category")
    expected = model.prevalence("category").filter(topic=3).select(drawn.data.columns)
    assert sorted(drawn.data.rows()) == sorted(expected.rows())
    drawn.save(tmp_path / "groups.svg")
    drawn.save(tmp_path / "groups.png")
    drawn.save(tmp_path / "groups.pdf")
    assert [(tmp_path / f"groups.{kind}").read_bytes()[1:4] for kind in ("png", "pdf")] == [b"PNG", b"PDF"]
    assert set(expected["group"]) < texts((tmp_path / "groups.svg").read_text("utf-8"))


def test_a_wrong_call_names_its_cause(reported, tmp_path):
    view = reported["one topic"].view
    for call, cause in [
        ({"chart": "pie"}, "`chart`"),
        ({"chart": "time"}, "needs times"),
        ({"topics": "a"}, "`topics`"),
    ]:
        with pytest.raises(UsageError, match=cause):
            figure(view, **call)
    with pytest.raises(UnknownIdError, match="no topic 2"):
        figure(view, "topic", 2)
    with pytest.raises(UsageError, match="svg"):
        figure(view).save(tmp_path / "model.tk")


def test_a_notebook_shows_the_themes(reported):
    model = reported["collective"]
    summary = model._repr_html_()
    assert "8 topics, 160 items, 3,000 users" in summary
    assert all(f"<b>{name}</b>" in summary for name in model.themes()["name"])
