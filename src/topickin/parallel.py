"""Threads, for work that releases the GIL."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache, partial
from queue import SimpleQueue
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")
_Waiting = list[tuple[Callable[[Any], Any], Any, list[Any], int]]


def run_all(function: Callable[[Task], Result], tasks: Sequence[Task], threads: int) -> list[Result]:
    """`[function(task) for task in tasks]`, with at most `threads` of them under way at once.

    The caller works too: waking a thread is dear beside a small task. Once none is left to begin, it helps
    with the tasks that its helpers' own calls have made.
    """
    if threads == 1 or len(tasks) < 2:
        return [function(task) for task in tasks]
    results: list[Any] = [None] * len(tasks)
    waiting = [(function, task, results, index) for index, task in enumerate(tasks)][::-1]
    count, requests = min(threads, len(tasks)) - 1, _Requests()
    help_out = partial(_help, waiting, threading.Semaphore(count), requests)
    helpers = [_pool(threads - 1).submit(help_out) for _ in range(count)]
    if _thread.waiter is not None:
        helpers.append(_thread.waiter.submit(help_out))
    _drain(waiting)
    requests.serve_until_done([helper for helper in helpers if not helper.cancel()])
    return results


class _Requests:
    """Work for a thread to do while it waits."""

    def __init__(self) -> None:
        self._queue: SimpleQueue[tuple[Future[None], Callable[[], None]] | None] = SimpleQueue()

    def submit(self, work: Callable[[], None]) -> Future[None]:
        future: Future[None] = Future()
        self._queue.put((future, work))
        return future

    def serve_until_done(self, helpers: Sequence[Future[None]]) -> None:
        for helper in helpers:
            helper.add_done_callback(lambda _: self._queue.put(None))
            for future, work in iter(self._queue.get, None):
                if future.set_running_or_notify_cancel():
                    try:
                        work()
                        future.set_result(None)
                    except BaseException as error:
                        future.set_exception(error)
            helper.result()


class _Thread(threading.local):
    waiter: _Requests | None = None
    """Those of the caller whom this thread is helping."""


_thread = _Thread()


def _help(waiting: _Waiting, places: threading.Semaphore, waiter: _Requests) -> None:
    if places.acquire(blocking=False):
        earlier, _thread.waiter = _thread.waiter, waiter
        try:
            _drain(waiting)
        finally:
            _thread.waiter = earlier


def _drain(waiting: _Waiting) -> None:
    """A cancelled call stays in its queue. It holds only this list, which is empty by then."""
    try:
        while True:
            try:
                function, task, results, index = waiting.pop()
            except IndexError:
                return
            results[index] = function(task)
    finally:
        waiting.clear()  # after a failure the other threads take no more


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, "topickin")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def one_blas_thread() -> AbstractContextManager[Any]:
    """While our own threads call BLAS, its threads would only get in their way."""
    return _blas().limit(limits=1, user_api="blas")


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()  # finding the libraries takes milliseconds
