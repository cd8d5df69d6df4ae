"""Numba compilation, with a disk cache that can neither go stale nor stop a run."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_SHARED_SOURCES = ("compiling.py", "simd.py", "data/top_k_kernels.py", "lda/inference.py")
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use. The function releases the GIL and allocates nothing: callers pass arrays."""
    compiled = numba.njit(_nrt=False, **_OPTIONS)(function)
    with suppress(RuntimeError, OSError):  # no cache folder is writable: compile in every run
        compiled._cache = _ForgivingCache(function)
    return compiled


def inlined(function: Function) -> Function:
    """Compile a helper into each kernel that calls it."""
    return numba.njit(_nrt=False, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


@cache
def _shared_source_digest() -> int:
    return zlib.crc32(b"".join((Path(__file__).parent / name).read_bytes() for name in _SHARED_SOURCES))


class _ForgivingCache(FunctionCache):
    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # Numba watches only the kernel's own file. It must also see the callees that kernels share.
        return super()._index_key(signature, codegen), _shared_source_digest()

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # Numba's own method first loads its whole compiler, which cached code does not need.
            return self._load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full disk costs only the next start
            super().save_overload(signature, compiled)
