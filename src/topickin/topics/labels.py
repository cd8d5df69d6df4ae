"""Short, distinct labels for topics and themes, made of their leading words or items."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import count, takewhile

CANDIDATES = 10
"""How many leading terms a label is chosen from."""
_WORDS, _TITLES, _LONGEST_TERM = 3, 2, 32
_LINKING_WORDS = {"the", "a", "an", "of", "and", "in", "to", "for", "with", "&", "-"}
_DANGLING = " -:,&("


def label_all(terms: Sequence[Sequence[str]], are_titles: bool, taken: Collection[str] = ()) -> list[str]:
    """A label for each list of terms. No two have the same terms, and earlier lists choose first.

    Titles are longer than words and may hold commas, so fewer of them are joined, by another sign.
    `taken` are names that are in use already.
    """
    size, separator = (_TITLES, " / ") if are_titles else (_WORDS, ", ")
    used = {frozenset(name.casefold().split(separator)) for name in taken}
    labels = []
    for candidates in terms:
        for parts in _choices(_without_repeats(_as_series(candidates) if are_titles else candidates), size):
            if (key := frozenset(separator.join(parts).casefold().split(separator))) not in used:
                used.add(key)
                labels.append(separator.join(parts))
                break
    return labels


def _choices(terms: list[str], size: int) -> Iterator[list[str]]:
    """The leading terms; then the same with a later term in the last place; then with a number."""
    leading = terms[:size] or ["(empty)"]
    yield leading
    for term in terms[size:]:
        yield [*leading[:-1], term]
    for number in count(2):
        yield [*leading[:-1], f"{leading[-1]} ({number})"]


def _as_series(titles: Sequence[str]) -> list[str]:
    """Each title cut to the longest opening that it shares with another: an add-on stands for its game."""
    split, series = [title.split() for title in titles], []
    for words in split:
        openings = (_shared_opening(words, other) for other in split if other is not words)
        series.append(
            " ".join(max(openings, key=len, default=[]) or words).rstrip(_DANGLING) or " ".join(words)
        )
    return [*series, *titles]


def _shared_opening(first: list[str], second: list[str]) -> list[str]:
    """The words with which both begin, if those are one of them whole, or two words that say something."""
    opening = [
        a
        for a, _ in takewhile(
            lambda pair: pair[0].rstrip(":") == pair[1].rstrip(":"), zip(first, second, strict=False)
        )
    ]
    if len(opening) == min(len(first), len(second)):
        return opening
    while opening and opening[-1].casefold() in _LINKING_WORDS:
        opening.pop()
    return opening if sum(word.casefold() not in _LINKING_WORDS for word in opening) > 1 else []


def _without_repeats(terms: Sequence[str]) -> list[str]:
    """Shortened terms. One that repeats an earlier term, as a sequel repeats its series, moves to the end."""
    fresh: list[str] = []
    repeats: list[str] = []
    for term in dict.fromkeys(map(_shortened, terms)):
        (repeats if any(_overlap(term, earlier) for earlier in fresh) else fresh).append(term)
    return fresh + repeats


def _overlap(first: str, second: str) -> bool:
    """Whether one term is part of the other, or both begin with the same two words."""
    shorter, longer = sorted((_units(first), _units(second)), key=len)
    is_part = any(longer[at : at + len(shorter)] == shorter for at in range(len(longer)))
    return is_part or (len(first.split()) > 2 and shorter[:2] == longer[:2])


def _units(term: str) -> list[str]:
    """The words of Latin script, and each other letter by itself."""
    return re.findall(r"[0-9a-zà-ɏ]+|\w", term.casefold())


def _shortened(term: str) -> str:
    term = " ".join(term.split())
    if len(term) <= _LONGEST_TERM:
        return term
    whole_words = term[:_LONGEST_TERM].rpartition(" ")[0]
    return (whole_words if 2 * len(whole_words) > _LONGEST_TERM else term[: _LONGEST_TERM - 1]).rstrip(
        _DANGLING
    ) + "…"
