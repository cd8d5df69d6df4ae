"""Number strings by first appearance, piece by piece, holding each distinct string once."""

import numpy as np
import polars as pl

from topickin.compiling import inlined, kernel
from topickin.data.id_map import IdMap
from topickin.errors import DataError
from topickin.simd import prefetch

_BATCH = 100_000
_FULLEST = 0.7
_AHEAD = 8


class Numbering:
    """An open-addressing hash table whose keys lie in one buffer, laid out as `IdMap` wants it."""

    def __init__(self) -> None:
        self._count = 0
        self._slots = np.zeros(16, np.uint64)  # 32 bits of hash, then the number plus 1; 0 is free
        self._starts = np.zeros(1, np.int64)
        self._packed = np.zeros(0, np.uint8)

    def __len__(self) -> int:
        return self._count

    def number(self, strings: pl.Series) -> np.ndarray:
        """The uint32 number of each string; new strings take the next ones. None may hold a NUL."""
        numbers = np.empty(len(strings), np.uint32)
        for at in range(0, len(strings), _BATCH):
            batch = numbers[at : at + _BATCH]
            text = np.frombuffer(IdMap.from_series(strings.slice(at, _BATCH)).packed, np.uint8)
            ends = np.flatnonzero(text == 0)
            if len(ends) != len(batch):
                raise DataError("An id or a word holds a NUL character. Remove it.")
            self._make_room(len(batch), len(text))
            _hash(text, ends, batch)
            self._count = _look_up(text, ends, batch, self._slots, self._starts, self._packed, self._count)
        return numbers

    def labels(self) -> IdMap:
        return IdMap(self._packed[: self._starts[self._count]].tobytes())

    def _make_room(self, strings: int, size: int) -> None:
        most = self._count + strings
        for array, needed in ((self._starts, most + 1), (self._packed, self._starts[self._count] + size)):
            if len(array) < needed:
                array.resize(needed * 5 // 4, refcheck=False)
        if most > _FULLEST * len(self._slots):
            larger = np.zeros(1 << int(most / _FULLEST).bit_length(), np.uint64)
            _spread(self._slots, larger)
            self._slots = larger


@kernel
def _hash(text: np.ndarray, ends: np.ndarray, hashes: np.ndarray) -> None:
    start = 0
    for string in range(len(ends)):
        state = np.uint64(0)
        for at in range(start, ends[string]):
            state = (state + np.uint64(text[at])) * np.uint64(0x9E3779B97F4A7C15)
            state ^= state >> np.uint64(29)
        hashes[string] = state >> np.uint64(32)
        start = ends[string] + 1


@kernel
def _look_up(
    text: np.ndarray,
    ends: np.ndarray,
    numbers: np.ndarray,
    slots: np.ndarray,
    starts: np.ndarray,
    packed: np.ndarray,
    count: int,
) -> int:
    """Replace each hash in `numbers` by its string's number. Returns how many strings are now known."""
    start, last_slot = 0, len(slots) - 1
    for string in range(len(ends)):
        if string + 3 * _AHEAD < len(ends):  # a look-up is three cache misses, each needing the last
            prefetch(slots, np.int64(numbers[string + 3 * _AHEAD]) & last_slot)
            prefetch(starts, _likely_number(slots, numbers[string + 2 * _AHEAD]))
            prefetch(packed, starts[_likely_number(slots, numbers[string + _AHEAD])])
        size = ends[string] + 1 - start
        tag = np.uint64(numbers[string])
        slot = np.int64(tag) & last_slot
        while slots[slot]:
            if slots[slot] >> np.uint64(32) == tag:
                number = np.int64(slots[slot] & np.uint64(0xFFFFFFFF)) - 1
                known, same = starts[number], 0
                while same < size and packed[known + same] == text[start + same]:
                    same += 1
                if same == size:
                    break
            slot = (slot + 1) & last_slot
        else:
            number, known = np.int64(count), starts[count]
            for at in range(size):
                packed[known + at] = text[start + at]
            count += 1
            starts[count] = known + size
            slots[slot] = tag << np.uint64(32) | np.uint64(count)
        numbers[string] = number
        start += size
    return count


@inlined
def _likely_number(slots: np.ndarray, tag: np.uint32) -> np.int64:
    entry = slots[np.int64(tag) & (len(slots) - 1)]
    return np.int64(entry & np.uint64(0xFFFFFFFF)) - 1 if entry else np.int64(0)


@kernel
def _spread(slots: np.ndarray, larger: np.ndarray) -> None:
    last_slot = len(larger) - 1
    for entry in slots:
        if entry:
            slot = np.int64(entry >> np.uint64(32)) & last_slot
            while larger[slot]:
                slot = (slot + 1) & last_slot
            larger[slot] = entry
