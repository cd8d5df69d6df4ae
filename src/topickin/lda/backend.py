"""Who runs the blocks: the threads of this machine, or the workers of a cluster."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product, starmap
from typing import Protocol

import numpy as np

from topickin.data.corpus import Corpus
from topickin.lda.gibbs.counting import Summary
from topickin.lda.gibbs.grid import Grid, lay_out, make_shard
from topickin.lda.gibbs.plan import Plan
from topickin.lda.gibbs.sampler import Sampler
from topickin.lda.posterior import Priors
from topickin.parallel import run_all


class Backend(Protocol):
    """The methods of `Sampler`, for all shards."""

    grid: Grid

    def start(self, chains: int, states: Iterable[np.ndarray] = ()) -> None: ...
    def state(self, chain: int, group: int) -> np.ndarray: ...
    def origins(self, group: int) -> np.ndarray: ...
    def assignments(self, chain: int) -> np.ndarray: ...
    def set_priors(self, priors: Sequence[Priors], temper: float = 1.0) -> None: ...
    def sweep(self, number: int) -> None: ...
    def summarise(self, longest: float) -> list[Summary]: ...
    def add_counts(self, sums: np.ndarray, of_documents: bool, first_id: int) -> None: ...


def thread_backend(
    corpus: Corpus, weights: np.ndarray | None, plan: Plan, seed: int, threads: int
) -> Backend:
    grid, rows, cut = lay_out(corpus, plan, weights)
    at_once = min(threads, max(1, plan.grid // 8))  # arranging a shard takes several times its size
    shards = run_all(lambda group: make_shard(grid, rows[group], cut(group)), range(plan.grid), at_once)
    return Sampler(grid, dict(enumerate(shards)), seed, threads)


def states_of(backend: Backend, chains: int) -> Iterator[np.ndarray]:
    """What `start` needs in order to go on from here, a shard at a time."""
    return starmap(backend.state, product(range(chains), range(backend.grid.plan.grid)))


def as_states(backend: Backend, assignments: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    """The same, from each chain's topics in the corpus's order."""
    return (
        topics[backend.origins(group)] for topics in assignments for group in range(backend.grid.plan.grid)
    )
