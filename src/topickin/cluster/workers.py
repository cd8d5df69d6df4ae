"""A Dask cluster's workers as the `Host` of scattered arrays. Every wait notices a worker's death."""

from asyncio import run_coroutine_threadsafe
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, wait
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any

from topickin.errors import ClusterError
from topickin.machine import available_memory

_POLL_SECONDS = 0.5  # between checks that all workers are alive
_SECONDS_FOR_A_WORKER = 60
_PIECES_EACH = 2  # work on a piece takes a few times its size


class WorkerLostError(Exception):
    """A worker died, and its pieces and its part of the chains with it."""


class Workers:
    """The workers that the cluster has now. Later ones are not used."""

    def __init__(self, client: Any) -> None:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
        except TimeoutError:
            raise ClusterError(
                f"The cluster has had no worker for {_SECONDS_FOR_A_WORKER} s. Start one."
            ) from None
        self._client = client
        self._addresses, self.threads = zip(*sorted(client.nthreads().items()), strict=True)
        self.pieces = _PIECES_EACH * len(self)

    def __len__(self) -> int:
        return len(self._addresses)

    def put(self, piece: int, value: Any) -> Any:
        """Dask sends only to a running worker, and times out on one that is paused for lack of memory."""
        worker, deadline = self._worker_of(piece), monotonic() + _SECONDS_FOR_A_WORKER
        with self._detecting_losses():
            while monotonic() < deadline:
                with suppress(TimeoutError):
                    return self._client.scatter([value], worker, hash=False, timeout=_POLL_SECONDS)[0]
                self._check_alive()
        raise ClusterError(
            f"The worker at {worker[0]} has been paused for {_SECONDS_FOR_A_WORKER} s, as Dask does to one "
            "that is short of memory.\nGive the workers more memory, or start more of them."
        )

    def submit(self, piece: int, function: Callable[..., Any], *arguments: Any, actor: bool = False) -> Any:
        with self._detecting_losses():
            worker = self._worker_of(piece)
            return self._client.submit(function, *arguments, workers=worker, pure=False, actor=actor)

    def fetch(self, handle: Any) -> Any:
        return self.fetch_all([handle])[0]

    def fetch_all(self, futures: Sequence[Any]) -> list[Any]:
        """The futures' results. The first failure ends the wait, since the other actors would hang."""
        # Dask's own timeouts would cancel a long transfer each time.
        answers = [run_coroutine_threadsafe(_awaited(f), self._client.loop.asyncio_loop) for f in futures]
        with self._detecting_losses():
            while True:
                done, pending = wait(answers, _POLL_SECONDS, FIRST_EXCEPTION)
                results = [answer.result() for answer in answers if answer in done]
                if not pending:
                    return results
                self._check_alive()

    def call(self, actor: Any, method: str, *arguments: Any) -> Any:
        with self._detecting_losses():
            return getattr(actor, method)(*arguments)

    def least_memory(self) -> int:
        """The bytes that are free on the worker with the fewest, within the limit that Dask gives it."""
        return min(self.fetch_all([self.submit(rank, _free_memory) for rank in range(len(self))]))

    def _worker_of(self, piece: int) -> list[str]:
        return [self._addresses[piece % len(self)]]

    def _check_alive(self) -> None:
        if not self._client.nthreads().keys() >= set(self._addresses):
            raise WorkerLostError

    @contextmanager
    def _detecting_losses(self) -> Iterator[None]:
        try:
            yield
        except (OSError, CancelledError) as error:  # these can come before the scheduler knows
            raise WorkerLostError from error
        except Exception:  # a death reaches the client as many kinds of error
            self._check_alive()
            raise


async def _awaited(future: Any) -> Any:
    return await future


def _free_memory() -> int:
    from distributed import get_worker

    return available_memory(get_worker().memory_manager.memory_limit)
