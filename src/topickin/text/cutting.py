"""Tokenisation. Training and queries share one routine, and a query does not load Polars."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from topickin.text.chinese import HAN, HAN_RUN, find_names, mark_words
from topickin.text.cleaning import MARKS, clean, normalise_phrase
from topickin.text.settings import TextSettings
from topickin.text.word_lists import built_in_stop_words, listed_words

if TYPE_CHECKING:
    import polars as pl

_LETTER = rf"[^\W_{HAN}]"
_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())
_ASCII_SIGNS_TO_NUL = bytes.maketrans(_ASCII_SIGNS, bytes(len(_ASCII_SIGNS)))
_OTHER_SIGN = re.compile(rf"[^\x00-\x7f\u4e00-\u9fff\w{MARKS}]")
_FIRST_IDEOGRAPH = "\u3400"  # a lone letter from any script before this one is no word
_LONGEST_WORD = 50
_BATCH_BYTES = 2**22


def learn_settings(
    texts: pl.Series, stop_words: Iterable[str] = (), dictionary: Iterable[str] = ()
) -> TextSettings:
    """The built-in stop words, the user's own lists, and the names found in `texts`."""
    unwanted, wanted = listed_words(stop_words), listed_words(dictionary)
    dropped = (built_in_stop_words() - wanted) | unwanted
    names = find_names(map(clean, filter(HAN_RUN.search, texts.drop_nulls())), dropped)
    # A stop word can be dropped only if it is first cut out whole.
    unwanted_phrases = {word for word in unwanted if len(word) > 1 and not re.fullmatch(f"{_LETTER}+", word)}
    return TextSettings(tuple(sorted(dropped)), tuple(sorted(wanted.union(names, unwanted_phrases))))


def cut(texts: pl.Series, settings: TextSettings) -> pl.Series:
    """A list of words for each text. A missing text has none."""
    import polars as pl

    cutter = _cutter(settings)
    lists = pl.Series(texts.name, [], pl.List(pl.String))
    for batch in _batches(texts.cast(pl.String).fill_null("")):
        pieces = pl.Series([cutter.mark(text) for text in batch]).str.split("\0")
        # Python sees each text and each distinct piece; only Polars sees each token.
        words = pl.Series(filter(cutter.is_word, pieces.explode().unique().to_list()), dtype=pl.String)
        lists.append(pieces.list.filter(pl.element().is_in(words.implode())))
    return lists


def cut_text(text: str, settings: TextSettings) -> list[str]:
    """The words of one text, exactly as `cut` gives them."""
    cutter = _cutter(settings)
    return list(filter(cutter.is_word, cutter.mark(text).split("\0")))


@lru_cache(maxsize=16)
def _cutter(settings: TextSettings) -> _TagCutter | _ProseCutter:
    if settings.separator:
        return _TagCutter(settings.separator, settings.stop_words)
    return _ProseCutter(settings)


class _TagCutter:
    def __init__(self, separator: str, stop_words: Iterable[str]) -> None:
        self._separator = separator
        self._dropped = {"", *stop_words}

    def mark(self, text: str) -> str:
        return "\0".join(map(normalise_phrase, text.split(self._separator)))

    def is_word(self, piece: str) -> bool:
        return piece not in self._dropped


class _ProseCutter:
    def __init__(self, settings: TextSettings) -> None:
        self._dropped = {"", *settings.stop_words}
        self._chinese_words = tuple(word for word in settings.dictionary if HAN_RUN.fullmatch(word))
        self._phrases = set(settings.dictionary).difference(self._chinese_words)
        self._phrase_pattern = _phrase_pattern(self._phrases)

    def mark(self, text: str) -> str:
        """The cleaned text, with NUL between the pieces that may be words."""
        text = clean(text)
        if self._phrase_pattern is None:
            return self._mark_plain(text)
        parts = self._phrase_pattern.split(" ".join(text.split()))
        parts[::2] = map(self._mark_plain, parts[::2])
        return "\0".join(parts)

    def is_word(self, piece: str) -> bool:
        if piece in self._dropped:
            return False
        long_enough = len(piece) > 1 or piece >= _FIRST_IDEOGRAPH
        has_letter = piece.isalpha() or any(map(str.isalpha, piece))
        return (long_enough and has_letter and len(piece) <= _LONGEST_WORD) or piece in self._phrases

    def _mark_plain(self, text: str) -> str:
        text = text.encode(errors="replace").translate(_ASCII_SIGNS_TO_NUL).decode()
        return text if text.isascii() else mark_words(_OTHER_SIGN.sub("\0", text), self._chinese_words)


def _phrase_pattern(phrases: set[str]) -> re.Pattern[str] | None:
    """Matches dictionary words such as `c++`, `b站` and `tower defense`, longest first, never mid-word."""
    if not phrases:
        return None
    choices = "|".join(map(re.escape, sorted(phrases, key=lambda phrase: (-len(phrase), phrase))))
    edge = f"(?:(?<!{_LETTER})|(?!{_LETTER}))"
    return re.compile(f"{edge}({choices}){edge}")


def _batches(texts: pl.Series) -> Iterator[list[str]]:
    batch_numbers = (texts.str.len_bytes().cast(int) + 64).cum_sum() // _BATCH_BYTES
    start = 0
    for size in batch_numbers.rle().struct.field("len"):
        yield texts.slice(start, size).to_list()
        start += size
