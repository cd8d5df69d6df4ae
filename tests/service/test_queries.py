import threading
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

import topickin
from topickin.service import routes
from topickin.service.app import create_app

QUESTIONS = [
    ("/similar", {"item": "10001"}, lambda model: model.similar(10001)),
    (
        "/similar",
        {"item": "10001", "n": 3, "by": "also", "where": "stars > 4"},
        lambda model: model.similar(10001, 3, by="also", where="stars > 4"),
    ),
    ("/recommend", {"user": "u0001", "explain": True}, lambda model: model.recommend("u0001", explain=True)),
    ("/recommend", {"history": ["10001", "10002"]}, lambda model: model.recommend(history=[10001, 10002])),
    ("/search", {"text": "狙击枪"}, lambda model: model.search("狙击枪")),
    ("/relate", {"first": "dragon", "second": "魔法"}, lambda model: model.relate("dragon", "魔法")),
    ("/word", {"word": "dragon"}, lambda model: model.word("dragon")),
    ("/topics", {"n": 2}, lambda model: model.topics(2)),
    ("/topic_summary", {}, lambda model: model.topic_summary()),
    ("/themes", {}, lambda model: model.themes()),
    ("/prevalence", {"by": "category"}, lambda model: model.prevalence("category", min_users=5)),
    ("/mixtures", {"id": 10001, "top": 2}, lambda model: model.mixtures(10001, top=2)),
    ("/popular", {"topic": 2, "n": 3}, lambda model: model.popular(3, topic=2)),
    ("/recommend", {"user": "stranger", "fallback": True}, lambda m: m.recommend("stranger", fallback=True)),
    (
        "/recommend",
        {"user": "u0001", "history": [10001, 10002], "weights": [2, -1], "diversity": 0.3},
        lambda model: model.recommend("u0001", history={10001: 2, 10002: -1}, diversity=0.3),
    ),
    (
        "/similar",
        {
            "item": 10001,
            "candidates": ["10002,10003", 10004, 10005],
            "exclude": [10004],
            "max_per": "category=1",
        },
        lambda model: model.similar(10001, candidates=[10002, 10003, 10005], max_per={"category": 1}),
    ),
]


@pytest.mark.parametrize(("path", "asked", "call"), QUESTIONS)
def test_answers_are_those_of_the_api(client, served_file, path, asked, call):
    rows = call(topickin.load(served_file)).drop("query", strict=False).to_dicts()
    assert rows
    assert client.get(path, params=asked).json() == {"rows": rows, "notes": []}
    if path in ("/similar", "/recommend", "/popular", "/search", "/relate"):
        assert client.post(path, json=asked).json()["rows"] == rows


@pytest.mark.parametrize(
    "asked", [{"texts": ["dragon magic", "狙击枪"]}, {"documents": [["dragon"], ["magic"]]}]
)
def test_infer(client, served_file, asked):
    expected = topickin.load(served_file).infer(*asked.values())
    assert client.post("/infer", json=asked).json()["rows"] == expected.to_dicts()


def test_a_batch_names_each_rows_query(client, served_file):
    model, users, histories = topickin.load(served_file), ["u0001", "stranger"], [[10001], [10002, 10003]]
    for asked in ({"users": users, "fallback": True}, {"histories": histories}):
        rows = client.post("/recommend", json=asked).json()["rows"]
        assert rows == model.recommend(**asked).to_dicts() and len({row["query"] for row in rows}) == 2
    assert client.post("/recommend", json={"users": ["u0001"] * 1000, "n": 101}).status_code == 400


def test_a_request_cannot_name_a_file(client, tmp_path):
    nearest = client.get("/similar?item=10001").json()["rows"][0]["item"]
    (ids := tmp_path / "ids.txt").write_text(nearest)
    assert client.get("/similar", params={"item": 10001, "exclude": ids}).json()["rows"][0]["item"] == nearest
    assert client.post("/recommend", json={"histories": str(ids)}).status_code == 422


def test_notes_go_to_the_caller_and_not_to_the_log(client, caplog):
    notes = client.post("/recommend", json={"history": ["10001", "gone"]}).json()["notes"]
    assert "'gone'" in notes[0]
    assert not [record for record in caplog.records if record.name == "topickin"]


@pytest.mark.parametrize(
    ("url", "status", "cause"),
    [
        ("/similar?item=gone", 404, "no item 'gone'"),
        ("/similar?item=%00%ff", 404, "no item"),
        ("/recommend?user=gone", 404, "no user"),
        ("/similar", 422, "item"),
        ("/similar?item=10001&item=10002", 422, "only once"),
        ("/similar?item=10001&n=1001", 422, "1000"),
        ("/similar?item=10001&were=stars>3", 422, "were"),
        ("/similar?item=10001&where=stras>3", 400, "stars"),
        ("/recommend?user=u0001&users=u0002", 400, "either"),
        pytest.param("/search?text=" + "a" * 40_000, 414, "POST", id="long query"),
        ("/docs", 404, "Not Found"),
    ],
)
def test_a_refusal_names_its_cause(client, url, status, cause):
    response = client.get(url)
    assert response.status_code == status
    assert cause in response.json()["error"]


@pytest.mark.parametrize(
    "body",
    [
        *(b"{", b"\xff", b"[" * 100_000, b'{"\\ud800": 1}', b'{"texts": ["\\ud800"]}', b'{"texts": [""]}'),
        *(b'{"documents": [[""]]}', b'{"documents": [["\\u0000"]]}', b"{}"),
    ],
    ids=lambda body: repr(body[:30]),
)
def test_a_bad_body_is_the_callers_fault(client, body):
    assert client.post("/infer", content=body, headers={"content-type": "application/json"}).is_client_error


def test_a_large_body_is_refused_with_or_without_a_length(client):
    body = b" " * (2**20 + 1)
    assert client.post("/infer", content=body).status_code == 413
    assert client.post("/infer", content=iter([body])).status_code == 413


def test_ids_may_hold_any_character(connect, tmp_path):
    ids = ["a/b?c#d", "神 枪,手", "100%&x=+", "../.."]
    log = pl.DataFrame({"user_id": [user for user in ids for _ in ids], "item_id": ids * 4})
    topickin.train(log, topics=1, sweeps=5, chains=1, blend=False).save(tmp_path / "odd.tk")
    client = connect(tmp_path / "odd.tk")
    for item in ids:
        rows = client.get("/similar", params={"item": item}).json()["rows"]
        assert {row["item"] for row in rows} == set(ids) - {item}
        assert client.get("/recommend", params={"user": item}).status_code == 200
    assert client.post("/infer", json={"documents": [ids]}).json()["rows"] == [{"id": "1", "topic_1": 1}]
    assert "needs words" in client.get("/search?text=a").json()["error"]


def test_a_slow_query_blocks_neither_health_nor_similar(client, monkeypatch):
    started, released, search = threading.Event(), threading.Event(), routes.answer

    def stuck(model, asked, gone=None):
        if asked.query == "search":
            started.set()
            assert released.wait(20)
        return search(model, asked, gone)

    monkeypatch.setattr(routes, "answer", stuck)
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(client.get, "/search?text=dragon")
        assert started.wait(20)
        assert client.get("/health").is_success
        assert client.get("/similar?item=10003").is_success
        released.set()
        assert slow.result().is_success


def test_the_report_is_at_the_root(client):
    assert "<title>topickin report</title>" in client.get("/").text


def test_generated_requests_get_documented_answers(served_file):
    headers = {"Authorization": "Bearer secret"}
    app = create_app(served_file, "testserver", "secret")  # the host that in-process calls name
    schema = schemathesis.openapi.from_asgi("/openapi.json", app, headers=headers)
    operations = [found.ok() for found in schema.get_all_operations()]
    wanted = [not_a_server_error, checks.status_code_conformance, checks.response_schema_conformance]

    @settings(max_examples=80, suppress_health_check=list(HealthCheck))
    @given(st.one_of(each.as_strategy(mode) for each in operations for mode in schemathesis.GenerationMode))
    def ask(case):
        assert case.call_and_validate(headers=headers, checks=wanted).status_code not in (401, 403)

    ask()
