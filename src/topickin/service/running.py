"""Listen on a port and serve a model, in one process or several, until told to stop."""

import os
import signal
import socket
from collections.abc import Callable
from functools import partial
from tempfile import TemporaryDirectory

import uvicorn
from uvicorn.supervisors import Multiprocess

from topickin.errors import OutputError, UsageError
from topickin.io.outputs import PathLike
from topickin.model import load
from topickin.service.app import create_app
from topickin.service.connection import BoundedProtocol
from topickin.service.guard import check_access
from topickin.service.metrics import SHARED_FOLDER_VARIABLE

_BACKLOG = 2048
_SECONDS_TO_FINISH = 30
_SECONDS_TO_LOAD = 600


def serve(
    path: PathLike, host: str, port: int, token: str | None, announce: Callable[[str], None], workers: int = 1
) -> None:
    """`announce` is told the address once the model is ready. Port 0 takes any free port.

    On SIGTERM or Ctrl-C it takes no further request, answers those that it has begun, and returns.
    """
    check_access(host, token)
    load(path)  # a bad file is reported here, and not by each worker
    config = uvicorn.Config(
        partial(create_app, path, host, token),
        factory=True,
        workers=workers,
        http=BoundedProtocol,
        ws="none",
        access_log=False,  # it would hold the user ids of /recommend
        log_level="error",
        proxy_headers=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        timeout_worker_healthcheck=_SECONDS_TO_FINISH,
    )
    with _listen(host, port) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a body waits for an ACK
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        ready = partial(announce, f"Serving {os.fspath(path)} at {address} (Ctrl-C stops)")
        if workers > 1:
            with TemporaryDirectory() as os.environ[SHARED_FOLDER_VARIABLE]:
                _Workers(config, listener, ready).run()
        else:
            config.load()
            server = uvicorn.Server(config)
            # Uvicorn raises the signal again when it has finished, which must not count as a failure.
            signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
            ready()
            server.run([listener])


class _Workers(Multiprocess):
    """Uvicorn's supervisor, which replaces a worker that dies, and says when all have loaded the model."""

    def __init__(self, config: uvicorn.Config, listener: socket.socket, ready: Callable[[], None]) -> None:
        super().__init__(config, [listener])
        self._ready = ready

    def init_processes(self) -> None:
        super().init_processes()
        if all(process.wait_until_ready(_SECONDS_TO_LOAD) for process in self.processes):
            self._ready()


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65_535:
        raise UsageError(f"`port` must be from 0 to 65535, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise OutputError(
            f"Cannot listen on {host}, port {port}: {cause}. Give another `port` or `host`."
        ) from error
