"""Phrases that a corpus uses as units, such as `tower defense` and 短视频: finding them, and joining them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from topickin.text.chinese import HAN_RUN
from topickin.text.tokens import TokenStream

Phrase = tuple[str, ...]

_LEAST_USES = 5
_LEAST_COHESION, _LEAST_COHESION_OF_AFFIX = 0.2, 0.15
"""A phrase's uses over the geometric mean of its words' uses. A lone Chinese character is often an affix."""
_LEAST_LIFT = 10
"""How many times as often as by chance the words must meet."""
_LEAST_ORDER = 5
"""How many times as often they must come in this order as in the other. Mere fellow words come in both."""
_CONNECTORS = ("of", "to")


def find_phrases(stream: TokenStream, lemmas: np.ndarray, is_content: np.ndarray) -> list[Phrase]:
    """Pairs of content words that belong together, perhaps with a connector between: `secretary of state`.

    For each word, `lemmas` has a number that its inflections share, and `is_content` says if it counts.
    """
    numbers, tokens = stream.numbers, lemmas[stream.numbers].astype(np.int64)
    words = np.array(stream.words, object)
    starts = np.flatnonzero(is_content[numbers[:-2]])
    has_connector = np.isin(words, _CONNECTORS)[numbers[starts + 1]]
    ends = starts + 1 + has_connector
    starts, ends, has_connector = (part[is_content[numbers[ends]]] for part in (starts, ends, has_connector))
    if not len(starts):
        return []

    keys, examples, pairs, uses = np.unique(
        tokens[starts] << 32 | tokens[ends] << 1 | has_connector, True, True, True
    )
    firsts, lasts, word_uses = keys >> 32, (keys & 2**32 - 1) >> 1, np.bincount(tokens).astype(float)
    product = word_uses[firsts] * word_uses[lasts]
    mirrored = lasts << 32 | firsts << 1 | keys & 1
    mirror = np.minimum(np.searchsorted(keys, mirrored), len(keys) - 1)
    is_lone = np.array([len(word) == 1 for word in stream.words])
    affixes = is_lone[numbers[starts[examples]]].astype(int) + is_lone[numbers[ends[examples]]]
    cohesion = uses / np.sqrt(product)
    cohesion *= (
        (uses >= _LEAST_USES)
        & (cohesion >= np.where(affixes, _LEAST_COHESION_OF_AFFIX, _LEAST_COHESION))
        & (uses * len(tokens) >= _LEAST_LIFT * product)
        & (uses > _LEAST_ORDER * uses[mirror] * (keys[mirror] == mirrored))
    )

    # `laminar boundary` is no phrase, since `boundary layer` mostly takes its second word.
    strongest = np.zeros(len(tokens))
    strongest[starts] = scores = cohesion[pairs]
    strongest[ends] = np.maximum(strongest[ends], scores)
    wins = (scores > 0) & (scores >= strongest[starts]) & (scores >= strongest[ends])
    chosen = (2 * np.bincount(pairs, wins) > uses)[pairs]
    spans = zip(starts[chosen].tolist(), ends[chosen].tolist(), strict=True)
    return sorted({tuple(words[numbers[start : end + 1]]) for start, end in spans})


def spelled(phrase: Sequence[str]) -> str:
    """Chinese has no spaces, not even beside a Latin word or a number."""
    joined = "".join(phrase)
    return joined if HAN_RUN.search(joined) else " ".join(phrase)


class PhraseJoiner:
    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self._spellings = {phrase: spelled(phrase) for phrase in phrases}
        self._longest = max(map(len, self._spellings), default=0)
        self._seconds: defaultdict[str, set[str]] = defaultdict(set)
        for first, second, *_ in self._spellings:
            self._seconds[first].add(second)

    def join(self, stream: TokenStream) -> TokenStream:
        """Each phrase as one token. Where phrases overlap, the leftmost wins, and then the longest."""
        positions = {word: number for number, word in enumerate(stream.words)}
        starts = self._possible_starts(stream.numbers, positions)
        if not len(starts):
            return stream
        windows = stream.numbers.take(starts[:, None] + np.arange(self._longest), mode="clip")
        numbers, free = stream.numbers.copy(), 0
        for start, window in zip(
            starts.tolist(), np.array(stream.words, object)[windows].tolist(), strict=True
        ):
            for size in range(self._longest, 1, -1) if start >= free else ():
                if phrase := self._spellings.get(tuple(window[:size])):
                    free = start + size
                    numbers[start:free] = -1
                    numbers[start] = positions.setdefault(phrase, len(positions))
                    break
        return TokenStream(list(positions), numbers, stream.rows).keep(numbers != -1)

    def _possible_starts(self, numbers: np.ndarray, positions: dict[str, int]) -> np.ndarray:
        """The tokens that, with the next one, begin some phrase."""
        openings = [
            (positions[first], positions[second])
            for first in self._seconds.keys() & positions.keys()
            for second in self._seconds[first]
            if second in positions
        ]
        if not openings:
            return np.zeros(0, np.int64)
        firsts, seconds = np.array(openings).T
        is_first, is_second = (np.bincount(part, minlength=len(positions)) > 0 for part in (firsts, seconds))
        starts = np.flatnonzero(is_first[numbers[:-1]] & is_second[numbers[1:]])
        pairs = numbers[starts].astype(np.int64) << 32 | numbers[starts + 1]
        return starts[np.isin(pairs, firsts << 32 | seconds)]
