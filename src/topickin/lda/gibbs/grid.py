"""The block grid: a corpus split into shards of rows, and each shard into one block per group of columns.

Blocks on one diagonal share no row and no column, so they run on threads or machines with no locks.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from topickin.data.arrays import count_ids, extent, spans, stable_order, starts_of
from topickin.data.corpus import Corpus
from topickin.data.scattered import by_pieces, joined, offsets_of, take
from topickin.data.weighting import document_weights
from topickin.lda.gibbs.plan import Plan, partition
from topickin.lda.topics_over_time import time_bins

_LONGEST_VISIT = 255

_Order = tuple[np.ndarray, np.ndarray, np.ndarray | None, np.ndarray]
"""The visits and the columns of a `Block`."""


@dataclass(frozen=True, eq=False)
class Grid:
    """What all shards have in common."""

    plan: Plan
    modality_starts: np.ndarray
    unit: float
    """The integer count that stands for a weight of 1. Integers cannot drift."""
    column_ids: np.ndarray
    """The document or word behind each row of the count table. A group's rows are adjacent."""
    group_starts: np.ndarray
    row_type: type
    column_type: type
    """The integer types of the rows' and the columns' counts."""

    @property
    def modalities(self) -> int:
        return len(self.modality_starts) - 1

    @cached_property
    def column_of_id(self) -> np.ndarray:
        """The inverse of `column_ids`."""
        return stable_order(self.column_ids)

    def table_rows(self, group: int) -> slice:
        return slice(self.group_starts[group], self.group_starts[group + 1])

    def modalities_of(self, ids: np.ndarray, are_documents: bool) -> np.ndarray:
        """The modality of each word; 0 for documents."""
        if are_documents or self.modalities == 1:
            return np.zeros(len(ids), np.uint16)
        return np.searchsorted(self.modality_starts[1:], ids, "right").astype(np.uint16)


@dataclass(frozen=True, eq=False)
class Block:
    """The sampling order of one modality's tokens in a block. A visit is a run of one row's tokens."""

    visit_rows: np.ndarray
    visit_starts: np.ndarray
    visit_sizes: np.ndarray | None
    """None for the sparse kernel, whose visits are single tokens."""
    columns: np.ndarray
    """Each token's row of the count table, in sampling order."""
    table_rows: slice
    """The rows of the count table that the block's group of columns has."""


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
    """Indexed by `group * modalities + modality`."""


class ShardTokens(NamedTuple):
    """The tokens of a group of rows, or of as many of them as one piece of the corpus holds."""

    rows: np.ndarray
    """Each token's row, as its place in the group."""
    origins: np.ndarray
    column_ids: np.ndarray
    weights: np.ndarray | None
    time_bins: np.ndarray | None


def build_grid(
    corpus: Corpus, plan: Plan, weights: np.ndarray | None
) -> tuple[Grid, list[np.ndarray], Callable[[int], ShardTokens]]:
    """Partition the rows and the columns into groups.

    Return the grid, each group's row ids, and a function that selects a group's tokens for `make_shard`.
    """
    documents, words = corpus.lengths, count_ids(corpus.words, corpus.modality_starts[-1])
    sizes = (documents, words) if plan.rows_are_documents else (words, documents)
    row_groups, column_groups = (partition(side, plan.grid) for side in sizes)
    # Half the bytes keep more counts in the processor's caches. The draws are the same.
    may_be_narrow = weights is None and not plan.sparse and not plan.seeds
    count_types = [np.uint16 if may_be_narrow and side.max() < 2**16 else np.int32 for side in sizes]
    bins = None if corpus.topic_times is None else time_bins(corpus.topic_times, extent(corpus.topic_times))
    select = _tokens_of_documents if plan.rows_are_documents else _tokens_of_words
    group_starts = np.cumsum([0, *map(len, column_groups)])
    grid = Grid(
        plan,
        corpus.modality_starts,
        choose_unit(corpus, weights),
        np.concatenate(column_groups),
        group_starts,
        *count_types,
    )
    return grid, row_groups, lambda group: select(corpus, row_groups[group], weights, bins)


@by_pieces()
def _tokens_of_documents(corpus: Corpus, ids: np.ndarray, *others: np.ndarray | None) -> ShardTokens:
    first_document, first_token = offsets_of(corpus)
    places = np.flatnonzero((first_document <= ids) & (ids < first_document + len(corpus.documents)))
    own = ids[places] - first_document
    sizes = corpus.indptr[1:][own] - corpus.indptr[own]
    tokens = spans(corpus.indptr[own], sizes)
    rows = places.astype(np.uint32).repeat(sizes)
    return ShardTokens(
        rows, tokens + first_token, corpus.words[tokens], *(take(array, tokens) for array in others)
    )


@by_pieces()
def _tokens_of_words(corpus: Corpus, ids: np.ndarray, *others: np.ndarray | None) -> ShardTokens:
    first_document, first_token = offsets_of(corpus)
    wanted, places = (
        np.zeros(corpus.modality_starts[-1], bool),
        np.zeros(corpus.modality_starts[-1], np.uint32),
    )
    wanted[ids], places[ids] = True, np.arange(len(ids))
    tokens = np.flatnonzero(wanted[corpus.words])
    documents = np.arange(len(corpus.documents), dtype=np.uint32) + first_document
    return ShardTokens(
        places[corpus.words[tokens]],
        tokens.astype(np.uint32) + first_token,
        documents.repeat(np.diff(np.searchsorted(tokens, corpus.indptr))),
        *(take(array, tokens) for array in others),
    )


def choose_unit(corpus: Corpus, weights: np.ndarray | None) -> float:
    """A power of two that resolves a thousandth of the mean weight, unless the total would pass 31 bits."""
    if weights is None:
        return 1.0
    total = document_weights(corpus, weights, None).sum()
    return float(2 ** np.floor(np.log2(min(2**30, 2048 * len(weights)) / total)))


@by_pieces()
def in_units(weights: np.ndarray, unit: float) -> np.ndarray:
    """Weights as int32 counts of at least 1, where `unit` stands for a weight of 1."""
    return np.maximum(np.rint(weights * unit), 1).astype(np.int32)


def make_shard(grid: Grid, row_ids: np.ndarray, *parts: ShardTokens) -> Shard:
    """Sort the tokens of a group of rows by row, and schedule each of its blocks."""
    rows, origins, column_ids, weights, bins = ShardTokens(*map(joined, zip(*parts, strict=True)))
    plan, cell_count = grid.plan, grid.plan.grid * grid.modalities
    group_of_column = np.arange(plan.grid, dtype=np.uint32).repeat(np.diff(grid.group_starts))
    cell_of_column = group_of_column * grid.modalities + grid.modalities_of(
        grid.column_ids, not plan.rows_are_documents
    )
    columns = grid.column_of_id[column_ids]
    cells = cell_of_column[columns] + grid.modalities_of(row_ids, plan.rows_are_documents)[rows]

    order = stable_order(rows * np.uint32(cell_count) + cells)
    rows, origins, columns, cells, weights, bins = (
        take(array, order) for array in (rows, origins, columns, cells, weights, bins)
    )
    by_cell = np.split(stable_order(cells), np.bincount(cells, minlength=cell_count).cumsum()[:-1])
    del parts, column_ids, order, cells
    schedule = partial(_column_by_column, bins) if plan.sparse else partial(_tile_by_tile, plan.batch)
    return Shard(
        row_ids,
        starts_of(count_ids(rows, len(row_ids))).astype(np.uint32),
        origins,
        columns,
        None if weights is None else in_units(weights, grid.unit),
        bins,
        [
            Block(*schedule(tokens, rows, columns), grid.table_rows(cell // grid.modalities))
            for cell, tokens in enumerate(by_cell)
        ],
    )


def _column_by_column(
    bins: np.ndarray | None, tokens: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> _Order:
    """The sparse kernel's order: by column, and within a column by time."""
    if bins is not None:
        tokens = tokens[stable_order(bins[tokens])]
    tokens = tokens[stable_order(columns[tokens])]
    return rows[tokens], tokens, None, columns[tokens]


def _tile_by_tile(batch: int, tokens: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> _Order:
    """The dense kernel's order: visits by size, so that a tile's rows end together and batches stay full."""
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
    return rows[starts], starts, sizes, columns[visited[stable_order(spans(first_batches, sizes))]]
