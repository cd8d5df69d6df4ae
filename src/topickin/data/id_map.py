"""A long list of ids or names, packed into one buffer. Small lookups need neither Polars nor Numba."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from topickin.io.ids import as_id

if TYPE_CHECKING:
    import polars as pl

_MOST_IN_A_DICT = 1_000_000
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]*))(\.0+)?")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class IdMap:
    """Strings by position, and positions by string. `packed` is UTF-8 with a NUL after each string."""

    def __init__(self, packed: bytes = b"") -> None:
        self.packed = packed
        self._lookups = 0

    @classmethod
    def of(cls, strings: Iterable[str]) -> IdMap:
        return cls("".join(f"{string}\0" for string in strings).encode())

    @classmethod
    def from_series(cls, strings: pl.Series) -> IdMap:
        import polars as pl

        pieces = (strings.slice(at, 500_000).fill_null("") for at in range(0, len(strings), 500_000))
        return cls(b"".join(piece.str.join("\0").cast(pl.Binary).item() + b"\0" for piece in pieces))

    def __len__(self) -> int:
        return self._length

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IdMap) and self.packed == other.packed

    def __getitem__(self, position: int) -> str:
        return self.packed[self._starts[position] : self._starts[position + 1] - 1].decode()

    def __iter__(self) -> Iterator[str]:
        return iter(self.packed.decode().split("\0")[:-1])

    def take(self, positions: np.ndarray) -> list[str]:
        if len(self) <= _MOST_IN_A_DICT // 10:
            return self._strings[positions].tolist()
        spans = zip(self._starts[positions].tolist(), self._starts[1:][positions].tolist(), strict=True)
        return [self.packed[start : end - 1].decode() for start, end in spans]

    def find(self, label: str | int, exact: bool = False) -> int:
        """The position of `label`, or -1.

        Unless `exact`, a whole number is found however it is written: `17850`, `17850.0` or as an int.
        Models of format 1 hold such ids with their `.0`. Look words up with `exact`.
        """
        label = label if isinstance(label, str) else as_id(label)
        at = self._find(label)
        if at >= 0 or exact or not (whole := _WHOLE_NUMBER.fullmatch(label)):
            return at
        at = self._find(whole[1]) if whole[2] else -1
        return self._find(f"{whole[1]}.0") if at < 0 and self._has_floats else at

    def positions(self, labels: IdMap | Sequence[str], exact: bool = False) -> np.ndarray:
        """`find` for each of `labels`. The labels of `self` must be distinct."""
        is_few = len(labels) <= (1_000 if len(self) <= _MOST_IN_A_DICT else 10)
        if is_few or max(len(self), len(labels)) <= _MOST_IN_A_DICT // 10:
            return np.array([self.find(label, exact) for label in labels], np.int64)
        wanted = labels if isinstance(labels, IdMap) else IdMap.of(map(_storable, labels))
        known, asked = self.to_series(), wanted.to_series()
        found = _joined(known, asked)
        if not exact and (self._has_floats or wanted._has_floats):
            known, asked = (ids.str.replace(f"^{_WHOLE_NUMBER.pattern}$", "$1") for ids in (known, asked))
            found = np.where(found < 0, _joined(known.set(~known.is_first_distinct(), None), asked), found)
        return found

    def extended(self, others: IdMap, exact: bool = False) -> tuple[IdMap, np.ndarray]:
        """These labels followed by the new ones of `others`, and the position there of each of `others`."""
        places = self.positions(others, exact)
        unseen = places < 0
        places[unseen] = len(self) + np.arange(unseen.sum())
        return IdMap(self.packed + others.keep(unseen).packed), places

    def take_series(self, positions: np.ndarray) -> pl.Series:
        """`take` for Polars. Of a long list, only the stretch that is needed is decoded."""
        if len(self) <= _MOST_IN_A_DICT // 10:
            return self._series.gather(positions)
        first, last = positions.min(), positions.max()
        stretch = IdMap(self.packed[self._starts[first] : self._starts[last + 1]])
        return stretch.to_series().gather(positions - first)

    def keep(self, wanted: np.ndarray) -> IdMap:
        """The labels at which the boolean array `wanted` is true."""
        text = np.frombuffer(self.packed, np.uint8)
        return IdMap(text[wanted.repeat(np.diff(np.flatnonzero(text == 0), prepend=-1))].tobytes())

    def to_series(self, name: str = "") -> pl.Series:
        import polars as pl

        if not self.packed:
            return pl.Series(name, [], pl.String)
        return pl.Series(name, [self.packed.decode()]).str.split("\0").item().head(-1).alias(name)

    def _find(self, label: str) -> int:
        self._lookups += 1
        if self._lookups > 10 and len(self) <= _MOST_IN_A_DICT:  # a few scans cost less than an index
            return self._index.get(label, -1)
        if "\0" in label:
            return -1
        wanted = label.encode(errors="surrogatepass") + b"\0"
        if self.packed.startswith(wanted):
            return 0
        at = self.packed.find(b"\0" + wanted)
        return -1 if at < 0 else int(np.searchsorted(self._starts, at + 1))

    @cached_property
    def _has_floats(self) -> bool:
        return b".0\0" in self.packed or b".00\0" in self.packed

    @cached_property
    def _length(self) -> int:
        return self.packed.count(0)

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.concatenate([[0], np.flatnonzero(np.frombuffer(self.packed, np.uint8) == 0) + 1])

    @cached_property
    def _strings(self) -> np.ndarray:
        return np.array(list(self), object)

    @cached_property
    def _series(self) -> pl.Series:
        return self.to_series()

    @cached_property
    def _index(self) -> dict[str, int]:
        return {label: position for position, label in enumerate(self)}


class IdCount(IdMap):
    """A placeholder that holds only the count of ids, for a worker that needs no more."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self._length = count


def _joined(known: pl.Series, asked: pl.Series) -> np.ndarray:
    table = known.to_frame("label").with_row_index()
    if 4 * len(asked) < len(known):  # the join would hash the long side
        table = table.filter(known.is_in(asked.implode()))
    found = asked.to_frame("label").join(table, "label", "left", maintain_order="left")
    return found["index"].cast(int).fill_null(-1).to_numpy(writable=True)


def _storable(label: str | int) -> str:
    """A NUL would split the label in two, and half a surrogate pair is no UTF-8."""
    return _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", label) if isinstance(label, str) else as_id(label)
