"""Where a chain starts: at random, round its seed words, or from the coarser topics of a pilot."""

from typing import NamedTuple

import numpy as np

from topickin.data.sparse_rows import SparseRows
from topickin.lda.gibbs.grid import Grid, Shard

_INITIAL_BIAS = 0.4
_SEED_REACH = 10  # tokens on either side
_CHOICES = 32
_GOLDEN_RATIO = np.uint32(0x9E3779B1)


class CoarseTopics(NamedTuple):
    """A model of fewer topics. A chain that starts by splitting them finds more coherent ones, and sooner."""

    topics: int
    choices: np.ndarray
    """Words x choices: each word's topics, in proportion to its counts."""

    @classmethod
    def of(cls, counts: SparseRows, seed: int) -> "CoarseTopics":
        """From words x topics counts. A word that has none gets any topics."""
        generator, used = np.random.default_rng([seed, 8]), counts.sizes > 0
        choices = generator.integers(counts.width, size=(len(counts), _CHOICES), dtype=np.uint16)
        reached = np.r_[0, counts.values.cumsum(dtype=np.float64)]
        before, after = (reached[ends[used], None] for ends in (counts.indptr[:-1], counts.indptr[1:]))
        quantiles = (np.arange(_CHOICES) + 0.5) / _CHOICES
        choices[used] = counts.columns[reached.searchsorted(before + (after - before) * quantiles) - 1]
        return cls(counts.width, choices)


def first_topics(
    grid: Grid, shard: Shard, seed: int, chain: int, group: int, coarse: CoarseTopics | None
) -> np.ndarray:
    """A uint16 topic for each token of the shard `group`."""
    of_chain, of_shard = (np.random.default_rng([seed, chain, at, 2]) for at in (0, 1 + group))
    sides = shard.row_ids.repeat(np.diff(shard.row_starts)), grid.column_ids[shard.columns]
    documents, words = sides if grid.plan.rows_are_documents else sides[::-1]
    topics = grid.plan.topics
    if coarse is not None:
        parents = coarse.choices[words, of_shard.integers(_CHOICES, size=len(words), dtype=np.uint8)]
        # A document's tokens of one coarse topic stay together, in a part that a hash chooses.
        mixed = (documents.astype(np.uint32) + of_chain.integers(2**32, dtype=np.uint32)) * _GOLDEN_RATIO
        mixed = ((mixed ^ mixed >> 15) * (2 * parents + 1) * _GOLDEN_RATIO >> 16).astype(np.uint16)
        return parents + coarse.topics * (mixed % ((topics - 1 - parents) // coarse.topics + 1))
    # Each word is biased to one topic: from even counts, topics take longer to separate.
    favourites = of_chain.integers(topics, size=grid.modality_starts[-1], dtype=np.uint16)[words]
    anywhere = of_shard.integers(topics, size=len(words), dtype=np.uint16)
    drawn = np.where(of_shard.random(len(words), np.float32) < _INITIAL_BIAS, favourites, anywhere)
    return _with_seeds(grid, shard, drawn) if grid.plan.seeds else drawn


def _with_seeds(grid: Grid, shard: Shard, topics: np.ndarray) -> np.ndarray:
    """Start each seed word in its topic, and with it the tokens around it in its document."""
    topic_of_column = np.full(len(grid.column_ids), -1, np.int32)
    for word, topic, _ in grid.plan.seeds:
        topic_of_column[grid.column_of_id[word]] = topic
    seeded = np.flatnonzero(topic_of_column[shard.columns] >= 0)
    rows = np.searchsorted(shard.row_starts, seeded, "right") - 1
    first, last = shard.row_starts[rows].astype(np.int64), shard.row_starts[rows + 1].astype(np.int64) - 1
    for offset in sorted(range(-_SEED_REACH, _SEED_REACH + 1), key=abs, reverse=True):
        topics[np.clip(seeded + offset, first, last)] = topic_of_column[shard.columns[seeded]]
    return topics
