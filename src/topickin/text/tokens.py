"""A batch of texts as word numbers: the form in which text is cut, and in which phrases are found."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

import numpy as np

BREAK = 0
"""The number of the empty word. It stands for punctuation and ends each text, and no phrase spans it."""


class TokenStream(NamedTuple):
    words: list[str]
    """The distinct words, of which some may be unused."""
    numbers: np.ndarray
    """For each token, its position in `words`."""
    rows: np.ndarray
    """For each token, the number of its text."""

    def keep(self, tokens: np.ndarray) -> "TokenStream":
        """The tokens at which the mask is true."""
        return TokenStream(self.words, self.numbers[tokens], self.rows[tokens])

    def counts(self) -> np.ndarray:
        """The number of tokens of each word."""
        return np.bincount(self.numbers, minlength=len(self.words))

    def clauses(self) -> tuple[np.ndarray, np.ndarray]:
        """For each token: a number that all copies of its clause share, and whether this is the first."""
        ends = np.flatnonzero(self.numbers == BREAK)
        sizes = np.diff(ends, prepend=-1)
        codes = np.random.default_rng(0).integers(2**63, size=(2, len(self.words)), dtype=np.uint64)
        pairs = codes[0][self.numbers] * codes[1][np.roll(self.numbers, 1)]
        hashes = np.diff(pairs.cumsum()[ends], prepend=np.uint64(0))
        _, firsts, clauses = np.unique(hashes, return_index=True, return_inverse=True)
        return clauses.repeat(sizes), (firsts[clauses] == np.arange(len(ends))).repeat(sizes)


def numbered(strings: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """The distinct strings, the empty one first, and the position among them of each string."""
    positions: defaultdict[str, int] = defaultdict(count(1).__next__, {"": BREAK})
    numbers = np.fromiter(map(positions.__getitem__, strings), np.int32)
    return list(positions), numbers
