"""Who runs the blocks: the threads of this machine, or the workers of a cluster."""

from collections.abc import Sequence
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

    def start(self, states: Sequence[np.ndarray | None]) -> None: ...
    def state(self, chain: int, group: int) -> tuple[np.ndarray, np.ndarray]: ...
    def set_priors(self, priors: Sequence[Priors], temper: float = 1.0) -> None: ...
    def sweep(self, number: int) -> None: ...
    def summarise(self, longest: float) -> list[Summary]: ...
    def add_counts(self, sums: np.ndarray, of_documents: bool, first_id: int) -> None: ...


def local_crew(corpus: Corpus, weights: np.ndarray | None, plan: Plan, seed: int, threads: int) -> Crew:
    grid, cut_rows = lay_out(corpus, plan, weights)
    at_once = min(threads, max(1, plan.grid // 8))  # arranging a shard takes several times its size
    shards = run_all(lambda group: make_shard(grid, cut_rows(group)), range(plan.grid), at_once)
    return Sampler(grid, dict(enumerate(shards)), seed, threads)


def assignments_of(crew: Crew, chain: int, tokens: int) -> np.ndarray:
    """A chain's topic for every token, in the corpus's order."""
    assignments = np.empty(tokens, np.uint16)
    for group in range(crew.grid.plan.grid):
        origins, topics = crew.state(chain, group)
        assignments[origins] = topics
    return assignments
