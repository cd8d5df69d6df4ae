"""How many cores and how much memory a job may use, and giving memory back."""

import ctypes
import os
from contextlib import suppress
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
_M_ARENA_MAX = -8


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
