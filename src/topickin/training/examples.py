"""The lists that a reranker learns from: candidates as a query would get them, and which were taken."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.parallel import run_all
from topickin.recommend.candidates import POOL, Retriever, among
from topickin.recommend.fitted import Task
from topickin.recommend.histories import Histories
from topickin.recommend.reranker import Examples, examples_of
from topickin.training.cuts import Queries

_TOP = 10
_QUERIES_AT_ONCE, _BATCHES_AT_ONCE = 200, 4
_MOST_QUERIES_PER_LIST = 8


def collect_examples(
    retriever: Retriever,
    all_queries: Sequence[Queries],
    task: Task,
    offers: Sequence[np.ndarray | None],
    lists: int,
    seed: int,
    threads: int,
) -> list[Examples]:
    """Ask queries in random order, until about `lists` of them have had a wanted item among their candidates.

    Each is asked once for each of `offers`, which are masks of the allowed items.
    """
    generator = np.random.default_rng([seed, 5])

    def batches_of(queries: Queries) -> list[tuple[Queries, np.ndarray]]:
        order = generator.permutation(len(queries.firsts))
        return [
            (queries, order[first : first + _QUERIES_AT_ONCE])
            for first in range(0, len(order), _QUERIES_AT_ONCE)
        ]

    def ask(job: tuple[Queries, np.ndarray, np.ndarray | None]) -> Examples:
        queries, some, allowed = job
        known, later = queries.take(some)
        wanted, excluded = later.matrix(), SparseRows.empty(len(some), known.item_count)
        if task != "repeats":
            excluded = known.matrix()
            wanted = wanted.keep(~np.isin(wanted.keys(), excluded.keys()))
        if task == "also":
            known = _one_item(known, np.random.default_rng([seed, 6, some[0]]))
        candidates = retriever.candidates(Histories(known), POOL, excluded, allowed)
        hits = among(candidates.items, wanted) & (candidates.retrieval_score > 0)
        # A hit gains its share of the query's ideal list.
        return examples_of(candidates, hits / np.clip(wanted.sizes, 1, _TOP)[:, None].astype(np.float32))

    in_turns = [batch for turn in zip_longest(*map(batches_of, all_queries)) for batch in turn if batch]
    jobs = [(queries, some, allowed) for queries, some in in_turns for allowed in offers]
    examples: list[Examples] = []
    for first in range(
        0, min(len(jobs), _MOST_QUERIES_PER_LIST * lists // _QUERIES_AT_ONCE), _BATCHES_AT_ONCE
    ):
        examples += [
            each for each in run_all(ask, jobs[first : first + _BATCHES_AT_ONCE], threads) if len(each.gains)
        ]
        if sum(len(each.gains) for each in examples) >= lists:
            break
    return examples


def _one_item(known: Interactions, generator: np.random.Generator) -> Interactions:
    """One row of each history: the last, or where the order means nothing, any."""
    back = 0 if known.times is not None else generator.integers(known.sizes)
    return Interactions.singles(known.items[known.indptr[1:] - 1 - back], known.item_count)
