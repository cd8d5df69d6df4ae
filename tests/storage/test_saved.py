"""Models that earlier releases stored open whole, keep their answers and can be updated."""

import json
import zipfile
from collections import Counter

import polars as pl
import pytest
from saved_models import SAVED, answers, small_store

import topickin

every_model = pytest.mark.parametrize("path", sorted(SAVED.glob("*.tk")), ids=lambda path: path.stem)


def contents(path):
    """A file's arrays and its index's plain values, counted, without the names under which they are kept."""

    def leaves(node):
        if isinstance(node, dict):
            node = [part for name, part in node.items() if name not in ("type", "file")]
        return [leaf for part in node for leaf in leaves(part)] if isinstance(node, list) else [node]

    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    root = json.loads(members.pop("topickin.json"))["root"]
    if root.get("evidence", True) is None:  # format 1 kept a default penalty with nothing to apply it to
        del root["blend"]["ridge_penalty"]
    return Counter([*members.values(), *(leaf for leaf in leaves(root) if leaf is not None)])


@every_model
def test_no_stored_array_or_value_is_lost(path, tmp_path):
    topickin.load(path).save(tmp_path / "again.tk")
    assert not contents(path) - contents(tmp_path / "again.tk")


@every_model
def test_it_answers_as_recorded(path):
    found = answers(topickin.load(path))
    for query, columns in json.loads(path.with_suffix(".json").read_text("utf-8")).items():
        if query == "search":  # nothing of it is stored, so a release may rank better
            assert len(found[query]["item"]) == len(columns["item"])
            continue
        for name, cells in columns.items():
            close = pytest.approx(cells, rel=1e-3, abs=1e-6) if isinstance(cells[0], float) else cells
            assert found[query][name] == close, (query, name)


@every_model
def test_it_takes_new_rows(path):
    model = topickin.load(path)
    facts, item = model.info(), model.view.corpus.item_ids[0]
    if "public" in path.stem:
        with pytest.raises(topickin.UsageError, match="public model"):
            model.update(sweeps=2)
        return
    if facts["model"] == "text":
        rows, time, grows = small_store()[2][:1].with_columns(item_id=pl.lit("new")), "released", "items"
    else:
        rows = pl.DataFrame({"user_id": ["new"], "item_id": [item], "day": ["2015-01-01"]})
        time, grows = "day", "users"
    updated = model.update(rows, sweeps=2, time=time if "time" in path.stem else None).info()
    assert (updated[grows], updated["updates"]) == (facts[grows] + 1, facts.get("updates", 0) + 1)


def test_its_waiting_rows_join_when_its_filters_end():
    model = topickin.load(SAVED / "v1-waiting.tk")
    facts, opened = model.info(), model.update(where="", min_users=0).info()
    assert (facts["where"], facts["min_users"]) == ("stars > 3.5", 4)
    assert opened["items"] == facts["items"] + facts["waiting_items"] > facts["items"]
