import numpy as np
import pytest

import topickin
from topickin import UsageError
from topickin.demo_store import EXAMPLE_TEXTS


def split_at_commas(path):
    return [line.split(",") for line in path.read_bytes().decode().splitlines()]


def test_the_neighbour_script_agrees_with_dot_and_l1(models, tmp_path):
    model = models["log"]
    model.export("norm-csv", tmp_path / "norm.csv")
    rows = split_at_commas(tmp_path / "norm.csv")
    assert {len(row) for row in rows} == {54} and len(rows) == model.info()["items"]
    assert ['神枪手， "黎明"版', "10001"] in [row[1:3] for row in rows]
    numbers = np.array([row[3:] for row in rows], float)
    shares = numbers[:, :-1]
    assert np.allclose(shares.sum(axis=1), 100) and np.allclose(numbers[:, -1], 100)
    measures = {"dot": shares @ shares.T, "l1": (100 - abs(shares[:, None] - shares)).sum(axis=2)}
    for by, scores in measures.items():
        np.fill_diagonal(scores, -1)
        assert model.similar(n=1, by=by)["score"].to_numpy() == pytest.approx(scores.max(axis=1), abs=0.01)


def test_norm_csv_has_50_topics_unless_asked(tmp_path, caplog):
    model = topickin.train([["tank", "gun"], [], ["doll"]], topics=2, sweeps=2, chains=1, blend=False)
    with pytest.raises(UsageError, match="any_topics"):
        model.export("norm-csv", tmp_path / "norm.csv")
    model.export("norm-csv", tmp_path / "norm.csv", any_topics=True)
    assert [len(row) for row in split_at_commas(tmp_path / "norm.csv")] == [6, 6]
    assert "Left out 1 item" in caplog.text


@pytest.mark.parametrize("shape", ["log", "text", "collective"])
def test_a_public_model_has_no_user_and_the_same_answers(models, shape, tmp_path):
    model = models[shape]
    model.save(tmp_path / "full.tk")
    model.export("public", tmp_path / "public.tk", min_users=1)
    assert (b"private-" in (tmp_path / "full.tk").read_bytes()) == (shape != "text")
    assert b"private-" not in (tmp_path / "public.tk").read_bytes()

    def answers(model):
        yield from (model.similar(by=by) for by in ("alike", "dot", "l1"))
        if shape != "text":
            yield from (model.similar(by="also"), model.recommend(history=["10001", "10002"]))
        if shape != "log":
            yield from (model.search(EXAMPLE_TEXTS[0]), model.relate(*EXAMPLE_TEXTS))

    public = topickin.load(tmp_path / "public.tk")
    for before, after in zip(answers(model), answers(public), strict=True):
        assert before.height and before.equals(after)
    public.export("csv", tmp_path / "tables")
    with pytest.raises(UsageError):
        public.export("csv", tmp_path / "tables", users=True)


@pytest.mark.parametrize("shape", ["log", "collective"])
def test_pyldavis_keeps_the_topic_numbers(models, shape):
    pyldavis = pytest.importorskip("pyLDAvis")
    model = models[shape]
    prepared = pyldavis.prepare(**model.pyldavis_inputs(), n_jobs=1, lambda_step=1)
    summary = model.topic_summary()
    assert prepared.topic_order == summary["topic"].to_list()
    assert prepared.topic_coordinates["Freq"].to_numpy() == pytest.approx(
        100 * summary["share"].to_numpy(), abs=1e-4
    )
    assert "</script>" not in prepared.to_json() and "private-" not in prepared.to_json()
