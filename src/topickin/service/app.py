"""The application: its pages, and how errors become statuses."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, PlainTextResponse, Response
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from topickin.errors import TopickinError, UnknownIdError
from topickin.io.outputs import PathLike
from topickin.service import schemas
from topickin.service.guard import Guard, check_access, refusal
from topickin.service.loading import ModelFile
from topickin.service.metrics import Meter, Metrics
from topickin.service.routes import add_queries

_CLIENT_HAS_GONE = 499  # nobody reads it but the metrics


def create_app(
    path: PathLike, host: str = "127.0.0.1", token: str | None = None, reload_seconds: float = 1.0
) -> FastAPI:
    """The service of a model file, for a server that will listen on `host`."""
    check_access(host, token)
    model_file = ModelFile(path)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with model_file.watching(reload_seconds):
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
    app.state.model_file = model_file
    for error in (TopickinError, ValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(error, _refuse)
    add_queries(app)
    metrics = Metrics()
    _add_pages(app, model_file, metrics)
    app.add_middleware(Guard, host=host, token=token)
    app.add_middleware(Meter, metrics=metrics, routes={getattr(route, "path", "") for route in app.routes})
    return app


def _add_pages(app: FastAPI, model_file: ModelFile, metrics: Metrics) -> None:
    @app.get("/health")
    async def health() -> schemas.Health:
        """Whether the service is up, and which model it uses."""
        loaded = model_file.current
        items, topics = len(loaded.model.view.corpus.item_ids), loaded.model.view.trained.topics
        return schemas.Health(
            status="ok",
            loaded=loaded.time.isoformat(timespec="milliseconds"),
            checksum=loaded.checksum,
            stale=model_file.is_stale,
            items=items,
            topics=topics,
        )

    @app.get("/metrics", response_class=PlainTextResponse)
    async def prometheus_metrics() -> Response:
        """Counts and times of requests by route, and the age of the model."""
        metrics.loaded.set(model_file.current.time.timestamp())
        metrics.stale.set(model_file.is_stale)
        return Response(metrics.exposition(), media_type="text/plain; version=0.0.4")

    @app.get("/", response_class=HTMLResponse, include_in_schema=False)
    def report() -> HTMLResponse:
        return HTMLResponse(model_file.current.report())


async def _refuse(_: Request, error: Any) -> Response:
    if isinstance(error, ClientDisconnect):
        return Response(status_code=_CLIENT_HAS_GONE)
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, dict(error.headers or {}))
    if isinstance(error, ValidationError):
        faults = (
            f"{'.'.join(map(str, fault['loc']))[:80] or 'body'}: {fault['msg']}."
            for fault in error.errors()[:5]
        )
        return refusal(422, " ".join(faults))
    return refusal(404 if isinstance(error, UnknownIdError) else 400, str(error))
