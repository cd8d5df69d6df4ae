"""How a corpus is divided for sampling. The plan and the seed decide the result; threads never do.

One side of the corpus, documents or words, is the *columns*: its topic counts are held in a table.
The other, larger side is the *rows*: its counts are rebuilt from its tokens when they are needed.
"""

from dataclasses import dataclass

import numpy as np

from topickin.data.arrays import stable_order
from topickin.data.corpus import Corpus
from topickin.lda.gibbs.dense import MAX_BATCH
from topickin.lda.gibbs.sparse import BUNDLE
from topickin.lda.seeds import Seed
from topickin.simd import LANES, WIDE_LANES, padded

_MOST_DENSE_TOPICS = 256
_GRID_FROM_TOKENS = ((20_000, 2), (500_000, 4), (5_000_000, 8), (12_000_000, 16), (200_000_000, 32))
_BATCH_FROM_TOKENS = ((2_000, LANES), (20_000, MAX_BATCH))


@dataclass(frozen=True)
class Plan:
    topics: int
    grid: int
    """Rows and columns are each split into this many groups. With `batch`, 1 gives exact Gibbs sampling."""
    batch: int
    """How many tokens leave the counts and are drawn together."""
    sparse: bool
    """Whether the sparse kernel runs, in place of the dense one."""
    rows_are_documents: bool
    seeds: tuple[Seed, ...] = ()
    """Seeded words are pseudo-counts in the table, so with seeds the words are always the columns."""

    @property
    def width(self) -> int:
        """Topics, padded to whole vectors."""
        return padded(self.topics, BUNDLE if self.sparse else WIDE_LANES)

    @property
    def long_row(self) -> int:
        """Rows of this many tokens keep their counts between blocks, at a few bytes a token."""
        return 16 if self.sparse else max(32, self.width // 4)


def choose_plan(corpus: Corpus, topics: int, grid: int | None = None, seeds: tuple[Seed, ...] = ()) -> Plan:
    """The plan for a corpus of this size. `grid` overrides the number of groups."""
    tokens = int(corpus.indptr[-1])
    return Plan(
        topics,
        grid or _by_size(_GRID_FROM_TOKENS, tokens),
        _by_size(_BATCH_FROM_TOKENS, tokens),
        sparse=topics > _MOST_DENSE_TOPICS,
        rows_are_documents=bool(seeds) or len(corpus.documents) >= corpus.modality_starts[-1],
        seeds=seeds,
    )


def _by_size(steps: tuple[tuple[int, int], ...], tokens: int) -> int:
    return max((value for least, value in steps if tokens >= least), default=1)


def partition(sizes: np.ndarray, groups: int) -> list[np.ndarray]:
    """Split ids into groups of similar total size. Each group lists its ids from the largest down."""
    ranked = stable_order(~sizes.astype(np.uint32))
    # In snake order, so that the first group does not get the largest id of every round.
    ranks = np.resize(np.r_[:groups, groups - 1 : -1 : -1].astype(np.uint8), len(ranked))
    return [ranked[ranks == group] for group in range(groups)]
