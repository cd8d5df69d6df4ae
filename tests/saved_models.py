"""Writes the models of storage/saved, each with its answers: `python tests/saved_models.py`.

Run it once for each new format version. It keeps the files that exist, since they stand for users' models.
"""

import json
import subprocess
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import topickin
from topickin.demo_store import make_store

SAVED = Path(__file__).parent / "storage" / "saved"
QUICK = {"topics": 3, "sweeps": 30, "chains": 2}


def answers(model):
    """The first cells of each query that suits the model."""
    facts, item = model.info(), model.view.corpus.item_ids[0]
    kind = {"log": "item"}.get(facts["model"], "description")
    frames = {"topics": model.topics(1, kind=kind).select("topic", "word", "probability")}
    if not (facts["model"] == "log" and model.view.trained.is_public):
        frames["mixtures"] = model.mixtures()
    frames |= {by: model.similar(item, by=by) for by in ("alike", "dot")}
    if facts["model"] != "text":
        frames["recommend"] = model.recommend(history=[item], where="stars > 3")
    if facts["model"] != "log":
        frames["search"] = model.search(model.topics(1)["word"][0])
    return {query: frame[:3, :8].to_dict(as_series=False) for query, frame in frames.items()}


def small_store():
    """A log with enough rows to fit the rerankers, a smaller one, and their 24 apps."""
    log, apps = make_store()
    apps = apps.filter(pl.col("category").is_in(apps["category"].unique().sort()[:2].implode()))[:24]
    log = log.join(apps, "item_id", "semi", maintain_order="left")
    return log, log.sort("user_id", "item_id")[:150], apps


def models(folder):
    """Each variant's name and model."""
    log, few_rows, apps = small_store()
    table = apps.select("item_id", "name", "stars")
    float_ids = pl.format("{}.0", "item_id")

    def train(data, **options):
        return topickin.train(data, **QUICK | options)

    def public(model):
        model.export("public", path := folder / f"public-{model.info()['model']}.tk")
        return topickin.load(path)

    def imported():
        rows = few_rows.select("user_id", "item_id")
        rows.write_csv(folder / "rows.tsv", separator="\t", include_header=False)
        lda = Path(sys.executable).with_name("lda")
        command = [lda, "-k", "3", "-n", "30", "-t", "1", "-d", folder / "rows.tsv", "-o", folder / "state"]
        subprocess.run(command, check=True, capture_output=True)
        return topickin.import_lda(folder / "state", items=table)

    yield "log", (of_log := train(log, items=table))
    yield "public-log", public(of_log)
    yield "text", (of_text := train(apps, text="description"))
    yield "public-text", public(of_text)
    yield "collective", (collective := train(few_rows, items=apps, text="description", tags="tags"))
    yield "public-collective", public(collective)
    yield "time", train(apps, text="description", time="released")
    yield "log-time", train(few_rows, items=table, time="day")
    yield "weighted", train(few_rows, items=table, weight="preference", weighting="tfidf")
    yield "sparse", train(few_rows, items=table, topics=300)
    yield "topics-alone", train(few_rows, items=table, blend=False)
    filtered = train(few_rows[:100], items=table, where="stars > 3.5", min_users=4)
    yield "waiting", filtered.update(few_rows[100:], items=table)
    yield "imported", imported()
    as_floats = few_rows.with_columns(
        float_ids, user_id=pl.col("user_id").str.slice(1).str.strip_chars_start("0") + ".0"
    )
    yield "float-ids", train(as_floats, items=table.with_columns(float_ids))


def write_models():
    with TemporaryDirectory() as name:
        for variant, model in models(folder := Path(name)):
            model.save(folder / "model.tk")
            with zipfile.ZipFile(folder / "model.tk") as archive:
                version = json.loads(archive.read("topickin.json"))["version"]
            if not (path := SAVED / f"v{version}-{variant}.tk").exists():
                model.save(path)
            if not (recorded := path.with_suffix(".json")).exists():
                found = answers(topickin.load(path))
                recorded.write_text(json.dumps(found, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    write_models()
