"""Threads for work that releases the GIL, and how much of the machine there is to use."""

import ctypes
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

_CGROUP = Path("/sys/fs/cgroup")
_M_ARENA_MAX = -8


def run_all(function: Callable[[Task], Result], tasks: Sequence[Task], threads: int) -> list[Result]:
    """`[function(task) for task in tasks]`. The caller works too: waking a thread is dear beside a block."""
    results: list[Any] = [None] * len(tasks)
    waiting = [(function, task, results, index) for index, task in enumerate(tasks)][::-1]
    helpers = [_pool(threads - 1).submit(_drain, waiting) for _ in range(min(threads, len(tasks)) - 1)]
    _drain(waiting)
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results


def _drain(waiting: list[tuple[Callable[[Any], Any], Any, list[Any], int]]) -> None:
    """A cancelled call stays in the pool's queue. It holds only this list, which is empty by then."""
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


def available_cores() -> int:
    """The cores that this process may use, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota = _cgroup_numbers("cpu.max") or _cgroup_numbers("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    return min(cores, -(-quota[0] // quota[1])) if quota else cores


def available_memory(own_limit: int | None = None) -> int:
    """The bytes that this process may still take, within its container's limit and one of its own."""
    import psutil

    free = psutil.virtual_memory().available
    limits = _cgroup_numbers("memory.max") or _cgroup_numbers("memory/memory.limit_in_bytes")
    taken = psutil.Process().memory_info().rss
    return min([free, *(limit - taken for limit in (*limits, own_limit) if limit)])


def release_memory() -> None:
    """glibc keeps what one stage has freed, and the next stage's large arrays would come on top of it."""
    with suppress(AttributeError, OSError, TypeError):  # no such call outside glibc
        ctypes.CDLL(None).malloc_trim(0)


def share_one_heap() -> None:
    """glibc gives each thread a heap, whose free end `release_memory` cannot return. For whole programs."""
    with suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _cgroup_numbers(*names: str) -> list[int]:
    """The numbers in these control files; none where a file is absent or says that there is no limit."""
    with suppress(OSError, ValueError):
        numbers = [int(word) for name in names for word in (_CGROUP / name).read_text().split()]
        if min(numbers) > 0:
            return numbers
    return []
