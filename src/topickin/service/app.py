"""The routes, and how errors become statuses."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, Response
from starlette.exceptions import HTTPException

from topickin.errors import TopickinError, UnknownIdError
from topickin.io.outputs import PathLike
from topickin.queries.answer import Answer
from topickin.queries.view import View
from topickin.service import answers, schemas
from topickin.service.guard import Guard, check_access, refusal
from topickin.service.loading import Keeper
from topickin.service.shortcut import Shortcut

_QUERIES_AT_ONCE = 4  # more threads would only take turns away from the quick requests
_JSON = "application/json"


def create_app(
    path: PathLike, host: str = "127.0.0.1", token: str | None = None, reload_seconds: float = 1.0
) -> FastAPI:
    """The service of a model file, for a server that will listen on `host`."""
    check_access(host, token)
    keeper = Keeper(path)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with keeper.watching(reload_seconds):
            yield

    app = FastAPI(
        title="topickin",
        version=version("topickin"),
        docs_url=None,  # both pages would fetch their scripts from another site
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        responses={"4XX": {"model": schemas.Refusal, "description": "An unknown id (404) or a bad request."}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_middleware(Shortcut, keeper=keeper)
    app.add_middleware(Guard, host=host, token=token)  # added last, so it runs first
    for error in (TopickinError, RequestValidationError, HTTPException):
        app.add_exception_handler(error, _refuse)
    _add_queries(app, keeper)
    _add_pages(app, keeper)
    return app


def _add_queries(app: FastAPI, keeper: Keeper) -> None:
    threads = CapacityLimiter(_QUERIES_AT_ONCE)

    async def respond(query: Callable[[View, answers.Asked], Answer], asked: answers.Asked) -> Response:
        body = await to_thread.run_sync(answers.answer, query, keeper.current.view, asked, limiter=threads)
        return Response(body, media_type=_JSON)

    # Each handler gives finished JSON: `response_model` only describes it.
    @app.get("/similar", response_model=schemas.Answer)
    async def similar(asked: Annotated[schemas.Similar, Query()]) -> Response:
        """The nearest items to an item."""
        return await respond(answers.similar, asked)

    @app.get("/recommend", response_model=schemas.Answer)
    async def recommend(asked: Annotated[schemas.Recommend, Query()]) -> Response:
        """New items for a user, or for someone who has the items of `history`."""
        return await respond(answers.recommend, asked)

    @app.post("/recommend", response_model=schemas.Answer)
    async def recommend_by_body(asked: schemas.Recommend) -> Response:
        """As with GET, for a long history or to keep ids out of a proxy's log."""
        return await respond(answers.recommend, asked)

    @app.get("/search", response_model=schemas.Answer)
    async def search(asked: Annotated[schemas.Search, Query()]) -> Response:
        """The items closest to any text."""
        return await respond(answers.search, asked)

    @app.post("/search", response_model=schemas.Answer)
    async def search_by_body(asked: schemas.Search) -> Response:
        """As with GET, for a long text."""
        return await respond(answers.search, asked)

    @app.get("/relate", response_model=schemas.Answer)
    async def relate(asked: Annotated[schemas.Relate, Query()]) -> Response:
        """How close two texts are, and the topics and words that link them."""
        return await respond(answers.relate, asked)

    @app.post("/relate", response_model=schemas.Answer)
    async def relate_by_body(asked: schemas.Relate) -> Response:
        """As with GET, for long texts."""
        return await respond(answers.relate, asked)

    @app.post("/infer", response_model=schemas.Answer)
    async def infer(asked: schemas.Infer) -> Response:
        """The topic mixtures of unseen documents."""
        return await respond(answers.infer, asked)

    @app.get("/word", response_model=schemas.Answer)
    async def word(asked: Annotated[schemas.Word, Query()]) -> Response:
        """A word's main topics, and under each its top items."""
        return await respond(answers.word, asked)

    @app.get("/topics", response_model=schemas.Answer)
    async def topics(asked: Annotated[schemas.Topics, Query()]) -> Response:
        """Each topic's top words and items."""
        return await respond(answers.topics, asked)


def _add_pages(app: FastAPI, keeper: Keeper) -> None:
    @app.get("/health")
    async def health() -> schemas.Health:
        """Whether the service is up, and which model it uses."""
        model = keeper.current
        items, topics = len(model.view.corpus.item_ids), model.view.trained.topics
        return schemas.Health(
            status="ok", loaded=model.time, stale=keeper.is_stale, items=items, topics=topics
        )

    @app.get("/", response_class=HTMLResponse, include_in_schema=False)
    def report() -> HTMLResponse:
        return HTMLResponse(keeper.current.report())


async def _refuse(_: Request, error: Any) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, dict(error.headers or {}))
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, fault['loc']))[:80]}: {fault['msg']}." for fault in error.errors()[:5])
        return refusal(422, " ".join(faults))
    return refusal(404 if isinstance(error, UnknownIdError) else 400, str(error))
