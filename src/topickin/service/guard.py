"""Who may ask, and how much: checked before a request is parsed."""

import hmac
import ipaddress
import re
from base64 import b64decode
from contextlib import suppress
from functools import lru_cache

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from topickin.errors import UsageError
from topickin.service.schemas import MAX_BODY_BYTES, MAX_QUERY_BYTES

_LARGE_BODY = f"The body is over {MAX_BODY_BYTES:,} bytes. Send less at a time."
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="topickin", Bearer'}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def check_access(host: str, token: str | None) -> None:
    """Refuse settings that would show users' lists to the network."""
    if token is not None and not re.fullmatch(r"[!-~]+", token):
        raise UsageError("`token` needs one or more ASCII letters, digits or signs, and no space.")
    if token is None and not is_loopback(host):
        raise UsageError(
            f"`host={host!r}` can be reached from other machines, and users' lists are private.\n"
            "Give `token`, which clients then send as 'Authorization: Bearer TOKEN'."
        )


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status, headers)


class Guard:
    def __init__(self, app: ASGIApp, host: str, token: str | None) -> None:
        self._app, self._is_local = app, is_loopback(host)
        self._token = None if token is None else token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = self._check(scope) if scope["type"] == "http" else None
        await (refused or self._app)(scope, _limited(receive), send)

    def _check(self, scope: Scope) -> JSONResponse | None:
        headers = dict(scope["headers"])
        # A web page can point its own name at 127.0.0.1, but its requests then carry that name.
        if self._is_local and not _names_loopback(headers.get(b"host", b"")):
            return refusal(403, "This service answers only as localhost. The Host header names another.")
        if self._token and not hmac.compare_digest(_offered(headers.get(b"authorization", b"")), self._token):
            return refusal(401, "Send the service's token as 'Authorization: Bearer TOKEN'.", _CHALLENGE)
        if len(scope["query_string"]) > MAX_QUERY_BYTES:
            return refusal(414, f"The query is over {MAX_QUERY_BYTES:,} bytes. Send it as JSON, with POST.")
        if int(headers.get(b"content-length", 0)) > MAX_BODY_BYTES:
            return refusal(413, _LARGE_BODY)
        return None


@lru_cache(16)
def _names_loopback(header: bytes) -> bool:
    return is_loopback(re.sub(r":\d*$", "", header.decode("latin-1")).strip("[]"))


def _offered(authorization: bytes) -> bytes:
    scheme, _, value = authorization.partition(b" ")
    if scheme.lower() == b"basic":  # a browser that opens the report sends the token as a password
        with suppress(ValueError):
            return b64decode(value).partition(b":")[2]
    return value.strip() if scheme.lower() == b"bearer" else b""


def _limited(receive: Receive) -> Receive:
    """A body that comes in chunks declares no length."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > MAX_BODY_BYTES:
            raise HTTPException(413, _LARGE_BODY)
        return message

    return counted
