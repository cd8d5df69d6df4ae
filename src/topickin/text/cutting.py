"""Learning how to cut a column of text, and seeing how a text is cut."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from topickin.text.boilerplate import find_boilerplate
from topickin.text.chinese import HAN_RUN, MIXED_WORDS, find_names, simplified
from topickin.text.inflections import inflection_keys
from topickin.text.phrases import PhraseJoiner, find_phrases
from topickin.text.settings import CURRENT_RULES, TextSettings
from topickin.text.tokeniser import LETTER, Tokeniser, tokeniser_for
from topickin.text.tokens import BREAK, TokenStream, numbered
from topickin.text.word_lists import built_in_stop_words, listed_words

if TYPE_CHECKING:
    import polars as pl


def learn_settings(
    texts: pl.Series, stop_words: Iterable[str] = (), dictionary: Iterable[str] = (), stem: bool = True
) -> TextSettings:
    """The built-in lists, the user's own, and the names, phrases and boilerplate found in `texts`."""
    unwanted, wanted = _listed(stop_words), _listed(dictionary)
    dropped = (built_in_stop_words() - wanted) | unwanted
    # A stop word can be dropped only if it is first cut out whole.
    whole = {word for word in unwanted if len(word) > 1 and not re.fullmatch(f"{LETTER}+", word)}
    whole |= wanted | MIXED_WORDS
    settings = TextSettings(dictionary=tuple(sorted(whole)), rules=CURRENT_RULES, stem=stem)
    tokeniser = Tokeniser(settings)
    stream = tokeniser.split(texts.drop_nulls().to_list())
    if stem and unwanted:
        dropped |= _inflections(unwanted, stream.words) - wanted

    def is_content(words: Sequence[str]) -> np.ndarray:
        return np.array([word not in dropped and tokeniser.is_topical(word) for word in words])

    distinct = stream.keep(stream.clauses()[1])  # a repeated clause counts once towards a name or a phrase
    names = _names(distinct, dropped)
    spelled_out = [tuple(name) for name in names]
    distinct = PhraseJoiner(spelled_out).join(distinct)
    phrases = find_phrases(distinct, _lemmas(distinct.words, stem), is_content(distinct.words))
    stream = PhraseJoiner(spelled_out + phrases).join(stream)
    boilerplate = set(compress(stream.words, find_boilerplate(stream, is_content(stream.words))))
    if stem and boilerplate:
        boilerplate = _inflections(boilerplate, stream.words)
    return replace(
        settings,
        stop_words=tuple(sorted(dropped)),
        dictionary=tuple(sorted(whole.union(names))),
        phrases=tuple(phrases),
        boilerplate=tuple(sorted(boilerplate - wanted)),
    )


def tag_settings(separator: str, stop_words: Iterable[str] = ()) -> TextSettings:
    """For a column of tags, each of which stays whole."""
    return TextSettings(tuple(sorted(_listed(stop_words))), separator=separator, rules=CURRENT_RULES)


def cut_text(text: str, settings: TextSettings) -> list[str]:
    """The words of a text that may be in a topic, before inflections are folded and words are counted."""
    tokeniser = tokeniser_for(settings)
    return list(filter(tokeniser.is_topical, tokeniser.words([text])[0]))


def _listed(lines: Iterable[str]) -> set[str]:
    return set(map(simplified, listed_words(lines)))


def _inflections(listed: Set[str], words: Sequence[str]) -> set[str]:
    keys = set(inflection_keys(list(listed)))
    return {word for word, key in zip(words, inflection_keys(words), strict=True) if key in keys}


def _lemmas(words: Sequence[str], stem: bool) -> np.ndarray:
    return numbered(inflection_keys(words))[1] if stem else np.arange(len(words))


def _names(stream: TokenStream, stop_words: Set[str]) -> list[str]:
    """The Chinese names that segmentation left as runs of single characters."""
    is_chinese = np.array([HAN_RUN.match(word) is not None for word in stream.words])
    codes = [
        ord(word if chinese and len(word) == 1 and word not in stop_words else " ")
        for word, chinese in zip(stream.words, is_chinese.tolist(), strict=True)
    ]
    loose = np.array(codes, "<u4")[stream.numbers].tobytes().decode("utf-32-le")
    clauses = np.count_nonzero(is_chinese[stream.numbers[:-1]] & (stream.numbers[1:] == BREAK))
    return find_names(loose, int(clauses))
