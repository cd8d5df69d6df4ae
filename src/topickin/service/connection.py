"""Uvicorn's HTTP protocol, with two limits that it lacks: the size of the headers and the time to send."""

import asyncio
import json
from http import HTTPStatus
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 2**16
"""Of a request's first line and headers together."""
SECONDS_TO_SEND = 10.0


class BoundedProtocol(HttpToolsProtocol):
    _head_bytes = 0
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._start_timer()

    def connection_lost(self, error: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(error)

    def data_received(self, data: bytes | memoryview) -> None:
        # The parser keeps an unfinished header whole, so it is given no more of one than the limit allows.
        self._start_timer()
        while data and not self.transport.is_closing():
            room = MAX_HEAD_BYTES - self._head_bytes
            if not room:
                cause = f"The headers are over {MAX_HEAD_BYTES:,} bytes. Send long values as JSON, with POST."
                self._refuse(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, cause)
                return
            piece, data = data[:room], data[room:]
            self._head_bytes += len(piece)
            super().data_received(piece)

    def on_message_begin(self) -> None:
        self._start_timer()
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0  # headers can follow a body too
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._stop_timer()
        super().on_message_complete()

    def _start_timer(self) -> None:
        if self._timer is None:
            cause = f"The request took over {SECONDS_TO_SEND:g} s to arrive."
            self._timer = self.loop.call_later(
                SECONDS_TO_SEND, self._refuse, HTTPStatus.REQUEST_TIMEOUT, cause
            )

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _refuse(self, status: HTTPStatus, cause: str) -> None:
        if not self.transport.is_closing():
            body = json.dumps({"error": cause})
            head = f"content-type: application/json\r\ncontent-length: {len(body)}\r\nconnection: close"
            self.transport.write(f"HTTP/1.1 {status.value} {status.phrase}\r\n{head}\r\n\r\n{body}".encode())
            self.transport.close()
