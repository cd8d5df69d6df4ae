"""The stored raw texts: a short stretch of one to show beside a result, and a literal search of all."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import islice

import numpy as np

from topickin.text.cleaning import without_markup

_MOST_HITS = 50
_MARKUP_ALLOWANCE = 10  # raw characters for each one that is shown


class Scanner:
    """Finds a string in texts that are packed as UTF-8, with a NUL after each."""

    def __init__(self, packed: bytes) -> None:
        self._lowered = packed.lower()
        self._ends = np.flatnonzero(np.frombuffer(packed, np.uint8) == 0)

    def holders(self, text: str, most: int) -> np.ndarray:
        """The first texts that hold `text`, other than within a longer Latin word."""
        wanted = " ".join(text.replace("\0", " ").split()).encode(errors="replace").lower()
        if not any(map(str.isalnum, text)) or wanted not in self._lowered:
            return np.zeros(0, np.int64)
        before = rb"(?<![a-z0-9].{%d})" % len(wanted) if wanted[:1].isalnum() else b""
        after = rb"(?![a-z0-9])" if wanted[-1:].isalnum() else b""
        hits = re.finditer(re.escape(wanted) + before + after + rb"[^\0]*", self._lowered)
        return self._ends.searchsorted([hit.start() for hit in islice(hits, most)])


def opening(text: str, length: int) -> str:
    """The start of a text, on one line."""
    return _stretch(_one_line(text[: length * _MARKUP_ALLOWANCE]), 0, length)


def around(text: str, words: Sequence[str], length: int) -> str:
    """The stretch of a text that holds the most of `words`, which are lower case; else its start."""
    text = _one_line(text)
    if len(text) <= length:
        return text
    lowered = text.lower()
    hits = sorted(
        (hit.start(), word) for word in words for hit in islice(_pattern(word).finditer(lowered), _MOST_HITS)
    )
    lead = length // 5

    def held(first: int) -> int:
        end = bisect_left(hits, (hits[first][0] + length - 2 * lead,))
        return sum(map(len, {word for _, word in hits[first:end]}))

    start = hits[max(range(len(hits)), key=held)][0] - lead if hits else 0
    return _stretch(text, max(0, min(start, len(text) - length)), length)


def _pattern(word: str) -> re.Pattern[str]:
    """A Latin word matches at the start of a word, so that `gun` finds `guns` but not `begun`."""
    start = "(?<![a-z0-9].)" if word.isascii() else ""
    return re.compile(re.escape(word[0]) + start + re.escape(word[1:]))


def _one_line(text: str) -> str:
    return " ".join(without_markup(text).split())


def _stretch(text: str, start: int, length: int) -> str:
    """At most `length` characters from `start`. An ellipsis takes the place of a word that was cut."""
    stretch = text[start : start + length]
    if start:
        stretch = "…" + re.sub(r"^[A-Za-z]{0,20} |^.", "", stretch, count=1)
    if start + length < len(text):
        stretch = re.sub(r" [A-Za-z]{0,20}$|.$", "", stretch, count=1) + "…"
    return stretch
