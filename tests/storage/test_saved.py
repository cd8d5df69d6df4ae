"""Models that earlier releases stored keep opening and keep their answers.

`python tests/storage/test_saved.py` writes the files of the current format version. Keep those of older ones.
"""

import json
from pathlib import Path

import polars as pl
import pytest

import topickin
from topickin.demo_store import make_store
from topickin.storage.migrations import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved"


def answers(model):
    facts, item = model.info(), model.view.corpus.item_ids[0]
    frames = {"topics": model.topics(1), "mixtures": model.mixtures()}
    frames |= {by: model.similar(item, by=by) for by in ("alike", "dot")}
    if facts["model"] != "text":
        frames["recommend"] = model.recommend(history=[item], where="stars > 3")
    if facts["model"] != "log":
        frames["search"] = model.search(model.topics(1)["word"][0])
    return {
        query: [value for row in frame[:3, :8].rows() for value in row] for query, frame in frames.items()
    }


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.tk")), ids=lambda path: path.stem)
def test_it_opens_answers_as_recorded_and_can_be_updated(path):
    model = topickin.load(path)
    found = answers(model)
    for query, recorded in json.loads(path.with_suffix(".json").read_text("utf-8")).items():
        close = [
            pytest.approx(cell, rel=1e-3, abs=1e-6) if isinstance(cell, float) else cell for cell in recorded
        ]
        assert found[query] == close != [], query
    assert model.update(sweeps=2).info()["updates"] == 1


def write_models():
    log, apps = make_store()
    apps = apps.filter(pl.col("category").is_in(apps["category"].unique().sort()[:2].implode()))[:24]
    log = log.join(apps, "item_id", "semi", maintain_order="left")
    few_rows, table = log.sort("user_id", "item_id")[:150], apps.select("item_id", "name", "stars")
    variants = {
        "log": (log, {"items": table}),  # enough rows to fit the rankers
        "text": (apps, {"text": "description"}),
        "collective": (few_rows, {"items": apps, "text": "description", "tags": "tags"}),
        "time": (apps, {"text": "description", "time": "released"}),
        "weighted": (few_rows, {"items": table, "weight": "preference", "weighting": "tfidf"}),
        "sparse": (few_rows, {"items": table, "topics": 300}),
    }
    for name, (data, options) in variants.items():
        path = SAVED / f"v{FORMAT_VERSION}-{name}.tk"
        model = topickin.train(data, output=path, **{"topics": 3, "sweeps": 30, "chains": 2} | options)
        path.with_suffix(".json").write_text(json.dumps(answers(model), ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    write_models()
