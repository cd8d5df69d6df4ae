"""What lives on a worker: some shards, and its side of the exchange that ends each diagonal."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from topickin.lda.gibbs.chain import Chain
from topickin.lda.gibbs.grid import Grid, Shard
from topickin.lda.gibbs.sampler import Sampler

Found = list[tuple[np.ndarray, np.ndarray]]
"""For each shard, some tokens' places in a stretch of the corpus, and their topics."""


class ShardActor:
    """A Dask actor. Plain methods run one at a time on a thread; `async` ones run beside them."""

    def __init__(self, grid: Grid, shards: dict[int, Shard], rank: int, seed: int, threads: int) -> None:
        self._grid, self._rank = grid, rank
        self._sampler = Sampler(grid, shards, seed, threads, self._exchange)
        self._members: Sequence[Any] = ()
        self._states: list[np.ndarray] = []
        self._mail: dict[tuple[int, int], tuple[np.ndarray, list[np.ndarray]]] = {}
        self._arrival, self._diagonals, self._dismissed = threading.Condition(), 0, False

    def meet(self, members: Sequence[Any]) -> None:
        self._members = members

    def take_state(self, state: np.ndarray) -> None:
        self._states.append(state.copy())  # it may arrive read-only

    def start(self, chains: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return each chain's table and totals, of this member's tokens alone."""
        self._sampler.start(chains, self._states)
        return [(chain.table, chain.totals) for chain in self._sampler.chains]

    def adopt(self, counts: Sequence[tuple[np.ndarray, np.ndarray]]) -> None:
        for chain, (table, totals) in zip(self._sampler.chains, counts, strict=True):
            chain.table[:], chain.totals[:] = table, totals

    def call(self, method: str, *arguments: Any) -> Any:
        return getattr(self._sampler, method)(*arguments)

    def counts(self, shape: tuple[int, ...], of_documents: bool, first_id: int) -> np.ndarray:
        counts = np.zeros(shape, np.float32)
        self._sampler.add_counts(counts, of_documents, first_id)
        return counts

    def topics_between(self, chain: int, first: int, end: int) -> Found:
        """This member's tokens within a stretch of the corpus."""
        found = []
        for group, shard in self._sampler.shards.items():
            wanted = (first <= shard.origins) & (shard.origins < end)
            found.append((shard.origins[wanted] - first, self._sampler.state(chain, group)[wanted]))
        return found

    async def deliver(self, diagonal: int, sender: int, change: np.ndarray, blocks: list[np.ndarray]) -> None:
        with self._arrival:
            self._mail[diagonal, sender] = change, blocks
            self._arrival.notify()

    async def dismiss(self) -> None:
        """Stop waiting for a member that will never write again."""
        with self._arrival:
            self._dismissed, self._members = True, ()
            self._arrival.notify()

    def _exchange(self, chains: Sequence[Chain], shift: int, change: np.ndarray) -> np.ndarray:
        """Columns move to the shard below, so only the block of the lowest shard leaves this member."""
        grid, members, groups = self._grid, self._members, list(self._sampler.shards)
        leaving, arriving = (
            grid.table_rows((group + shift) % grid.plan.grid) for group in (groups[0], groups[-1] + 1)
        )
        others = [rank for rank in range(len(members)) if rank != self._rank]
        self._diagonals = diagonal = self._diagonals + 1
        for rank in others:
            is_below = (rank + 1) % len(members) == self._rank
            blocks = [chain.table[leaving].copy() for chain in chains] if is_below else []
            members[rank].deliver(diagonal, self._rank, change, blocks)
        with self._arrival:
            self._arrival.wait_for(
                lambda: self._dismissed or all((diagonal, rank) in self._mail for rank in others)
            )
            if self._dismissed:
                raise InterruptedError("the crew was dismissed")
            mail = [self._mail.pop((diagonal, rank)) for rank in others]
        for its_change, blocks in mail:
            change = change + its_change
            for chain, block in zip(chains, blocks, strict=False):
                chain.table[arriving] = block
        return change


def topics_between(member: Any, chain: int, first: int, end: int) -> Found:
    """As a task, whose result goes from worker to worker. An actor would answer the client."""
    return member.topics_between(chain, first, end).result()


def placed(*found: Found) -> np.ndarray:
    """The stretch's assignments, from what each member has of it."""
    parts = [part for its in found for part in its]
    assignments = np.empty(sum(len(topics) for _, topics in parts), np.uint16)
    for places, topics in parts:
        assignments[places] = topics
    return assignments
