"""Short, distinct labels for topics and themes, made of their leading words or items."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from topickin.topics.series import LINKING_WORDS, as_series, units_of

_WORDS, _TITLES, _LONGEST_TERM = 3, 2, 32
_WORN = 0.05  # the share of the labels from which a word gives way to others
_DANGLING = " -:,&("


class Terms(NamedTuple):
    """What a label is made from: a topic's leading words or titles, each with its weight."""

    weighted: Sequence[tuple[str, float]]
    are_titles: bool = False

    @property
    def texts(self) -> list[str]:
        return [text for text, _ in self.weighted]


def label_all(lists: Sequence[Terms], taken: Collection[str] = ()) -> list[str]:
    """A label for each list. No two have the same terms, and earlier lists choose first.

    Titles are longer than words and may hold commas, so fewer of them are joined, by another sign.
    `taken` are names that are in use already.
    """
    series = iter(as_series([terms.weighted for terms in lists if terms.are_titles]))
    used, labels = set(map(_key, taken)), []
    uses, numbered, most_uses = Counter[str](), Counter[str](), max(1, int(_WORN * len(lists)))

    def is_weak(word: str) -> bool:
        """A lone character says little, and so does a word that many labels have."""
        return len(word) < 2 or uses[word.casefold()] >= most_uses

    for terms in lists:
        size, separator = (_TITLES, " / ") if terms.are_titles else (_WORDS, ", ")
        preferred = next(series) if terms.are_titles else sorted(terms.texts, key=is_weak)
        choices = _choices(preferred, terms.texts, size, numbered)
        label = next(label for label in map(separator.join, choices) if _key(label) not in used)
        used.add(_key(label))
        uses.update(_key(label))
        labels.append(label)
    return labels


def _key(label: str) -> frozenset[str]:
    return frozenset(label.casefold().replace(" / ", ", ").split(", "))


def _choices(
    preferred: list[str], spare: list[str], size: int, numbered: Counter[str]
) -> Iterator[list[str]]:
    """The leading terms; then the same with another term in the last place; then with a number."""
    leading: list[str] = []
    for term in map(_shortened, preferred):
        if not any(_overlap(term, earlier) for earlier in leading):
            leading.append(term)
        if len(leading) == size:
            break
    leading = leading or ["(unnamed)"]
    yield leading
    kept, others = leading[: size - 1], list(map(_shortened, preferred + spare))
    for term in sorted(others, key=lambda term: any(_overlap(term, earlier) for earlier in kept)):
        if term not in leading:
            yield [*(earlier for earlier in kept if not _overlap(term, earlier)), term]
    while True:
        numbered[leading[-1]] += 1
        yield [*leading[:-1], f"{leading[-1]} ({numbered[leading[-1]] + 1})"]


def _overlap(first: str, second: str) -> bool:
    """Whether one term is part of the other."""
    shorter, longer = sorted((units_of(first), units_of(second)), key=len)
    return first == second or (
        bool(shorter) and any(longer[at : at + len(shorter)] == shorter for at in range(len(longer)))
    )


def _shortened(term: str) -> str:
    term = " ".join(term.split())
    if len(term) <= _LONGEST_TERM:
        return term
    words = term[:_LONGEST_TERM].split(" ")[:-1]
    while words and words[-1].casefold() in LINKING_WORDS:
        words.pop()
    opening = " ".join(words)
    if 2 * len(opening) <= _LONGEST_TERM:
        opening = term[: _LONGEST_TERM - 1]
    return opening.rstrip(_DANGLING) + "…"
