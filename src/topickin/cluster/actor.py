"""The actor on each worker: it samples some shards, and swaps counts with its peers after each diagonal."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from topickin.lda.gibbs.chain import Chain
from topickin.lda.gibbs.grid import Grid, Shard
from topickin.lda.gibbs.sampler import Sampler
from topickin.lda.gibbs.starts import CoarseTopics

Found = list[tuple[np.ndarray, np.ndarray]]
"""For each shard, some tokens' positions in a range of the corpus, and their topics."""


class ShardActor:
    """A Dask actor. Plain methods run one at a time on a thread; `async` ones run beside them."""

    def __init__(self, grid: Grid, shards: dict[int, Shard], rank: int, seed: int, threads: int) -> None:
        self._grid, self._rank = grid, rank
        self._sampler = Sampler(grid, shards, seed, threads, self)
        self._peers: Sequence[Any] = ()
        self._ranks = 0
        self._states: list[np.ndarray] = []
        self._inbox: dict[tuple[int, int], Any] = {}
        self._arrival, self._round, self._closed = threading.Condition(), 0, False

    def connect(self, peers: Sequence[Any]) -> None:
        """Take all the actors, this one included, in order of rank."""
        self._peers, self._ranks = peers, len(peers)

    def add_state(self, state: np.ndarray) -> None:
        self._states.append(state.copy())  # it may arrive read-only

    def start(self, chains: int, coarse: Sequence[CoarseTopics]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return each chain's table and totals, of this actor's tokens alone."""
        self._sampler.start(chains, self._states, coarse)
        return [(chain.table, chain.totals) for chain in self._sampler.chains]

    def set_counts(self, counts: Sequence[tuple[np.ndarray, np.ndarray]]) -> None:
        for chain, (table, totals) in zip(self._sampler.chains, counts, strict=True):
            chain.table[:], chain.totals[:] = table, totals

    def call(self, method: str, *arguments: Any) -> Any:
        return getattr(self._sampler, method)(*arguments)

    def counts(self, shape: tuple[int, ...], of_documents: bool, first_id: int) -> np.ndarray:
        counts = np.zeros(shape, np.float32)
        self._sampler.add_counts(counts, of_documents, first_id)
        return counts

    def topics_between(self, chain: int, first: int, end: int) -> Found:
        """This actor's tokens among the corpus's tokens `first:end`."""
        found = []
        for group, shard in self._sampler.shards.items():
            wanted = (first <= shard.origins) & (shard.origins < end)
            found.append((shard.origins[wanted] - first, self._sampler.state(chain, group)[wanted]))
        return found

    async def deliver(self, round_: int, sender: int, message: Any) -> None:
        with self._arrival:
            self._inbox[round_, sender] = message
            self._arrival.notify()

    async def close(self) -> None:
        """Stop waiting for messages, since a peer may have died."""
        with self._arrival:
            self._closed, self._peers = True, ()
            self._arrival.notify()

    def pass_columns(self, chains: Sequence[Chain], shift: int) -> None:
        """After a diagonal each group of the count table's rows moves to the shard below.

        So one group leaves this actor, that of its lowest shard, and one arrives from the actor above.
        """
        grid, ranks, groups = self._grid, self._ranks, list(self._sampler.shards)
        if ranks == 1:
            return
        leaving, arriving = ((group + shift) % grid.plan.grid for group in (groups[0], groups[-1] + 1))
        message = [
            (chain.table[grid.table_rows(leaving)].copy(), chain.column_changes[leaving].copy())
            for chain in chains
        ]
        [answer] = self._exchange(message, [(self._rank - 1) % ranks], [(self._rank + 1) % ranks])
        for chain, counts in zip(chains, answer, strict=True):
            chain.table[grid.table_rows(arriving)], chain.column_changes[arriving] = counts

    def sum_changes(self, changes: np.ndarray) -> np.ndarray:
        others = [rank for rank in range(self._ranks) if rank != self._rank]
        return sum(self._exchange(changes, others, others), changes)

    def _exchange(self, message: Any, receivers: list[int], senders: list[int]) -> list[Any]:
        """Send a message to some actors, and wait for one from each of the senders."""
        self._round = round_ = self._round + 1
        for rank, peer in enumerate(self._peers):
            if rank in receivers:
                peer.deliver(round_, self._rank, message)
        with self._arrival:
            self._arrival.wait_for(
                lambda: self._closed or all((round_, rank) in self._inbox for rank in senders)
            )
            if self._closed:
                raise InterruptedError("the backend was closed")
            return [self._inbox.pop((round_, rank)) for rank in senders]


def topics_between(actor: Any, chain: int, first: int, end: int) -> Found:
    """Run as a task, so that the result goes from worker to worker and not through the client."""
    return actor.topics_between(chain, first, end).result()


def gather_assignments(*found: Found) -> np.ndarray:
    """The topics of a range of tokens, from what each actor has of it."""
    parts = [part for its in found for part in its]
    assignments = np.empty(sum(len(topics) for _, topics in parts), np.uint16)
    for places, topics in parts:
        assignments[places] = topics
    return assignments
