"""What the titles of a topic's items have in common: an add-on stands for its game, a mug for its range."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

Phrase = tuple[str, ...]

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Chinese characters: each is a unit by itself
_UNIT = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+(?:[-'’.,&][^\W{_UNSPACED}]+)*")
LINKING_WORDS = {"the", "a", "an", "of", "and", "in", "on", "to", "for", "with", "的", "之"}
_MOST_UNITS = 16
_LONE_WORD_TITLES = 3  # two titles often share one word by chance
_INNER_PHRASE = 0.75  # a series opens its titles; what follows may be a mere "Gold Edition"


class _Title(NamedTuple):
    text: str
    weight: float
    units: Phrase
    spans: list[tuple[int, int]]


def units_of(text: str) -> Phrase:
    """A text's words, and each character of a script that has no spaces."""
    return tuple(_UNIT.findall(text.casefold()))


def as_series(lists: Sequence[Sequence[tuple[str, float]]]) -> list[list[str]]:
    """For each list of titles and their weights, the series and lone titles that cover it, heaviest first.

    A series is a phrase that several titles share. It counts for more the more of the list it covers, and the
    fewer other lists have its words.
    """
    parsed = [[_parsed(*title) for title in titles] for titles in lists]
    holders = Counter(unit for titles in parsed for unit in {u for title in titles for u in title.units})
    rarities = {unit: _words(unit) * math.log((len(lists) + 1) / count) for unit, count in holders.items()}
    return [_cover(titles, rarities, 2 * math.log(len(lists) + 1)) for titles in parsed]


def _parsed(text: str, weight: float) -> _Title:
    found = list(_UNIT.finditer(text))[:_MOST_UNITS]
    return _Title(text, weight, tuple(unit[0].casefold() for unit in found), [unit.span() for unit in found])


def _words(unit: str) -> float:
    """How much of a word a unit is. A Chinese word has about two characters, and a number says nothing."""
    if unit in LINKING_WORDS or unit.isdigit():
        return 0
    return 0.5 if len(unit) == 1 else 1


def _cover(titles: list[_Title], rarities: dict[str, float], most_rarity: float) -> list[str]:
    """Each title that is not yet covered is replaced by its best phrase, which may be all of it."""
    shared, left = _shared_phrases(titles), set(range(len(titles)))

    def rarity(phrase: Phrase) -> float:
        return min(sum(rarities[unit] for unit in phrase), most_rarity)

    terms: dict[str, float] = {}
    for number, title in enumerate(titles):
        if number not in left:
            continue
        text, covered, best = title.text, {number}, title.weight * rarity(title.units)
        for phrase, starts in shared.items():
            if (start := starts.get(number)) is not None:
                score = rarity(phrase) * sum(titles[at].weight for at in left & starts.keys())
                score *= _INNER_PHRASE if all(starts.values()) else 1
                if score > best:
                    text, covered, best = _spelled(title, start, len(phrase)), left & starts.keys(), score
        # Not the sum: the add-ons of a game come in one bundle, and would count it many times.
        terms[text] = math.hypot(*(titles[at].weight for at in sorted(covered)))
        left -= covered
    return sorted(terms, key=lambda term: -terms[term])


def _shared_phrases(titles: list[_Title]) -> dict[Phrase, dict[int, int]]:
    """The phrases that could name a series, longest first, each with its titles and its start in them."""
    holders = Counter(unit for title in titles for unit in set(title.units))
    found: dict[Phrase, dict[int, int]] = defaultdict(dict)
    for number, (_, _, units, _) in enumerate(titles):
        for start, first in enumerate(units):
            for end in range(start, len(units) if _words(first) or not start else 0):
                if holders[units[end]] < 2:
                    break
                if units[end] not in LINKING_WORDS and not units[end].endswith(("'s", "’s")):
                    found[units[start : end + 1]].setdefault(number, start)
    whole = {title.units for title in titles}

    def is_series(phrase: Phrase) -> bool:
        words, count = sum(map(_words, phrase)), len(found[phrase])
        return count > 1 and (words > 1 or phrase in whole or (words == 1 and count >= _LONE_WORD_TITLES))

    return {phrase: found[phrase] for phrase in sorted(filter(is_series, found), key=len, reverse=True)}


def _spelled(title: _Title, start: int, length: int) -> str:
    """Some units as the title writes them. All of them bring its brackets and signs along."""
    if length == len(title.units):
        return title.text
    text = title.text[title.spans[start][0] : title.spans[start + length - 1][1]]
    return text + ")" * (text.count("(") > text.count(")"))
