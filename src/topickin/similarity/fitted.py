"""What training stores for comparing items and texts."""

from dataclasses import dataclass

import numpy as np

from topickin.data.sparse_rows import SparseRows
from topickin.stored import stored


@stored("similarity")
@dataclass(frozen=True, eq=False)
class FittedSimilarity:
    text_weight: float = 0.0
    """The share of TF-IDF cosine in `alike`. At 0, topics alone decide."""
    fitted_items: int = 0
    """How many items there were when `text_weight` was fitted."""
    word_weights: np.ndarray | None = None
    """What stands in for each word's IDF where there are `item_shares`."""
    item_shares: tuple[SparseRows, ...] | None = None
    """For each chain, items x topics: smoothed mixtures. Without them the chains' own counts are compared."""
    shrinkage: float = 3.0
    """Pseudo-counts, in rows of a log: the mixture of an item with few users is noisy. Format 1 used 3."""
