"""Text to words. Training and queries share one routine, and a query does not load Polars."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, lru_cache, partial
from importlib.resources import files
from typing import TYPE_CHECKING

from topickin.text.chinese import HAN, HAN_RUN, find_names, segmenter
from topickin.text.cleaning import MARKS, clean, normalise_phrase
from topickin.text.settings import TextSettings

if TYPE_CHECKING:
    import polars as pl

_LETTER = rf"[^\W_{HAN}]"
_WORD = rf"{_LETTER}++(?:[{MARKS}]++{_LETTER}*+)*+"
_ASCII_SPACING = {code: chr(code) if chr(code).isalnum() else " " for code in range(128)}
_FIRST_IDEOGRAPH = "\u3400"  # a lone letter from any script before this one is no word
_LONGEST_WORD = 50
_BATCH_BYTES = 2**21
_SAMPLE_BYTES = 2**23
"""Names are learned from about this much text, spread evenly over the documents."""


def learn_settings(
    texts: pl.Series, stop_words: Iterable[str] = (), dictionary: Iterable[str] = ()
) -> TextSettings:
    """The built-in stop words, the user's own lists, and the names found in `texts`."""
    unwanted = set(map(normalise_phrase, stop_words)) - {""}
    wanted = set(map(normalise_phrase, dictionary)) - {""}
    dropped = (_built_in_stop_words() - wanted) | unwanted
    names = find_names(map(clean, _chinese_sample(texts)), dropped)
    # A stop word can be dropped only if it is first cut out whole.
    unwanted_phrases = {word for word in unwanted if len(word) > 1 and not re.fullmatch(_WORD, word)}
    return TextSettings(tuple(sorted(dropped)), tuple(sorted(wanted.union(names, unwanted_phrases))))


def cut(texts: pl.Series, settings: TextSettings) -> pl.Series:
    """A list of words for each text. A missing text has none."""
    import polars as pl

    words_of = _cutter(settings)
    lists = pl.Series(texts.name, [], pl.List(pl.String))
    for batch in _batches(texts.cast(pl.String).fill_null("")):
        # Polars splits one string a text far faster than it converts lists of Python strings.
        joined = pl.Series(["\0".join(words_of(text)) for text in batch], dtype=pl.String)
        lists.append(joined.replace("", None).str.split("\0").fill_null([]))
    return lists


def cut_text(text: str, settings: TextSettings) -> list[str]:
    """The words of one text, exactly as `cut` gives them."""
    return _cutter(settings)(text)


@lru_cache(maxsize=16)
def _cutter(settings: TextSettings) -> Callable[[str], list[str]]:
    if settings.separator:
        return partial(_tags, separator=settings.separator, stop_words=frozenset(settings.stop_words))
    return _ProseCutter(settings).words


def _tags(text: str, separator: str, stop_words: frozenset[str]) -> list[str]:
    return [tag for tag in map(normalise_phrase, text.split(separator)) if tag and tag not in stop_words]


class _ProseCutter:
    def __init__(self, settings: TextSettings) -> None:
        self._stop_words = frozenset(settings.stop_words)
        self._chinese_words = tuple(word for word in settings.dictionary if HAN_RUN.fullmatch(word))
        self._phrases = _phrase_pattern(set(settings.dictionary).difference(self._chinese_words))
        self._runs = re.compile(f"({HAN_RUN.pattern})|({_WORD})")

    @cached_property
    def _segment(self) -> Callable[[str, bool], list[str]]:
        return segmenter(self._chinese_words)

    def words(self, text: str) -> list[str]:
        text = clean(text)
        if self._phrases is None:
            return self._plain_words(text)
        words = []
        for position, part in enumerate(self._phrases.split(" ".join(text.split()))):
            if position % 2 == 0:
                words += self._plain_words(part)
            elif part not in self._stop_words:
                words.append(part)
        return words

    def _plain_words(self, text: str) -> list[str]:
        stop_words = self._stop_words
        return [
            word
            for word in self._split(text)
            if word not in stop_words
            and (1 < len(word) <= _LONGEST_WORD or (len(word) == 1 and word >= _FIRST_IDEOGRAPH))
            and not word.isdecimal()
        ]

    def _split(self, text: str) -> list[str]:
        if text.isascii():  # the same words as below, several times as fast
            return text.translate(_ASCII_SPACING).split()
        words: list[str] = []
        for chinese, other in self._runs.findall(text):
            if chinese:
                words += self._segment(chinese, False)
            else:
                words.append(other)
        return words


def _phrase_pattern(phrases: set[str]) -> re.Pattern[str] | None:
    """Matches dictionary words such as `c++`, `b站` and `tower defense`, longest first, never mid-word."""
    if not phrases:
        return None
    choices = "|".join(map(re.escape, sorted(phrases, key=lambda phrase: (-len(phrase), phrase))))
    edge = f"(?:(?<!{_LETTER})|(?!{_LETTER}))"
    return re.compile(f"{edge}({choices}){edge}")


@cache
def _built_in_stop_words() -> frozenset[str]:
    lists = (files("topickin.text") / f"stop_words_{language}.txt" for language in ("en", "zh"))
    return frozenset(word for path in lists for word in path.read_text("utf-8").split())


def _chinese_sample(texts: pl.Series) -> pl.Series:
    texts = texts.cast(str)
    chinese = texts.filter(texts.str.contains(f"[{HAN}]")).str.head(_SAMPLE_BYTES // 3)
    return chinese.gather_every(1 + int(chinese.str.len_bytes().cast(int).sum()) // _SAMPLE_BYTES)


def _batches(texts: pl.Series) -> Iterator[list[str]]:
    batch_numbers = (texts.str.len_bytes().cast(int) + 64).cum_sum() // _BATCH_BYTES
    start = 0
    for size in batch_numbers.rle().struct.field("len"):
        yield texts.slice(start, size).to_list()
        start += size
