"""The block grid: a corpus cut into shards of rows, and each shard into one block per group of columns.

Blocks on one diagonal share no row and no column, so they run on threads or machines with no locks.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from topickin.corpus.arrays import count_ids, spans, stable_order, starts_of
from topickin.corpus.corpus import Corpus
from topickin.sampler.plan import Plan, deal
from topickin.sampler.timing import time_bins

_LONGEST_VISIT = 255


@dataclass(frozen=True, eq=False)
class Grid:
    """What all shards have in common."""

    plan: Plan
    kind_starts: np.ndarray
    unit: float
    """The integer count that stands for a weight of 1. Integers cannot drift."""
    column_ids: np.ndarray
    """The document or word behind each line of the table. A group's lines are adjacent."""
    group_starts: np.ndarray

    @property
    def kinds(self) -> int:
        return len(self.kind_starts) - 1

    def lines(self, group: int) -> slice:
        return slice(self.group_starts[group], self.group_starts[group + 1])

    def kinds_of(self, ids: np.ndarray, are_documents: bool) -> np.ndarray:
        """The kind of each word; 0 for documents."""
        if are_documents or self.kinds == 1:
            return np.zeros(len(ids), np.uint16)
        return np.searchsorted(self.kind_starts[1:], ids, "right").astype(np.uint16)


@dataclass(frozen=True, eq=False)
class Block:
    """The order in which one kind's tokens of a block are sampled. A visit is a run of one row's tokens."""

    visit_rows: np.ndarray
    visit_starts: np.ndarray
    visit_sizes: np.ndarray
    columns: np.ndarray
    """The table line of each token, in sampling order."""


@dataclass(frozen=True, eq=False)
class Shard:
    """A group of rows, longest first, with their tokens."""

    row_ids: np.ndarray
    row_starts: np.ndarray
    origins: np.ndarray
    """Each token's position in the corpus."""
    columns: np.ndarray
    weights: np.ndarray | None
    time_bins: np.ndarray | None
    blocks: list[Block]
    """Indexed by `group * kinds + kind`."""


class Rows(NamedTuple):
    """A group of rows with their tokens, row after row: all that its shard is made from."""

    ids: np.ndarray
    sizes: np.ndarray
    origins: np.ndarray
    column_ids: np.ndarray
    weights: np.ndarray | None
    time_bins: np.ndarray | None


def lay_out(corpus: Corpus, plan: Plan, weights: np.ndarray | None) -> tuple[Grid, Callable[[int], Rows]]:
    """Deal the rows and columns into groups. Return the grid, and a function that cuts out a group's rows."""
    word_sizes = count_ids(corpus.words, corpus.kind_starts[-1])
    if plan.rows_are_documents:
        row_starts, by_row, token_columns, column_sizes = corpus.starts, None, corpus.words, word_sizes
    else:
        row_starts, by_row = starts_of(word_sizes), stable_order(corpus.words)
        token_columns, column_sizes = corpus.token_documents(), corpus.lengths
    row_groups, column_groups = deal(np.diff(row_starts), plan.grid), deal(column_sizes, plan.grid)
    bins = None if corpus.times is None else time_bins(corpus.times)

    def cut_rows(group: int) -> Rows:
        ids = row_groups[group]
        sizes = row_starts[1:][ids] - row_starts[ids]
        tokens = spans(row_starts[ids], sizes)
        tokens = tokens if by_row is None else by_row[tokens]
        optional = (None if values is None else values[tokens] for values in (weights, bins))
        return Rows(ids, sizes, tokens, token_columns[tokens], *optional)

    group_starts = np.cumsum([0, *map(len, column_groups)])
    return Grid(
        plan, corpus.kind_starts, choose_unit(weights), np.concatenate(column_groups), group_starts
    ), cut_rows


def choose_unit(weights: np.ndarray | None) -> float:
    """A power of two that resolves a thousandth of the mean weight, unless the total would pass 31 bits."""
    if weights is None:
        return 1.0
    return float(2 ** np.floor(np.log2(min(2**30, 2048 * len(weights)) / weights.sum(dtype=np.float64))))


def in_units(weights: np.ndarray, unit: float) -> np.ndarray:
    return np.maximum(np.rint(weights * unit), 1).astype(np.int32)


def make_shard(grid: Grid, given: Rows) -> Shard:
    row_ids, row_sizes, origins, column_ids, weights, bins = given
    plan, cell_count = grid.plan, grid.plan.grid * grid.kinds
    line_of_id = stable_order(grid.column_ids)
    group_of_line = np.arange(plan.grid, dtype=np.uint32).repeat(np.diff(grid.group_starts))
    cell_of_line = group_of_line * grid.kinds + grid.kinds_of(grid.column_ids, not plan.rows_are_documents)
    columns = line_of_id[column_ids]
    rows = np.arange(len(row_ids), dtype=np.uint32).repeat(row_sizes)
    cells = cell_of_line[columns] + grid.kinds_of(row_ids, plan.rows_are_documents).repeat(row_sizes)

    order = stable_order(rows * np.uint32(cell_count) + cells)
    columns, cells = columns[order], cells[order]
    by_cell = np.split(stable_order(cells), np.bincount(cells, minlength=cell_count).cumsum()[:-1])
    schedule = _column_by_column if plan.sparse else _tile_by_tile
    return Shard(
        row_ids,
        starts_of(row_sizes).astype(np.uint32),
        origins[order],
        columns,
        None if weights is None else in_units(weights[order], grid.unit),
        None if bins is None else bins[order],
        [schedule(tokens, rows, columns, plan.batch) for tokens in by_cell],
    )


def _column_by_column(tokens: np.ndarray, rows: np.ndarray, columns: np.ndarray, _: int) -> Block:
    tokens = tokens[stable_order(columns[tokens])]
    return Block(rows[tokens], tokens, np.ones(len(tokens), np.uint8), columns[tokens])


def _tile_by_tile(tokens: np.ndarray, rows: np.ndarray, columns: np.ndarray, batch: int) -> Block:
    """Sort visits by size, so that a tile's rows run out together and its batches stay full."""
    opens_visit = np.diff(rows[tokens], prepend=np.uint32(2**32 - 1)) != 0
    run_firsts = np.flatnonzero(opens_visit)
    run_sizes = np.diff(run_firsts, append=len(tokens))
    for run in np.flatnonzero(run_sizes > _LONGEST_VISIT):
        opens_visit[run_firsts[run] : run_firsts[run] + run_sizes[run] : _LONGEST_VISIT] = True
    firsts = np.flatnonzero(opens_visit)
    sizes = np.diff(firsts, append=len(tokens)).astype(np.uint8)
    by_size = np.argsort(~sizes, kind="stable")
    starts, sizes = tokens[firsts[by_size]], sizes[by_size]

    visited = spans(starts, sizes)
    tile_turns = sizes[::batch].astype(np.uint32)
    first_batches = (tile_turns.cumsum(dtype=np.uint32) - tile_turns).repeat(batch)[: len(sizes)]
    return Block(rows[starts], starts, sizes, columns[visited[stable_order(spans(first_batches, sizes))]])
