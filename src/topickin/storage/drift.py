"""How far updates have taken a model from its training. Each part of it decides from this when to refit."""

from dataclasses import dataclass

from topickin.stored import stored


@stored("drift")
@dataclass(frozen=True)
class Drift:
    """Counts of tokens. All are 0 for a model fresh from training."""

    changed: int = 0
    """Tokens that all updates together have added, removed or reweighted. It only grows."""
    since_sampling: int = 0
    """The part of `changed` that came after the last sweep over the whole corpus."""
    trained_on: int = 0
    """The size of the corpus when the chains were last started anew."""
