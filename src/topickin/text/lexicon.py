"""Looking up what a user types among a model's words."""

import re
from collections.abc import Container, Iterable, Sequence
from functools import cached_property

from topickin.text.chinese import HAN_RUN
from topickin.text.cleaning import normalise_phrase
from topickin.text.inflections import inflection_keys
from topickin.text.settings import TextSettings
from topickin.text.tokeniser import LETTER, tokeniser_for

_LONGEST_PART, _LONGEST_TAG = 8, 5
_LATIN_WORD = re.compile(f"{LETTER}+")


class Lexicon:
    """The words of one modality. Without `settings` they came already cut, in whatever spelling."""

    def __init__(self, words: Iterable[str], settings: TextSettings | None) -> None:
        self._positions = {word: position for position, word in enumerate(words)}
        self._settings = settings
        self._tokeniser = None if settings is None else tokeniser_for(settings)

    def cut(self, texts: Sequence[str]) -> list[list[str]]:
        """The words of each text, known or not."""
        if self._settings is None or self._tokeniser is None:
            return [self._longest_runs(text) for text in texts]
        words = self._tokeniser.words(texts)
        if self._settings.separator is None:
            return [list(filter(self._tokeniser.is_topical, own)) for own in words]
        # A query seldom has the column's separator: a tag counts wherever the text spells it out.
        return [[run for tag in tags for run in self._longest_runs(tag)] for tags in words]

    def find(self, word: str) -> int:
        """The position of a word, as typed or in another case, script or inflection. Else -1."""
        if word in self._positions:
            return self._positions[word]
        if self._settings is None or self._tokeniser is None:
            return self._by_spelling.get(normalise_phrase(word), -1)
        word = self._tokeniser.spelling(word)
        if word not in self._positions and self._settings.stem and word.isascii():
            return self._by_inflection.get(inflection_keys([word])[0], -1)
        return self._positions.get(word, -1)

    def positions(self, word: str) -> list[int]:
        """The word's position, or else those of its known parts."""
        if (position := self.find(word)) >= 0:
            return [position]
        return [at for part in known_parts(word, self._positions) if (at := self.find(part)) >= 0]

    def _longest_runs(self, text: str) -> list[str]:
        """The text split at spaces, except within a known tag."""
        if text in self._positions:
            return [text]
        words, runs, at = re.sub(r",(?= |$)", " ", text).split(), [], 0
        while at < len(words):
            longer = (n for n in range(_LONGEST_TAG, 1, -1) if self.find(" ".join(words[at : at + n])) >= 0)
            size = next(longer, 1)
            runs.append(" ".join(words[at : at + size]))
            at += size
        return runs

    @cached_property
    def _by_spelling(self) -> dict[str, int]:
        return {normalise_phrase(word): at for word, at in reversed(self._positions.items())}

    @cached_property
    def _by_inflection(self) -> dict[str, int]:
        return dict(zip(inflection_keys(list(self._positions)), self._positions.values(), strict=True))


def known_parts(word: str, known: Container[str]) -> list[str]:
    """The Latin words within a word, and the longest `known` Chinese ones of two or more characters."""
    parts = _LATIN_WORD.findall(word)
    for run in HAN_RUN.findall(word):
        at = 0
        while at < len(run) - 1:
            longest = (run[at : at + size] for size in range(_LONGEST_PART, 1, -1))
            part = next((part for part in longest if part in known and part != word), "")
            parts += [part] * bool(part)
            at += len(part) or 1
    return [part for part in parts if part != word]
