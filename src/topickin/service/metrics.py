"""Prometheus metrics. A label holds a route or a status, and never anything that a client wrote."""

import os
import time
from collections.abc import Container

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess
from starlette.types import ASGIApp, Message, Receive, Scope, Send

SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
"""Where several workers add up their metrics. It must be set before they import this module."""

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self.requests = Counter(
            "topickin_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "topickin_request_seconds", "The time to answer.", ["route"], registry=registry, buckets=_SECONDS
        )
        self.loaded, self.stale = (
            Gauge(f"topickin_model_{name}", meaning, registry=registry, multiprocess_mode="mostrecent")
            for name, meaning in (
                ("loaded_timestamp_seconds", "When the model in use was loaded."),
                ("stale", "1 if the file was replaced by one that cannot be used."),
            )
        )

    def exposition(self) -> bytes:
        """The metrics of all workers, in Prometheus' text format."""
        registry = self._registry
        if SHARED_FOLDER_VARIABLE in os.environ:
            multiprocess.MultiProcessCollector(registry := CollectorRegistry())
        return generate_latest(registry)


class Meter:
    """Middleware that counts and times each request."""

    def __init__(self, app: ASGIApp, metrics: Metrics, routes: Container[str]) -> None:
        self._app, self._metrics, self._routes = app, metrics, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, status = time.perf_counter(), 500

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting_status)
        finally:
            route = scope["path"] if scope["path"] in self._routes else "other"
            self._metrics.requests.labels(route, status).inc()
            self._metrics.seconds.labels(route).observe(time.perf_counter() - began)
