"""Who runs the blocks: the threads of this machine, or the workers of a cluster."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product, starmap
from typing import Protocol

import numpy as np

from topickin.corpus.corpus import Corpus
from topickin.parallel import run_all
from topickin.sampler.counting import Summary
from topickin.sampler.grid import Grid, lay_out, make_shard
from topickin.sampler.plan import Plan
from topickin.sampler.priors import Priors
from topickin.sampler.sampler import Sampler


class Crew(Protocol):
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


def local_crew(corpus: Corpus, weights: np.ndarray | None, plan: Plan, seed: int, threads: int) -> Crew:
    grid, rows, cut = lay_out(corpus, plan, weights)
    at_once = min(threads, max(1, plan.grid // 8))  # arranging a shard takes several times its size
    shards = run_all(lambda group: make_shard(grid, rows[group], cut(group)), range(plan.grid), at_once)
    return Sampler(grid, dict(enumerate(shards)), seed, threads)


def states_of(crew: Crew, chains: int) -> Iterator[np.ndarray]:
    """What `start` needs in order to go on from here, a shard at a time."""
    return starmap(crew.state, product(range(chains), range(crew.grid.plan.grid)))


def as_states(crew: Crew, assignments: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    """The same, from each chain's topics in the corpus's order."""
    return (topics[crew.origins(group)] for topics in assignments for group in range(crew.grid.plan.grid))
