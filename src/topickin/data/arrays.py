"""Helpers for arrays, most of them ragged in CSR layout. They need little memory beside their results."""

import math
from itertools import pairwise

import numpy as np

from topickin.data.scattered import added, by_pieces, joined


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def spans(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The ranges `start:start + size`, one after another, as uint32."""
    sizes = sizes.astype(np.int64)
    positions = (starts - sizes.cumsum() + sizes).astype(np.uint32).repeat(sizes)
    positions += np.arange(len(positions), dtype=np.uint32)
    return positions


def starts_of(sizes: np.ndarray) -> np.ndarray:
    """Where each run starts, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def starts_after(starts: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The runs' starts once only the elements at which `kept` is true are left."""
    if 2 * np.count_nonzero(kept) < len(kept):  # list the fewer
        return np.searchsorted(np.flatnonzero(kept), starts)
    return starts - np.searchsorted(np.flatnonzero(~kept), starts)


@by_pieces(added)
def count_ids(ids: np.ndarray, count: int, weights: np.ndarray | None = None) -> np.ndarray:
    """`np.bincount`, without its 64-bit copy of all the ids."""
    step = max(2**18, count)
    counts = np.zeros(count, np.int64 if weights is None else np.float64)
    for start in range(0, len(ids), step):
        part = slice(start, start + step)
        counts += np.bincount(ids[part], None if weights is None else weights[part], count)
    return counts


def extent(values: np.ndarray) -> tuple[float, float]:
    """The least and the largest value."""
    ends = _ends(values)
    return float(ends.min()), float(ends.max())


@by_pieces(joined)
def _ends(values: np.ndarray) -> np.ndarray:
    return np.array([values.min(), values.max()] if len(values) else [])


def pair_keys(firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """One int64 for each pair of numbers below 2**32."""
    return firsts.astype(np.int64) << 32 | seconds


def stable_order(keys: np.ndarray) -> np.ndarray:
    """A stable argsort of keys below 2**32, as uint32. Sorting packed values is several times as fast."""
    packed = keys.astype(np.uint64)
    packed <<= np.uint64(32)
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    return packed.astype(np.uint32)


def pieces(starts: np.ndarray, size: int, most_runs: int | None = None) -> list[slice]:
    """Consecutive runs in pieces of about `size` elements, and of at most `most_runs` runs."""
    runs = len(starts) - 1
    by_size = np.searchsorted(starts, np.arange(starts[0], starts[-1], size))
    cuts = np.unique(np.r_[0, by_size, np.arange(0, runs, most_runs or runs + 1), runs]).tolist()
    return [slice(first, end) for first, end in pairwise(cuts)]
