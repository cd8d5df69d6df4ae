"""The one sweep loop: every block of every chain, over the shards that this process holds."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from itertools import product
from typing import Protocol

import numpy as np

from topickin.data.scattered import added
from topickin.lda.gibbs.chain import Chain
from topickin.lda.gibbs.counting import Summary, add_rows, bins_up_to, summarise_rows, summarise_table, tally
from topickin.lda.gibbs.grid import Grid, Shard
from topickin.lda.gibbs.schedule import run_blocks
from topickin.lda.gibbs.starts import CoarseTopics, first_topics
from topickin.lda.posterior import Priors
from topickin.lda.topics_over_time import TIME_BINS
from topickin.parallel import run_all


class Peers(Protocol):
    """On a cluster, the workers that hold the other shards."""

    def pass_columns(self, chains: Sequence[Chain], shift: int) -> None:
        """After a diagonal, hand on the counts that another worker needs next, and take those we need."""

    def sum_changes(self, changes: np.ndarray) -> np.ndarray:
        """After a sweep, add up every worker's changes to the topic totals."""


class Sampler:
    """Runs chains over some or all shards. Its counts cover its own rows and its own groups of columns."""

    def __init__(
        self, grid: Grid, shards: dict[int, Shard], seed: int, threads: int, peers: Peers | None = None
    ) -> None:
        self.grid, self.shards = grid, shards
        self.chains: list[Chain] = []
        self._seed, self._threads, self._peers = seed, threads, peers

    def start(
        self, chains: int, states: Iterable[np.ndarray] = (), coarse: Sequence[CoarseTopics] = ()
    ) -> None:
        """Begin the chains from `states`, by chain and then by shard.

        A chain without any splits its own `coarse` topics, if there are so many, or else begins at random.
        """
        given = dict(zip(product(range(chains), self.shards), states, strict=False))

        def begin(number: int) -> Chain:
            its_coarse = coarse[number] if number < len(coarse) else None
            topics = {
                group: given[number, group]
                if (number, group) in given
                else first_topics(self.grid, shard, self._seed, number, group, its_coarse)
                for group, shard in self.shards.items()
            }
            return Chain(self.grid, self.shards, topics)

        self.chains = run_all(begin, range(chains), self._threads)

    def state(self, chain: int, group: int) -> np.ndarray:
        """The topics of a shard's tokens."""
        return self.chains[chain].assignments[group]

    def origins(self, group: int) -> np.ndarray:
        """The position in the corpus of each of a shard's tokens."""
        return self.shards[group].origins

    def assignments(self, chain: int) -> np.ndarray:
        """A chain's topic for every token, in the corpus's order."""
        topics = np.empty(sum(len(shard.origins) for shard in self.shards.values()), np.uint16)
        for group in self.shards:
            topics[self.origins(group)] = self.state(chain, group)
        return topics

    def set_priors(self, priors: Sequence[Priors], temper: float = 1.0) -> None:
        """Set each chain's priors. `temper` is the power on the time density."""
        for chain, its_priors in zip(self.chains, priors, strict=True):
            chain.set_priors(its_priors, temper)

    def sweep(self, number: int) -> None:
        """Resample every token once. Draws depend on the seed, chain, sweep, block and position."""
        size, chains, groups = self.grid.plan.grid, len(self.chains), list(self.shards)
        keys = [self._random_keys(chain, number) for chain in range(chains)]

        def sample(chain: int, group: int, shift: int) -> None:
            self.chains[chain].sample(group, shift, keys[chain][group][shift])

        if self._peers is None:
            run_blocks(sample, chains, groups, range(size), self._threads)
        else:
            for shift in range(size):
                run_blocks(sample, chains, groups, range(shift, shift + 1), self._threads)
                self._peers.pass_columns(self.chains, shift)
        changes = np.array([chain.end_sweep() for chain in self.chains])
        if self._peers is not None:
            changes = self._peers.sum_changes(changes)
        for chain, change in zip(self.chains, changes, strict=True):
            chain.totals += change

    def summarise(self, largest_count: float) -> list[Summary]:
        """Each chain's histograms of counts. No count may exceed `largest_count`."""
        groups, bins = list(self.shards), bins_up_to(largest_count)
        parts = max(1, min(len(groups), self._threads // len(self.chains)))
        tasks = [(chain, groups[part::parts]) for chain in self.chains for part in range(parts)]
        with self._unseeded():
            summaries = run_all(lambda task: self._summarise(*task, bins), tasks, self._threads)
        return [added(summaries[first : first + parts]) for first in range(0, len(tasks), parts)]

    def add_counts(self, sums: np.ndarray, of_documents: bool, first_id: int) -> None:
        """Add each chain's counts of the documents, or of the words, from `first_id` on, to `sums[chain]`."""
        grid, topics = self.grid, self.grid.plan.topics

        def add_group(task: tuple[int, int]) -> None:
            chain, group = self.chains[task[0]], task[1]
            if of_documents != grid.plan.rows_are_documents:
                ids, counts = grid.column_ids[grid.table_rows(group)], chain.table[grid.table_rows(group)]
                wanted = ids >= first_id
                counts = counts[wanted] if first_id else counts
            else:
                shard = self.shards[group]
                ids, wanted = shard.row_ids, shard.row_ids >= first_id
                table_rows = (wanted.cumsum(dtype=np.uint32) * wanted).repeat(np.diff(shard.row_starts))
                counts = np.zeros((wanted.sum() + 1, topics), np.int32)  # row 0 takes the unwanted
                tally(table_rows, chain.assignments[group], shard.weights, counts)
                counts = counts[1:]
            add_rows(counts, ids[wanted] - np.uint32(first_id), sums[task[0]])

        with self._unseeded():
            run_all(add_group, list(product(range(len(self.chains)), self.shards)), self._threads)

    def _unseeded(self) -> ExitStack:
        stack = ExitStack()
        for chain in self.chains:
            stack.enter_context(chain.unseeded())
        return stack

    def _random_keys(self, chain: int, sweep: int) -> list[list[list[int]]]:
        """A key for each shard, diagonal and modality."""
        size, seeds = self.grid.plan.grid, np.random.SeedSequence([self._seed, chain, sweep, 1])
        keys = seeds.generate_state(size * size * self.grid.modalities, np.uint64)
        return keys.view(np.int64).reshape(size, size, -1).tolist()

    def _summarise(self, chain: Chain, groups: list[int], bins: int) -> Summary:
        grid, width, rows_are_documents = self.grid, self.grid.plan.width, self.grid.plan.rows_are_documents
        documents, words = (
            np.zeros((modalities, bins, width, 2), np.int32) for modalities in (1, grid.modalities)
        )
        rows, columns = (documents, words) if rows_are_documents else (words, documents)
        times = np.zeros((0 if self.shards[groups[0]].time_bins is None else TIME_BINS, width), np.int32)
        for group in groups:
            shard, z, table_rows = self.shards[group], chain.assignments[group], grid.table_rows(group)
            row_modalities = grid.modalities_of(shard.row_ids, rows_are_documents)
            summarise_rows(
                shard.row_starts, row_modalities, z, shard.weights, np.zeros(width, np.int32), rows
            )
            summarise_table(
                chain.table[table_rows],
                grid.modalities_of(grid.column_ids[table_rows], not rows_are_documents),
                columns,
            )
            if shard.time_bins is not None:
                tally(shard.time_bins, z, shard.weights, times)
        topics = grid.plan.topics
        return Summary(documents[:, :, :topics], words[:, :, :topics], times[:, :topics])
