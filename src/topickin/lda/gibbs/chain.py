"""One Markov chain's state: a topic for every token, and the counts that follow from them."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from topickin.data.arrays import aligned_zeros
from topickin.lda.gibbs.counting import tally
from topickin.lda.gibbs.dense import MAX_BATCH, sample_dense
from topickin.lda.gibbs.grid import Block, Grid, Shard, in_units
from topickin.lda.gibbs.sparse import MAX_SPARSE_BATCH, list_topics, sample_sparse
from topickin.lda.inference import pad_topics
from topickin.lda.posterior import Priors
from topickin.lda.topics_over_time import densities
from topickin.simd import WIDE_LANES, padded

_TOKENS_TO_UNROLL = 350_000  # above a pilot's tokens: each width is compiled anew


class Chain:
    """The state of one chain on some shards.

    `assignments` has each shard's topics, in the shard's own order. `table` is columns x topics and `totals`
    is modalities x topics, both padded to the plan's width. `column_changes` has, for each group of columns,
    what this sweep has changed in `totals` there.
    """

    def __init__(self, grid: Grid, shards: dict[int, Shard], assignments: dict[int, np.ndarray]) -> None:
        self.grid, self.assignments = grid, assignments
        self.table = aligned_zeros((len(grid.column_ids), grid.plan.width), grid.column_type)
        self.totals = np.zeros((grid.modalities, grid.plan.width), np.int32)
        for group, shard in shards.items():
            tally(shard.columns, assignments[group], shard.weights, self.table)
            tally(_token_modalities(grid, shard), assignments[group], shard.weights, self.totals)
        sampler = _SparseShard if grid.plan.sparse else _DenseShard
        self._shards = {group: sampler(self, shard, assignments[group]) for group, shard in shards.items()}
        self._row_changes, self.column_changes = np.zeros((2, grid.plan.grid, *self.totals.shape), np.int32)
        # On cache lines of their own, since threads write to them for every token.
        self._scratch_totals = {group: aligned_zeros(self.totals.shape, np.int32) for group in shards}
        self._has_seeds = False

    def set_priors(self, priors: Priors, temper: float) -> None:
        """Keep the priors as the kernels take them: for each modality, the rows' and the columns'.

        They are in integer count units, and zero in the padding.
        """
        grid, width = self.grid, self.grid.plan.width
        alpha = pad_topics(priors.alpha * grid.unit, width)
        betas = (pad_topics(np.full(grid.plan.topics, beta * grid.unit), width) for beta in priors.beta)
        self.priors = [(alpha, beta) if grid.plan.rows_are_documents else (beta, alpha) for beta in betas]
        self.beta_sums = (priors.beta * grid.unit * np.diff(grid.modality_starts)).tolist()
        shapes = priors.time_shapes
        density = np.ones((1, grid.plan.topics)) if shapes is None else densities(shapes, temper)
        self.time_density = pad_topics(density, width)
        if not self._has_seeds:  # not earlier: a cluster first adds up its workers' counts
            self._add_seeds(1)
            self._has_seeds = True

    @contextmanager
    def unseeded(self) -> Iterator[None]:
        """Inside this block the counts are those of the tokens alone."""
        self._add_seeds(-self._has_seeds)
        try:
            yield
        finally:
            self._add_seeds(self._has_seeds)

    def _add_seeds(self, sign: int) -> None:
        """A seed's prior is a count that never moves, so the kernels need not know of it."""
        grid = self.grid
        if grid.plan.seeds:
            words, topics, weights = map(np.array, zip(*grid.plan.seeds, strict=True))
            counts = sign * in_units(weights, grid.unit)
            np.add.at(self.table, (grid.column_of_id[words], topics), counts)
            np.add.at(self.totals, (grid.modalities_of(words, False), topics), counts)

    def sample(self, group: int, shift: int, keys: list[int]) -> None:
        """Resample one block of a diagonal, with a random key per modality.

        Until the sweep ends, a block sees only those changes to the topic totals that were made in its own
        rows or columns. Those blocks have surely ended, whichever thread had them.
        """
        grid, sampler = self.grid, self._shards[group]
        if shift == 0:
            sampler.begin_sweep()
        columns = (group + shift) % grid.plan.grid
        seen = self.totals + self._row_changes[group] + self.column_changes[columns]
        totals = self._scratch_totals[group]
        totals[:] = seen
        for modality, key in enumerate(keys):
            block = sampler.shard.blocks[columns * grid.modalities + modality]
            sampler.sample(self, block, modality, totals[modality], key)
        totals -= seen
        self._row_changes[group] += totals
        self.column_changes[columns] += totals

    def end_sweep(self) -> np.ndarray:
        """Return what these shards have changed in the topic totals, for the caller to add."""
        change = self._row_changes.sum(axis=0, dtype=np.int32)
        self._row_changes[:] = self.column_changes[:] = 0
        return change


def _token_modalities(grid: Grid, shard: Shard) -> np.ndarray:
    if grid.plan.rows_are_documents:
        return grid.modalities_of(grid.column_ids, False).astype(np.uint32)[shard.columns]
    return grid.modalities_of(shard.row_ids, False).astype(np.uint32).repeat(np.diff(shard.row_starts))


def _long_row_sizes(grid: Grid, shard: Shard) -> np.ndarray:
    sizes = np.diff(shard.row_starts)
    return sizes[sizes >= grid.plan.long_row].astype(np.int64)


class _DenseShard:
    """One shard of one chain, with the buffers of the dense kernel."""

    def __init__(self, chain: Chain, shard: Shard, assignments: np.ndarray) -> None:
        width, sizes = chain.grid.plan.width, _long_row_sizes(chain.grid, shard)
        self.shard, self._assignments = shard, assignments
        self._long_rows = aligned_zeros((len(sizes), width), chain.grid.row_type)
        tally(
            np.arange(len(sizes), dtype=np.uint32).repeat(sizes), assignments, shard.weights, self._long_rows
        )
        self._tile = aligned_zeros((MAX_BATCH * width,), chain.grid.row_type)
        self._scratch = aligned_zeros(((MAX_BATCH + 2) * width,), np.float32)
        unrolls = len(assignments) * chain.grid.plan.grid >= _TOKENS_TO_UNROLL
        self._vectors = (0,) * (width // WIDE_LANES) if unrolls else None

    def begin_sweep(self) -> None:
        """The counts of long rows are always current."""

    def sample(self, chain: Chain, block: Block, modality: int, totals: np.ndarray, key: int) -> None:
        shard, plan = self.shard, chain.grid.plan
        assert block.visit_sizes is not None
        sample_dense(
            block.visit_rows, block.visit_starts, block.visit_sizes, block.columns,
            shard.row_starts, shard.weights, shard.time_bins,
            self._assignments, self._long_rows, chain.table, chain.table[block.table_rows], totals,
            *chain.priors[modality], chain.beta_sums[modality], chain.time_density,
            plan.topics, self._vectors, plan.batch, key, self._tile, self._scratch,
        )  # fmt: skip


class _SparseShard:
    """One shard of one chain, with the topic lists of the sparse kernel."""

    def __init__(self, chain: Chain, shard: Shard, assignments: np.ndarray) -> None:
        width, sizes = chain.grid.plan.width, _long_row_sizes(chain.grid, shard)
        self.shard, self._assignments = shard, assignments
        starts = np.r_[0, padded(np.minimum(sizes, width)).cumsum()]
        self._lists = (
            starts,
            np.zeros(len(sizes), np.int32),
            np.zeros(starts[-1], np.uint16),
            aligned_zeros((starts[-1],), np.int32),
            np.zeros(sizes.sum(), np.uint16),
        )
        self._entry_of_topic = np.zeros(width, np.int32)
        self._scratch = aligned_zeros((5 * width,), np.float32)

    def begin_sweep(self) -> None:
        """Rebuild the lists, so that a sweep depends on the assignments alone, resumed or not."""
        shard = self.shard
        list_topics(shard.row_starts, shard.weights, self._assignments, *self._lists, self._entry_of_topic)

    def sample(self, chain: Chain, block: Block, modality: int, totals: np.ndarray, key: int) -> None:
        shard, plan = self.shard, chain.grid.plan
        sample_sparse(
            block.visit_rows, block.visit_starts, block.columns,
            shard.row_starts, shard.weights, shard.time_bins,
            self._assignments, *self._lists, chain.table, totals,
            *chain.priors[modality], chain.beta_sums[modality], chain.time_density, plan.topics,
            min(plan.batch, MAX_SPARSE_BATCH), key, self._scratch,
        )  # fmt: skip
