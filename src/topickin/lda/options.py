"""The options of training, and the checks of their types and limits."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np

from topickin import limits
from topickin.data.corpus import Weighting
from topickin.errors import UsageError
from topickin.lda.seeds import SeedWords, read_seeds
from topickin.stored import stored

_RANGES: dict[str, tuple[float, float]] = {
    "topics": (1, limits.MAX_TOPICS),
    "alpha": (limits.MIN_PRIOR, limits.MAX_PRIOR),
    "beta": (limits.MIN_PRIOR, limits.MAX_PRIOR),
    "sweeps": (0, limits.MAX_SWEEPS),
    "chains": (1, limits.MAX_CHAINS),
    "seed": (0, 2**63 - 1),
    "grid": (1, limits.MAX_GRID),
    "threads": (1, limits.MAX_THREADS),
    "n": (1, limits.MAX_TOKENS),
    "top": (1, limits.MAX_TOKENS),
    "min_users": (1, limits.MAX_TOKENS),
}


@stored("train_options")
@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    """The options that decide the result of training. None leaves the choice to the data."""

    topics: int | None = None
    """The number of topics, K."""
    alpha: float | None = None
    """The Dirichlet prior on each topic's share of a document."""
    beta: float | None = None
    """The Dirichlet prior on each word's share of a topic."""
    sweeps: int | None = None
    """Passes of the Gibbs sampler over all tokens."""
    chains: int | None = None
    """Independent Markov chains, whose scores are averaged."""
    seed: int = 0
    grid: int | None = None
    """Documents and words are each split into this many groups, whose blocks are sampled in parallel."""
    weighting: Weighting | None = None
    """How the rows of a (document, word) pair add up to its weight."""
    blend: bool = True
    """Whether scores use other signals beside the topics."""
    seeds: SeedWords = ()
    """The name of each of the first topics, with the words or items that it gathers round.

    It may be given as a table of `name, word` rows, or as a mapping from names to words.
    """

    def __post_init__(self) -> None:
        if isinstance(self.topics, str) and self.topics == "auto":
            object.__setattr__(self, "topics", None)
        for name, value in list(vars(self).items()):
            if name in _RANGES and (value is not None or name == "seed"):
                object.__setattr__(self, name, checked(name, value))
        if not isinstance(self.weighting, str | None) or self.weighting not in (None, *get_args(Weighting)):
            raise UsageError(
                f"`weighting` is one of {', '.join(get_args(Weighting))}, not {self.weighting!r}."
            )
        if not isinstance(self.blend, bool | np.bool_):
            raise UsageError(f"`blend` must be True or False, not {self.blend!r}.")
        object.__setattr__(self, "blend", bool(self.blend))
        object.__setattr__(self, "seeds", read_seeds(self.seeds))
        if self.topics is not None and self.topics < len(self.seeds):
            raise UsageError(f"`seeds` names {len(self.seeds):,} topics, so `topics` must be at least that.")


def checked(name: str, value: Any) -> Any:
    """The value of the numeric option `name` as a plain int or float, if it is within its limits."""
    least, most = _RANGES[name]
    is_integer = isinstance(least, int)
    number_type: Any = Integral if is_integer else Real
    if isinstance(value, bool) or not isinstance(value, number_type) or not least <= value <= most:
        wanted = f"a whole number from {least:,} to {most:,}" if is_integer else f"from {least:g} to {most:g}"
        raise UsageError(f"`{name}` must be {wanted}, not {value!r}.")
    return int(value) if is_integer else float(value)
