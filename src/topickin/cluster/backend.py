"""The sampler's backend on Dask: each worker keeps some adjacent shards, and the client directs."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise, product
from typing import Any

import numpy as np

from topickin.cluster.actor import ShardActor, gather_assignments, topics_between
from topickin.cluster.workers import Workers
from topickin.data.corpus import Corpus
from topickin.data.scattered import Scattered, added
from topickin.lda.gibbs.counting import Summary
from topickin.lda.gibbs.grid import build_grid, make_shard
from topickin.lda.gibbs.plan import Plan
from topickin.lda.gibbs.starts import CoarseTopics
from topickin.lda.posterior import Priors


class DaskBackend:
    """A `Backend` whose `Sampler`s live in actors. The rank of an actor is the number of its worker."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._handles: list[Any] = []
        self._actors: list[Any] = []

    def create_backend(
        self, corpus: Corpus, weights: np.ndarray | None, plan: Plan, seed: int, _: int
    ) -> "DaskBackend":
        """Have the workers partition a scattered corpus into shards, and start an actor on each."""
        assert isinstance(corpus.words, Scattered)
        workers, ranks = self._workers, min(len(self._workers), plan.grid)
        self.grid, rows, select_tokens = build_grid(corpus, plan, weights)
        self._piece_starts = corpus.words.indptr
        self._rank_of = [group * ranks // plan.grid for group in range(plan.grid)]
        grid, shards = workers.put(0, self.grid), [dict[int, Any]() for _ in range(ranks)]
        for group, rank in enumerate(self._rank_of):
            tokens: Any = select_tokens(group)
            ids = workers.put(rank, rows[group])
            shards[rank][group] = workers.submit(rank, make_shard, grid, ids, *tokens.handles)
        self._handles = [
            workers.submit(
                rank, ShardActor, grid, shards[rank], rank, seed, workers.threads[rank], actor=True
            )
            for rank in range(ranks)
        ]
        self._actors = workers.fetch_all(self._handles)
        self._ask_all("connect", self._actors)
        return self

    def close(self) -> None:
        for actor in self._actors:
            with suppress(Exception):  # it may be the one that died
                actor.close()
        self._handles, self._actors = [], []

    def start(
        self, chains: int, states: Iterable[np.ndarray] = (), coarse: Sequence[CoarseTopics] = ()
    ) -> None:
        for (_, group), state in zip(
            product(range(chains), range(self.grid.plan.grid)), states, strict=False
        ):
            self._ask_owner(group, "add_state", state)
        parts = self._ask_all("start", chains, coarse)
        self._ask_all(
            "set_counts", [tuple(map(added, zip(*chain, strict=True))) for chain in zip(*parts, strict=True)]
        )

    def state(self, chain: int, group: int) -> np.ndarray:
        return self._ask_owner(group, "call", "state", chain, group)

    def origins(self, group: int) -> np.ndarray:
        return self._ask_owner(group, "call", "origins", group)

    def assignments(self, chain: int) -> Any:
        """One topic for each token, scattered like the corpus."""
        submit, pieces = self._workers.submit, []
        for piece, span in enumerate(pairwise(self._piece_starts)):
            found = [
                submit(rank, topics_between, its, chain, *span) for rank, its in enumerate(self._handles)
            ]
            pieces.append(submit(piece, gather_assignments, *found))
        return Scattered(self._workers, pieces)

    def set_priors(self, priors: Sequence[Priors], temper: float = 1.0) -> None:
        self._ask_all("call", "set_priors", priors, temper)

    def sweep(self, number: int) -> None:
        self._ask_all("call", "sweep", number)

    def summarise(self, longest: float) -> list[Summary]:
        return list(map(added, zip(*self._ask_all("call", "summarise", longest), strict=True)))

    def add_counts(self, sums: np.ndarray, of_documents: bool, first_id: int) -> None:
        for actor in self._actors:  # one at a time, since each answer is as large as the sums
            sums += self._ask([actor], "counts", sums.shape, of_documents, first_id)[0]

    def _ask_owner(self, group: int, *call: Any) -> Any:
        return self._ask([self._actors[self._rank_of[group]]], *call)[0]

    def _ask_all(self, *call: Any) -> list[Any]:
        return self._ask(self._actors, *call)

    def _ask(self, actors: list[Any], *call: Any) -> list[Any]:
        return self._workers.fetch_all([self._workers.call(actor, *call) for actor in actors])
