"""Search terms: words without inflections or accents, and the parts of words."""

import re
import unicodedata
from collections.abc import Container, Sequence

from topickin.text.chinese import HAN, HAN_RUN
from topickin.text.inflections import inflection_keys

_LONGEST_PART, _SHORTEST_HALF = 6, 4
_LETTERS_OR_DIGITS = re.compile(rf"[^\W\d_{HAN}]{{2,}}|\d+(?:\.\d+)*")
_ACCENT = re.compile("(?<=[a-z])[\u0300-\u036f]+")


def terms_of(words: Sequence[str], stem: bool) -> list[str]:
    """The term under which each word is indexed."""
    plain = [word if word.isascii() else _without_accents(word) for word in words]
    return inflection_keys(plain) if stem else plain


def inner_words(word: str, known: Container[str]) -> list[str]:
    """The words within a word: those of a phrase, `dota` and `2` in `dota2`, and `known` Chinese ones."""
    if word.isalpha() and (word.isascii() or len(word) < 3):
        return []
    parts = _LETTERS_OR_DIGITS.findall(word)
    for run in HAN_RUN.findall(word):
        for size in range(2, min(len(run), _LONGEST_PART) + 1):
            parts += filter(known.__contains__, (run[at : at + size] for at in range(len(run) - size + 1)))
    return [part for part in dict.fromkeys(parts) if part != word]


def halves(word: str) -> list[tuple[str, str]]:
    """The ways in which a Latin word could be two that were run together, as in `halflife`."""
    places = (
        range(_SHORTEST_HALF, len(word) - _SHORTEST_HALF + 1) if word.isascii() and word.isalpha() else ()
    )
    return [(word[:at], word[at:]) for at in places]


def _without_accents(word: str) -> str:
    return word if HAN_RUN.match(word) else _ACCENT.sub("", unicodedata.normalize("NFD", word))
