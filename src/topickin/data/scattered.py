"""Token arrays whose pieces lie on a cluster's workers, and functions that work on either kind of array.

A `Scattered` stands in wherever training or reading holds an array with a value for each token. Code that
touches such an array is marked `@by_pieces`: it runs once on a plain array, and once for each piece on the
piece's worker. No result may depend on where the pieces are cut, so sums over tokens are either of integers
or go document by document.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce, wraps
from itertools import pairwise
from operator import add
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from topickin.data.corpus import Corpus
from topickin.data.id_map import IdCount

Function = TypeVar("Function", bound=Callable[..., Any])


class Host(Protocol):
    """Keeps values and works on them. A handle that is passed as an argument stands for its value."""

    pieces: int
    """How many pieces an array should have. Those of one number lie on one worker."""

    def put(self, piece: int, value: Any) -> Any: ...
    def submit(self, piece: int, function: Callable[..., Any], *arguments: Any) -> Any: ...
    def fetch(self, handle: Any) -> Any: ...


@dataclass(frozen=True, eq=False)
class Scattered:
    host: Host
    handles: list[Any]

    @classmethod
    def of(cls, host: Host, pieces: Iterable[Any]) -> Any:
        return cls(host, [host.put(number, piece) for number, piece in enumerate(pieces)])

    @cached_property
    def indptr(self) -> list[int]:
        """Where each piece starts, and where the last one ends."""
        return np.cumsum([0, *pieces_of(_on_pieces(len, (self,)))]).tolist()

    @property
    def dtype(self) -> np.dtype:
        return self.host.fetch(self.host.submit(0, getattr, self.handles[0], "dtype"))

    def __len__(self) -> int:
        return self.indptr[-1]

    def __array__(self, *_: Any, **__: Any) -> np.ndarray:
        raise TypeError("A scattered array is worked on by pieces.")


@dataclass(frozen=True, eq=False)
class Part(Corpus):
    """The documents of one piece of a scattered corpus, without their ids."""

    offsets: tuple[int, int] = (0, 0)


def offsets_of(corpus: Corpus) -> tuple[int, int]:
    """The numbers that the first document and the first token have in the whole corpus."""
    return corpus.offsets if isinstance(corpus, Part) else (0, 0)


def by_pieces(combine: Callable[[Any], Any] | None = None) -> Callable[[Function], Function]:
    """Let a function take scattered arrays and corpora. Other arguments reach each piece whole.

    The results stay scattered, unless `combine` is given to make one value of them here.
    """

    def decorate(function: Function) -> Function:
        @wraps(function)
        def dispatch(*arguments: Any) -> Any:
            if not any(isinstance(_tokens_of(argument), Scattered) for argument in arguments):
                return function(*arguments)
            results = _on_pieces(dispatch, arguments)
            return results if combine is None else combine(pieces_of(results))

        return cast(Function, dispatch)

    return decorate


def added(pieces: Iterable[Any]) -> Any:
    return reduce(add, pieces)


def joined(pieces: Iterable[Any]) -> Any:
    """The pieces as one array, or None if they are None."""
    first, *others = pieces
    return np.concatenate([first, *others]) if others and first is not None else first


def pieces_of(array: Any) -> Iterator[Any]:
    """Fetch the pieces one at a time. A plain array is its own only piece."""
    return map(array.host.fetch, array.handles) if isinstance(array, Scattered) else iter([array])


def first_positions(array: Any) -> Any:
    """An argument that tells each piece where in the array it starts."""
    return Scattered.of(array.host, array.indptr[:-1]) if isinstance(array, Scattered) else 0


def within(positions: np.ndarray, first: int, size: int) -> np.ndarray:
    """Those of the positions that fall in a piece, counted from its start."""
    return positions[(first <= positions) & (positions < first + size)] - first


@by_pieces()
def take(array: Any, index: Any) -> Any:
    """`array[index]`: a look-up in a plain table, or a choice within each piece."""
    return None if array is None else array[index]


def with_arrays(corpus: Corpus, change: Callable[[np.ndarray], Any], **others: Any) -> Corpus:
    """The corpus with each of its token arrays changed."""
    arrays = {name: getattr(corpus, name) for name in ("words", "values", "times")}
    return replace(corpus, **{name: change(a) for name, a in arrays.items() if a is not None}, **others)


def scattered(corpus: Corpus, host: Host) -> Corpus:
    if isinstance(corpus.words, Scattered):
        return corpus
    cuts = corpus.indptr[even_cuts(corpus.indptr, host.pieces)[1:-1]]
    return with_arrays(corpus, lambda array: Scattered.of(host, np.split(array, cuts)))


def collected(corpus: Corpus) -> Corpus:
    """A corpus that is small enough to be held here."""
    return with_arrays(corpus, lambda array: joined(pieces_of(array)))


def even_cuts(starts: np.ndarray, pieces: int) -> list[int]:
    """Cut rows with this `indptr` into pieces of about equal size: each one's first row, and the end."""
    return _cuts_at(starts, np.linspace(0, starts[-1], pieces + 1).astype(np.int64).tolist())


def _cuts_at(starts: np.ndarray, positions: list[int]) -> list[int]:
    return [*np.searchsorted(starts, positions[:-1]).tolist(), len(starts) - 1]


def _tokens_of(argument: Any) -> Any:
    return argument.words if isinstance(argument, Corpus) else argument


def _on_pieces(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Scattered:
    model = next(tokens for tokens in map(_tokens_of, arguments) if isinstance(tokens, Scattered))
    host, count = model.host, len(model.handles)

    def handles(argument: Any) -> list[Any]:
        if isinstance(argument, Scattered):
            return argument.handles
        if isinstance(argument, Corpus):
            return _parts(argument)
        return [host.put(0, argument) if isinstance(argument, np.ndarray) else argument] * count

    calls = zip(*map(handles, arguments), strict=True)
    return Scattered(host, [host.submit(piece, function, *call) for piece, call in enumerate(calls)])


def _parts(corpus: Corpus) -> list[Any]:
    words, values, times = cast(list[Scattered], [corpus.words, corpus.values, corpus.times])
    modalities = tuple(
        replace(k, vocabulary=IdCount(len(k.vocabulary)), text=None) for k in corpus.modalities
    )
    host, parts = words.host, []
    for piece, (first, end) in enumerate(pairwise(_cuts_at(corpus.indptr, words.indptr))):
        starts = host.put(piece, corpus.indptr[first : end + 1] - corpus.indptr[first])
        arrays = (None if array is None else array.handles[piece] for array in (words, values, times))
        outline, offsets = (IdCount(end - first), modalities, starts), (first, words.indptr[piece])
        part = partial(Part, time_format=corpus.time_format, models_time=corpus.models_time, offsets=offsets)
        parts.append(host.submit(piece, part, *outline, *arrays))
    return parts
