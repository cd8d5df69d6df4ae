"""Lists of words: the built-in stop words, and a user's stop words or dictionary in their usual formats."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from topickin.text.cleaning import normalise_phrase

_JIEBA_ENTRY = re.compile(r"(.*?[^\x00-\x7f]\S*)(?: \d+(?: [a-z]{1,4})?| [a-z]{1,2})")  # word, count, tag
_LONGEST_ENTRY = 200


@cache
def built_in_stop_words() -> frozenset[str]:
    """English and Chinese function words."""
    lists = (files("topickin.text") / f"stop_words_{language}.txt" for language in ("en", "zh"))
    return frozenset(word for path in lists for word in path.read_text("utf-8").split())


def listed_words(lines: Iterable[str]) -> set[str]:
    """The words, normalised. A line has a word and perhaps more columns, or words with commas between."""
    entries = [entry for line in lines if (entry := normalise_phrase(line.strip().partition("\t")[0]))]
    matches = [_JIEBA_ENTRY.fullmatch(entry[:_LONGEST_ENTRY]) for entry in entries]
    # One `植物大战僵尸 2` among plain words is a name.
    if sum(map(bool, matches)) > max(1, len(entries) // 2):
        entries = [match[1] if match else entry for match, entry in zip(matches, entries, strict=True)]
    words: set[str] = set()
    for entry in entries:
        parts = [part.strip('" ') for part in re.split("[,;、]", entry)]
        words.update(part for part in parts if len(parts) == 1 or not part.isdecimal())
    return words - {""}
