"""What a user can say about training, with each limit declared once."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, get_args

from topickin import limits
from topickin.data.corpus import Corpus, Weighting
from topickin.errors import UsageError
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
}


@stored("train_options")
@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    """The options that decide the result. None leaves the choice to the data."""

    topics: int | None = None
    alpha: float | None = None
    beta: float | None = None
    sweeps: int | None = None
    chains: int | None = None
    seed: int = 0
    grid: int | None = None
    weighting: Weighting | None = None
    blend: bool = True
    """Whether to fit direct evidence into the scores."""

    def __post_init__(self) -> None:
        if self.topics == "auto":
            object.__setattr__(self, "topics", None)
        for name, value in list(vars(self).items()):
            if name in _RANGES and (value is not None or name == "seed"):
                object.__setattr__(self, name, checked(name, value))
        if self.weighting not in (None, *get_args(Weighting)):
            raise UsageError(
                f"--weighting is one of {', '.join(get_args(Weighting))}, not {self.weighting!r}."
            )

    def weighting_of(self, corpus: Corpus) -> Weighting:
        return self.weighting or ("none" if corpus.values is None else "log")


def checked(name: str, value: Any) -> Any:
    """The option's value as a plain int or float, if it is within its limits."""
    least, most = _RANGES[name]
    whole = isinstance(least, int)
    sort: Any = Integral if whole else Real
    if isinstance(value, bool) or not isinstance(value, sort) or not least <= value <= most:
        wanted = f"a whole number from {least:,} to {most:,}" if whole else f"from {least:g} to {most:g}"
        raise UsageError(f"{'-' if len(name) == 1 else '--'}{name} must be {wanted}, not {value!r}.")
    return int(value) if whole else float(value)
