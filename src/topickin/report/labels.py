"""Labels cut to a width, in columns: a Chinese character takes two."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from unicodedata import east_asian_width

_AXIS_WIDTHS = {"long": 32, "short": 20}


def text_width(text: str) -> int:
    return sum(map(_columns, text))


def clipped(text: str, width: int) -> str:
    if 2 * len(text) <= width or (text.isascii() and len(text) <= width):
        return text
    kept = _fitting(text, width)
    return text if kept == len(text) else f"{text[: kept - 1].rstrip()}…"


def axis_labels(labels: Sequence[str], ids: Sequence[str]) -> list[dict[str, str]]:
    """A `long` and a `short` form of each label. No two labels have the same form."""
    forms = [_distinct(labels, ids, width) for width in _AXIS_WIDTHS.values()]
    return [dict(zip(_AXIS_WIDTHS, each, strict=True)) for each in zip(*forms, strict=True)]


def _distinct(labels: Sequence[str], ids: Sequence[str], width: int) -> list[str]:
    """Where labels would be cut to the same stub, show their ends too; if those agree, their ids."""
    stubs = [clipped(label, width) for label in labels]
    for endings in (labels, [f"#{key}" for key in ids], [f"({at + 1})" for at in range(len(ids))]):
        uses = Counter(stubs)
        stubs = [
            stub if uses[stub] == 1 else _with_ending(label, ending, width)
            for stub, label, ending in zip(stubs, labels, endings, strict=True)
        ]
    return stubs


def _with_ending(label: str, ending: str, width: int) -> str:
    if ending == label and clipped(label, width) == label:
        return label
    tail = ending[len(ending) - _fitting(ending[::-1], width // 2) :].lstrip()
    return f"{clipped(label, width - max(len(tail), width // 2 * (not tail.isascii())) - 1)} {tail}"


def _fitting(text: str, width: int) -> int:
    """How many of the first characters fit."""
    return bisect_right(list(accumulate(map(_columns, text[: width + 1]))), width)


@cache
def _columns(sign: str) -> int:
    return 1 + (east_asian_width(sign) in "WF")
