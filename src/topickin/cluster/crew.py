"""The crew of a cluster: each worker keeps a run of shards, and the client directs the sweeps."""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from itertools import zip_longest
from operator import add
from typing import Any

import numpy as np

from topickin.cluster.member import Member
from topickin.corpus.corpus import Corpus
from topickin.sampler.counting import Summary
from topickin.sampler.grid import lay_out
from topickin.sampler.plan import Plan
from topickin.sampler.priors import Priors

_PATIENCE = 0.5  # seconds between looks at the workers


class WorkerLostError(Exception):
    """A worker died, and its part of the chains with it."""


class ClusterCrew:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._members: list[Any] = []
        self._workers: list[str] = []

    def hire(
        self, corpus: Corpus, weights: np.ndarray | None, plan: Plan, seed: int, _: int
    ) -> "ClusterCrew":
        self.grid, cut_rows = lay_out(corpus, plan, weights)
        threads = self._client.nthreads()
        self._workers = sorted(threads)[: plan.grid]
        self._seats = [group * len(self._workers) // plan.grid for group in range(plan.grid)]
        self._members = self._gather(
            [
                self._client.submit(
                    Member, self.grid, seat, seed, threads[worker], actor=True, workers=[worker], pure=False
                )
                for seat, worker in enumerate(self._workers)
            ]
        )
        by_seat = [
            [group for group, its in enumerate(self._seats) if its == seat]
            for seat in range(len(self._members))
        ]
        for turn in zip_longest(*by_seat):  # one shard for each worker is in flight at a time
            groups = [group for group in turn if group is not None]
            self._gather([self._owner(group).take_rows(group, tuple(cut_rows(group))) for group in groups])
        self._gather([member.meet(self._members) for member in self._members])
        return self

    def dismiss(self) -> None:
        for member in self._members:
            with suppress(Exception):  # it may be the one that died
                member.dismiss().result(_PATIENCE)
        self._members = []

    def start(self, states: Sequence[np.ndarray | None]) -> None:
        parts = self._gather([member.start(states) for member in self._members])
        counts = [
            tuple(reduce(add, arrays) for arrays in zip(*chain, strict=True))
            for chain in zip(*parts, strict=True)
        ]
        self._gather([member.adopt(counts) for member in self._members])

    def state(self, chain: int, group: int) -> tuple[np.ndarray, np.ndarray]:
        return self._gather([self._owner(group).call("state", chain, group)])[0]

    def set_priors(self, priors: Sequence[Priors], temper: float = 1.0) -> None:
        self._ask_all("set_priors", priors, temper)

    def sweep(self, number: int) -> None:
        self._ask_all("sweep", number)

    def summarise(self, longest: float) -> list[Summary]:
        return [reduce(add, parts) for parts in zip(*self._ask_all("summarise", longest), strict=True)]

    def add_counts(self, sums: np.ndarray, of_documents: bool, first_id: int) -> None:
        for counts in self._gather(
            [member.counts(sums.shape, of_documents, first_id) for member in self._members]
        ):
            sums += counts

    def _owner(self, group: int) -> Any:
        return self._members[self._seats[group]]

    def _ask_all(self, method: str, *arguments: Any) -> list[Any]:
        try:
            futures = [member.call(method, *arguments) for member in self._members]
        except RuntimeError as error:  # how Dask says that an actor is gone
            raise WorkerLostError from error
        return self._gather(futures)

    def _gather(self, futures: list[Any]) -> list[Any]:
        """Wait for all in turn: those who wait for a failed member would never answer."""
        results: dict[int, Any] = {}
        while len(results) < len(futures):
            for place in sorted(set(range(len(futures))) - results.keys()):
                try:
                    results[place] = futures[place].result(_PATIENCE)
                except TimeoutError:
                    self._check_workers()
                except OSError as error:
                    raise WorkerLostError from error
        return [results[place] for place in range(len(futures))]

    def _check_workers(self) -> None:
        if not self._client.nthreads().keys() >= set(self._workers):
            raise WorkerLostError
