"""Plain `/similar` requests, answered before routing, which would cost more than the query does."""

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from topickin.service.loading import Keeper


class Shortcut:
    def __init__(self, app: ASGIApp, keeper: Keeper) -> None:
        self._app, self._keeper = app, keeper

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_similar = scope.get("method") == "GET" and scope["path"] == "/similar"
        body = self._keeper.current.quick_similar(scope["query_string"]) if is_similar else None
        app = self._app if body is None else Response(body, media_type="application/json")
        await app(scope, receive, send)
