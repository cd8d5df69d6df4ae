"""The routes that ask the model: a request becomes a question, and its answer becomes JSON."""

import asyncio
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any
from urllib.parse import parse_qsl

from fastapi import FastAPI, HTTPException, Request, Response
from pydantic_core import to_json
from starlette.requests import ClientDisconnect

from topickin.errors import UsageError
from topickin.model import Model
from topickin.notes import collected_notes
from topickin.service import schemas
from topickin.service.schemas import Question

ROUTES: dict[str, tuple[type[Question], tuple[str, ...]]] = {
    "/similar": (schemas.Similar, ("GET", "POST")),
    "/recommend": (schemas.Recommend, ("GET", "POST")),
    "/popular": (schemas.Popular, ("GET", "POST")),
    "/search": (schemas.Search, ("GET", "POST")),
    "/relate": (schemas.Relate, ("GET", "POST")),
    "/infer": (schemas.Infer, ("POST",)),
    "/word": (schemas.Word, ("GET",)),
    "/topics": (schemas.Topics, ("GET",)),
    "/topic_summary": (schemas.TopicSummary, ("GET",)),
    "/themes": (schemas.Themes, ("GET",)),
    "/prevalence": (schemas.Prevalence, ("GET",)),
    "/mixtures": (schemas.Mixtures, ("GET",)),
}

_QUERIES_AT_ONCE = 4  # more threads would only take turns away from the quick requests


def add_queries(app: FastAPI) -> None:
    """The app's `state.model_file` holds the model to ask."""
    threads = ThreadPoolExecutor(_QUERIES_AT_ONCE, "topickin-query")

    def add(path: str, question: type[Question], method: str) -> None:
        # FastAPI's own parsing of parameters would take longer than most queries do.
        async def respond(request: Request) -> Response:
            asked, model = await _read(request, question), app.state.model_file.current.model
            body = (
                answer(model, asked)
                if asked.is_quick(model)
                else await _in_thread(threads, request, model, asked)
            )
            return Response(body, media_type="application/json")

        app.add_api_route(
            path,
            respond,
            methods=[method],
            name=f"{method.lower()}_{path[1:]}",
            description=question.__doc__,
            response_model=schemas.Rows,
            openapi_extra=_described(question, method),
        )

    for path, (question, methods) in ROUTES.items():
        for method in methods:
            add(path, question, method)


def answer(model: Model, asked: Question, gone: threading.Event | None = None) -> bytes:
    """The JSON of the rows and notes. Once the client is `gone`, no further piece is worked out."""
    rows: list[dict[str, Any]] = []
    with collected_notes() as remarks:  # in the log they would be a flood, and private
        for piece in model.stream(asked.query, **asked.arguments(model)):
            if not asked.is_batch:  # a long text or history would be repeated in every row
                piece.columns.pop("query", None)
            if len(rows) + len(piece) > schemas.MAX_ROWS:
                raise UsageError(
                    f"The answer has over {schemas.MAX_ROWS:,} rows. Ask for less, or use the command line."
                )
            rows += piece.records()
            if gone is not None and gone.is_set():
                break
    return to_json({"rows": rows, "notes": remarks})


async def _in_thread(threads: ThreadPoolExecutor, request: Request, model: Model, asked: Question) -> bytes:
    """Answer beside the event loop. If the client leaves first, the question leaves the queue."""

    async def departure() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    gone = threading.Event()
    work, leaving = (
        asyncio.wrap_future(threads.submit(answer, model, asked, gone)),
        asyncio.create_task(departure()),
    )
    try:
        await asyncio.wait((work, leaving), return_when=asyncio.FIRST_COMPLETED)
        if not work.done():
            raise ClientDisconnect
        return work.result()
    finally:
        gone.set()
        work.cancel()
        leaving.cancel()


async def _read(request: Request, question: type[Question]) -> Question:
    if request.method == "POST":
        return question.model_validate_json(await request.body())
    given, lists = defaultdict(list), _list_fields(question)
    for name, value in parse_qsl(request.scope["query_string"].decode("latin-1"), keep_blank_values=True):
        given[name].append(value)
    for name in given.keys() - lists:
        if len(given[name]) > 1:
            raise HTTPException(422, f"{name[:80]}: Give it only once.")
    return question.model_validate({name: each if name in lists else each[0] for name, each in given.items()})


@cache
def _list_fields(question: type[Question]) -> set[str]:
    """The fields that a query string gives by repeating them."""
    properties = question.model_json_schema()["properties"]
    return {
        name
        for name, schema in properties.items()
        if any(form.get("type") == "array" for form in schema.get("anyOf", [schema]))
    }


def _described(question: type[Question], method: str) -> dict[str, Any]:
    """The question as OpenAPI's parameters or request body."""
    schema = question.model_json_schema()
    if method == "POST":
        return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
    return {
        "parameters": [
            {"name": name, "in": "query", "required": name in schema.get("required", ()), "schema": field}
            for name, field in schema["properties"].items()
        ]
    }
