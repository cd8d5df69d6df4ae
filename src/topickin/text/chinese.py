"""Chinese segmentation, and the discovery of names that rjieba's dictionary lacks.

rjieba's hidden Markov model guesses such names, but differently in each context: it finds 抖音 in one
sentence and 刷抖音 or 音号 in the next. So it only proposes names, once, from the training text. Those
that the counts bear out join the dictionary, and all cutting is done by dictionary alone.
"""

import re
from collections import Counter
from collections.abc import Iterator, Set
from functools import cache, lru_cache
from typing import Any

HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
HAN_RUN = re.compile(f"([{HAN}][{HAN}]{{0,1999}})")  # bounded, since rjieba holds a graph of the whole run

MIXED_WORDS = frozenset(
    "a股 b股 h股 b站 b超 c位 c盘 k歌 k线 p图 q币 q版 t台 t恤 u盘 x光 sim卡 sd卡 ic卡 卡拉ok".split()  # noqa: SIM905
)
"""Everyday words with a Latin letter, which segmentation would cut off."""

_ADDED_WORD_FREQUENCY = 5_000  # that of an everyday word, so that 微信号 is 微信 and 号, not 微 and 信号
_LONGEST_NAME = 4
_COHESION, _COHESION_IF_FREQUENT, _FREQUENT = 0.15, 0.03, 8
"""A name's least share of the uses of its rarer part. Many uses make up for a smaller share."""
_FRAGMENT_SHARE = 0.7
"""奇艺 is a fragment if this share of its uses lies inside one longer name, such as 爱奇艺."""


def simplified(text: str) -> str:
    """Traditional characters as simplified ones. Regional words, such as 軟體, are not translated."""
    if text.isascii():
        return text
    return _converter().convert(text.encode(errors="replace").decode().replace("\0", " "))


@cache
def _converter() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


def mark_words(text: str, added_words: tuple[str, ...]) -> str:
    """`text` with a NUL on each side of each Chinese word. Nothing else goes through rjieba."""
    parts = HAN_RUN.split(text)
    if len(parts) > 1:
        words = _segmenter(added_words).cut("\n".join(parts[1::2]), False)
        parts[1::2] = "\0".join(words).split("\0\n\0")
    return "\0".join(parts)


@lru_cache(maxsize=4)
def _segmenter(added_words: tuple[str, ...]) -> Any:
    import rjieba  # loads its dictionary, which English text never needs

    if not added_words:
        return rjieba
    jieba = rjieba.Jieba()  # an instance of its own, so that no other model sees the words
    for word in added_words:
        jieba.add_word(word, max(_ADDED_WORD_FREQUENCY, 2 * jieba.suggest_freq(word)), None)
    return jieba


def find_names(loose: str, clauses: int) -> list[str]:
    """The names that the dictionary split into single characters, in a text of so many distinct clauses.

    `loose` is that text with a space in place of every other word, and of every stop word.
    """
    if not loose.strip():
        return []
    runs = Counter(run for run in loose.split() if len(run) > 1)
    uses = Counter(loose)
    for run, count in runs.items():
        for _, piece in _pieces(run):
            uses[piece] += count
    least_uses = 1 if clauses < 500 else 2 if clauses < 5_000 else 3

    proposed = set(_segmenter(()).cut(" ".join(runs), True))
    proposed |= {run for run, count in runs.items() if count > least_uses}
    names = {name for name in proposed if len(name) > 1 and uses[name] >= least_uses and _coheres(name, uses)}
    names -= {
        piece
        for name in names
        for _, piece in _pieces(name)
        if piece != name and uses[name] >= max(2, _FRAGMENT_SHARE * uses[piece])
    }
    wins = Counter[str]()
    for run, count in runs.items():
        for name in _winners(run, names, uses):
            wins[name] += count
    return sorted(name for name, count in wins.items() if count >= max(least_uses, uses[name] / 2))


def _pieces(run: str) -> Iterator[tuple[int, str]]:
    """Every stretch of `run` that could be a name, and where it starts."""
    for start in range(len(run) - 1):
        for end in range(start + 2, min(start + _LONGEST_NAME, len(run)) + 1):
            yield start, run[start:end]


def _coheres(name: str, uses: Counter[str]) -> bool:
    if uses[name] == 1:  # one use is evidence only if its characters have no other
        return all(uses[character] == 1 for character in name)
    rarer_parts = (min(uses[name[:at]], uses[name[at:]]) for at in range(1, len(name)))
    share = _COHESION_IF_FREQUENT if uses[name] >= _FREQUENT else _COHESION
    return uses[name] >= share * max(rarer_parts)


def _winners(run: str, names: Set[str], uses: Counter[str]) -> Iterator[str]:
    """Where names overlap, the most used takes the characters."""
    found = sorted((-uses[name], -len(name), start, name) for start, name in _pieces(run) if name in names)
    taken: set[int] = set()
    for _, _, start, name in found:
        span = range(start, start + len(name))
        if taken.isdisjoint(span):
            taken.update(span)
            yield name
