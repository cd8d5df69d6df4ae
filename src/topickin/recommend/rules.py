"""The rules that a caller can put on any list of items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real

from topickin.errors import UsageError

Caps = Mapping[str, int] | str | Sequence[str | tuple[str, int]]
"""The most items for one value of each column: `{"genre": 2}`, `"genre=2"`, or several of the latter."""


@dataclass(frozen=True, kw_only=True)
class Rules:
    """Which items a list may hold, and how varied it must be. `queries.selection` applies them."""

    where: str | None = None
    """An SQL condition that an item must meet."""
    exclude: Sequence[str] | None = None
    """Ids that no list holds."""
    candidates: Sequence[str] | None = None
    """The only ids that a list may hold. Every one is scored."""
    include_owned: bool = False
    """Whether a user's own items may come again."""
    max_per: Caps | None = None
    """Kept as a tuple of (column, count)."""
    diversity: float = 0.0
    """From 0 to 1: how far to trade score for variety of topics."""

    def __post_init__(self) -> None:
        if not isinstance(self.where, str | None):
            raise UsageError(f'`where` needs a condition, such as "stars > 3", not {self.where!r}.')
        diversity = self.diversity
        if isinstance(diversity, bool) or not isinstance(diversity, Real) or not 0 <= diversity <= 1:
            raise UsageError(f"`diversity` must be from 0 to 1, not {diversity!r}.")
        for name in ("exclude", "candidates"):
            if (ids := getattr(self, name)) is not None:
                object.__setattr__(self, name, (ids,) if isinstance(ids, str) else tuple(ids))
        if self.max_per is not None:
            object.__setattr__(self, "max_per", parse_caps(self.max_per))


NO_RULES = Rules()


def parse_caps(given: Caps) -> tuple[tuple[str, int], ...]:
    """`max_per` as pairs of a column and a count."""
    if isinstance(given, Mapping):
        return tuple(map(_cap, given.items()))
    return tuple(map(_cap, given if isinstance(given, list | tuple) else [given]))


def _cap(given: object) -> tuple[str, int]:
    match given.rsplit("=", 1) if isinstance(given, str) else given:
        case [str(column), str() | Integral() as count] if str(count).strip().isdecimal():
            if len(str(count)) < 10 and int(count) > 0:
                return column.strip(), int(count)
    raise UsageError(f"`max_per` needs a column and a count of 1 or more, such as genre=2, not {given!r}.")
