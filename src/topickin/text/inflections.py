"""English inflections: which spellings are one word.

Snowball alone also joins `universe` with `university`, which suits search but spoils a topic's words. So two
spellings are one word only if they share their Snowball stem and differ by no more than an ending.
"""

import re
from collections.abc import Iterable, Sequence, Set

import numpy as np

_IRREGULAR = dict(
    re.findall(
        r"(\w+)>(\w+)",
        """men>man women>woman children>child feet>foot teeth>tooth mice>mouse geese>goose wives>wife
        knives>knife wolves>wolf elves>elf thieves>thief shelves>shelf halves>half criteria>criterion
        phenomena>phenomenon matrices>matrix indices>index vertices>vertex analyses>analysis crises>crisis
        hypotheses>hypothesis stimuli>stimulus began>begin begun>begin bought>buy brought>bring built>build
        came>come caught>catch chose>choose chosen>choose drawn>draw driven>drive fought>fight gave>give
        given>give goes>go going>go gone>go went>go grew>grow grown>grow held>hold kept>keep knew>know
        known>know made>make meant>mean paid>pay ran>run said>say seen>see sent>send shown>show sold>sell
        sought>seek spent>spend stood>stand taken>take took>take taught>teach told>tell wrote>write
        written>write""",
    )
)


def inflection_keys(words: Sequence[str]) -> list[str]:
    """A key for each word, which its inflections share. A phrase is inflected in its last word."""
    from Stemmer import Stemmer  # type: ignore[import-not-found]

    english = [word for word in words if word and word.isascii()]
    regular = list(map(_regular, english))
    stems = Stemmer("english", 0).stemWords(regular)
    keys = dict(zip(english, map("{}\t{}".format, stems, map(_root, regular)), strict=True))
    return [keys.get(word, word) for word in words]


def stem_of(key: str) -> str:
    """The Snowball stem within a key, which `universe` shares with `university`."""
    return key.partition("\t")[0]


def shown_forms(words: Sequence[str], counts: np.ndarray, known: Iterable[str], fixed: Set[str]) -> list[str]:
    """For each word, the form in which it and its inflections are shown.

    That is the one among the `known` words if there is one, and else the commonest. `fixed` words stay apart.
    """
    uses = dict(zip(words, counts.tolist(), strict=True))
    english = [word for word in words if word.isascii() and word not in fixed]
    english.sort(key=lambda word: (-uses[word], len(word), word))
    keys = inflection_keys(english)
    held = [word for word in known if word.isascii() and word not in fixed]
    forms: dict[str, str] = {}
    for key, word in zip(inflection_keys(held) + keys, held + english, strict=True):
        forms.setdefault(key, word)
    shown = {word: forms[key] for word, key in zip(english, keys, strict=True)}
    return [shown.get(word, word) for word in words]


def _regular(word: str) -> str:
    """`children` as `child`, `wi-fi` as `wifi`, and `u.s.` as `u.s`."""
    if word.isalpha():
        return _IRREGULAR.get(word, word)
    return word.replace("-", "").rstrip(".")


def _root(word: str) -> str:
    """The word without its ending, and without the letters that an ending changes: `carries` gives `car`."""
    word = word.removesuffix("s").removesuffix("ing").removesuffix("ed").rstrip("eiys")  # `buildings` has two
    return word[:-1] if word[-1:] == word[-2:-1] else word
