"""What training stores for comparing items and texts."""

from dataclasses import dataclass

from topickin.stored import stored


@stored("similarity")
@dataclass(frozen=True, eq=False)
class FittedSimilarity:
    text_weight: float = 0.0
    """The share of TF-IDF cosine in `alike`. At 0, topics alone decide."""
