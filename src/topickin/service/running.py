"""Listen on a port and serve a model until interrupted."""

import os
import socket
from collections.abc import Callable

from topickin.errors import OutputError, UsageError
from topickin.io.outputs import PathLike

_BACKLOG = 2048


def serve(path: PathLike, host: str, port: int, token: str | None, announce: Callable[[str], None]) -> None:
    """`announce` is told the address once the model is ready. Port 0 takes any free port."""
    try:
        import uvicorn

        from topickin.service.app import create_app
    except ModuleNotFoundError as error:
        raise UsageError(
            f'serve needs {error.name}. Install topickin with its extra: pip install ".[serve]"'
        ) from error

    app = create_app(path, host, token)
    # An access log would hold the user ids of /recommend.
    config = uvicorn.Config(
        app, access_log=False, log_level="error", ws="none", proxy_headers=False, timeout_graceful_shutdown=5
    )
    with _listen(host, port) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a body waits for an ACK
        name = f"[{host}]" if ":" in host else host
        announce(f"Serving {os.fspath(path)} at http://{name}:{listener.getsockname()[1]}/ (Ctrl-C stops)")
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65_535:
        raise UsageError(f"--port must be from 0 to 65535, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise OutputError(
            f"Cannot listen on {host}, port {port}: {cause}. Give another --port or --host."
        ) from error
