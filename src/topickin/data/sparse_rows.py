"""A compressed sparse row matrix on NumPy alone: importing SciPy would cost more than a query does."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from topickin.data.arrays import count_ids, pair_keys, pieces, spans, stable_order, starts_after, starts_of
from topickin.stored import stored

_CELLS_AT_ONCE = 2**18


@stored("csr")
@dataclass(frozen=True, eq=False)
class SparseRows:
    """Row `r` holds `values[indptr[r]:indptr[r + 1]]`, in the same stretch of `columns`."""

    indptr: np.ndarray
    """int64, one more than there are rows."""
    columns: np.ndarray
    """uint32."""
    values: np.ndarray
    """float32."""
    width: int

    @classmethod
    def empty(cls, rows: int, width: int) -> SparseRows:
        return cls(np.zeros(rows + 1, np.int64), np.zeros(0, np.uint32), np.zeros(0, np.float32), width)

    @classmethod
    def singles(cls, columns: np.ndarray, width: int) -> SparseRows:
        """A row for each of `columns`, with a 1 there."""
        return cls(
            np.arange(len(columns) + 1), columns.astype(np.uint32), np.ones(len(columns), np.float32), width
        )

    @classmethod
    def from_dense(cls, table: np.ndarray, least_share: float = 0.0) -> SparseRows:
        """The cells that hold more than `least_share` of their row."""
        parts, step = [], max(1, _CELLS_AT_ONCE // table.shape[1])
        for first in range(0, max(1, len(table)), step):
            part = table[first : first + step]
            kept = part > (least_share * part.sum(axis=1, keepdims=True) if least_share else 0)
            columns = (np.flatnonzero(kept) % table.shape[1]).astype(np.uint32)
            parts.append(
                cls(starts_of(kept.sum(axis=1)), columns, part[kept].astype(np.float32), table.shape[1])
            )
        return cls.stacked(parts)

    @classmethod
    def summed(
        cls, starts: np.ndarray, columns: np.ndarray, values: np.ndarray | None, width: int
    ) -> SparseRows:
        """Rows whose columns may repeat and come in any order. Each entry is 1 where there are no values."""
        new_starts, used = np.zeros(len(starts), np.int64), 0
        new_columns, sums = (np.empty(starts[-1] - starts[0], dtype) for dtype in (np.uint32, np.float32))
        for rows in pieces(starts, _CELLS_AT_ONCE // 4):
            its_starts = starts[rows.start : rows.stop + 1]
            entries = slice(its_starts[0], its_starts[-1])
            keys = np.arange(len(its_starts) - 1, dtype=np.int64).repeat(np.diff(its_starts)) << 32
            keys |= columns[entries]
            order = None if values is None else np.argsort(keys, kind="stable")
            keys = np.sort(keys) if order is None else keys[order]
            firsts = np.flatnonzero(np.diff(keys, prepend=-1))
            new_starts[rows.start : rows.stop + 1] = used + np.searchsorted(
                firsts, its_starts - its_starts[0]
            )
            new, used = slice(used, used + len(firsts)), used + len(firsts)
            new_columns[new] = keys[firsts]
            if values is None or not len(keys):
                sums[new] = np.diff(firsts, append=len(keys))
            else:
                sums[new] = np.add.reduceat(values[entries][order], firsts)
        for array in (new_columns, sums):
            array.resize(used, refcheck=False)
        return cls(new_starts, new_columns, sums, width)

    @classmethod
    def stacked(cls, given: Iterable[SparseRows]) -> SparseRows:
        parts = list(given)
        if len(parts) == 1:
            return parts[0]
        sizes, columns, values = (
            np.concatenate([getattr(part, name) for part in parts]) for name in ("sizes", "columns", "values")
        )
        return cls(starts_of(sizes), columns, values, parts[0].width)

    @classmethod
    def side_by_side(cls, parts: Sequence[SparseRows]) -> SparseRows:
        if len(parts) == 1:
            return parts[0]
        starts = np.sum([part.indptr for part in parts], axis=0)
        columns, values = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32)
        free, width = starts[:-1], 0
        for part in parts:
            places = spans(free, part.sizes)
            columns[places], values[places] = part.columns + np.uint32(width), part.values
            free, width = free + part.sizes, width + part.width
        return cls(starts, columns, values, width)

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @property
    def sizes(self) -> np.ndarray:
        return self.indptr[1:] - self.indptr[:-1]

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.indptr, self.columns, self.values

    def row(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        entries = slice(self.indptr[row], self.indptr[row + 1])
        return self.columns[entries], self.values[entries]

    def entry_rows(self) -> np.ndarray:
        return np.arange(len(self), dtype=np.uint32).repeat(self.sizes)

    def keys(self) -> np.ndarray:
        """A number for each entry's row and column, which sorts as they do."""
        return pair_keys(self.entry_rows(), self.columns)

    def ranks(self) -> np.ndarray:
        """Each entry's place in its row, from 1."""
        places = np.arange(1, len(self.columns) + 1)
        return places if len(self) == 1 else places - self.indptr[:-1].repeat(self.sizes)

    def row_sums(self) -> np.ndarray:
        sums, filled = np.zeros(len(self)), self.sizes > 0
        sums[filled] = np.add.reduceat(self.values, self.indptr[:-1][filled])
        return sums

    def matvec(self, vector: np.ndarray) -> np.ndarray:
        """The product with a dense vector."""
        return self.with_values(self.values * vector.take(self.columns)).row_sums()

    def column_sums(self) -> np.ndarray:
        return count_ids(self.columns, self.width, self.values)

    def with_values(self, values: np.ndarray) -> SparseRows:
        return replace(self, values=values.astype(np.float32, copy=False))

    def scaled(self, by_row: np.ndarray) -> SparseRows:
        return self.with_values(self.values * by_row.astype(np.float32).repeat(self.sizes))

    def unit_rows(self) -> SparseRows:
        return self.scaled(1 / np.sqrt(np.maximum(self.with_values(self.values**2).row_sums(), 1e-30)))

    def take(self, rows: np.ndarray | slice) -> SparseRows:
        firsts = self.indptr[:-1][rows]
        if len(firsts) == 1:  # a single query, which needs no copy
            entries = slice(firsts[0], self.indptr[1:][rows][0])
            columns, values = self.columns[entries], self.values[entries]
            return SparseRows(np.array([0, len(columns)]), columns, values, self.width)
        sizes = self.indptr[1:][rows] - firsts
        places = spans(firsts, sizes)
        return SparseRows(starts_of(sizes), self.columns[places], self.values[places], self.width)

    def keep(self, entries: np.ndarray) -> SparseRows:
        """The entries at which the mask is true."""
        starts = starts_after(self.indptr, entries)
        return SparseRows(starts, self.columns[entries], self.values[entries], self.width)

    def transposed(self) -> SparseRows:
        order = stable_order(self.columns)
        starts = starts_of(count_ids(self.columns, self.width))
        return SparseRows(starts, self.entry_rows()[order], self.values[order], len(self))

    def to_scipy(self) -> Any:
        from scipy.sparse import csr_array

        return csr_array((self.values, self.columns, self.indptr), (len(self), self.width))

    def dense(self) -> np.ndarray:
        table = np.zeros((len(self), self.width), np.float32)
        table[self.entry_rows(), self.columns] = self.values
        return table
