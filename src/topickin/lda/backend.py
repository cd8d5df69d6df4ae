"""The interface between the training loop and what samples: local threads, or a cluster's workers."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product, starmap
from typing import Protocol

import numpy as np

from topickin.data.corpus import Corpus
from topickin.lda.gibbs.counting import Summary
from topickin.lda.gibbs.grid import Grid, build_grid, make_shard
from topickin.lda.gibbs.plan import Plan
from topickin.lda.gibbs.sampler import Sampler
from topickin.lda.gibbs.starts import CoarseTopics
from topickin.lda.posterior import Priors
from topickin.parallel import run_all

_TOKENS_AT_ONCE = 1_000_000


class Backend(Protocol):
    """A sampler over the whole corpus. `Sampler` documents the methods."""

    grid: Grid

    def start(
        self, chains: int, states: Iterable[np.ndarray] = (), coarse: Sequence[CoarseTopics] = ()
    ) -> None: ...
    def state(self, chain: int, group: int) -> np.ndarray: ...
    def origins(self, group: int) -> np.ndarray: ...
    def assignments(self, chain: int) -> np.ndarray: ...
    def set_priors(self, priors: Sequence[Priors], temper: float = 1.0) -> None: ...
    def sweep(self, number: int) -> None: ...
    def summarise(self, largest_count: float) -> list[Summary]: ...
    def add_counts(self, sums: np.ndarray, of_documents: bool, first_id: int) -> None: ...


def thread_backend(
    corpus: Corpus, weights: np.ndarray | None, plan: Plan, seed: int, threads: int
) -> Backend:
    """A sampler that holds every shard in this process. `weights` has one value per token, or is None."""
    grid, rows, select_tokens = build_grid(corpus, plan, weights)
    # Building a shard takes several times its final memory.
    at_once = min(threads, max(1, plan.grid // 8, _TOKENS_AT_ONCE * plan.grid // len(corpus.words)))
    shards = run_all(
        lambda group: make_shard(grid, rows[group], select_tokens(group)), range(plan.grid), at_once
    )
    return Sampler(grid, dict(enumerate(shards)), seed, threads)


def states_of(backend: Backend, chains: int) -> Iterator[np.ndarray]:
    """The current assignments of every chain and shard, in the order that `Backend.start` takes them."""
    return starmap(backend.state, product(range(chains), range(backend.grid.plan.grid)))


def as_states(backend: Backend, assignments: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    """Split each chain's assignments, given in corpus order, into the shards that `Backend.start` takes."""
    return (
        topics[backend.origins(group)] for topics in assignments for group in range(backend.grid.plan.grid)
    )
