"""Seeded topics: the user's names and words, and the prior that gathers a topic round each set of words."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from topickin import limits
from topickin.data.arrays import count_ids
from topickin.data.corpus import Corpus, word_rows
from topickin.errors import DataError, UsageError
from topickin.notes import counted, note

SeedWords = tuple[tuple[str, tuple[str, ...]], ...]

MAX_SEED_WORDS, MAX_NAME_LENGTH = 100_000, 200
NAME_RULE = f"a name is plain text of at most {MAX_NAME_LENGTH} characters"
_STRENGTH = 0.5  # of a word's own count, so that a seed holds as firmly in a large corpus as in a small one


class Seed(NamedTuple):
    """An asymmetric prior: `topic` has `beta + weight` for `word`, in units of weight."""

    word: int
    topic: int
    weight: float


def is_plain_name(name: str) -> bool:
    """Whether a topic may be called so. Names are printed, and a control character would steer a terminal."""
    return len(name) <= MAX_NAME_LENGTH and not re.search("[\0-\x1f\x7f-\x9f\ud800-\udfff]", name)


def read_seeds(given: Any) -> SeedWords:
    """Each name with its words, from a table of `name, word` rows or from a mapping of names to words."""
    if given is None:
        return ()
    if isinstance(given, Mapping | tuple | list) and not (
        isinstance(given, dict) and {*given} == {"name", "word"}
    ):
        rows = _listed_rows(given.items() if isinstance(given, Mapping) else given)
    else:
        rows = _table_rows(given)
    words: dict[str, dict[str, None]] = {}
    for number, (name, word) in enumerate(rows):
        if number == MAX_SEED_WORDS or len(words) > limits.MAX_TOPICS:
            raise UsageError(
                f"`seeds` takes at most {limits.MAX_TOPICS:,} names and {MAX_SEED_WORDS:,} words."
            )
        if not is_plain_name(name := " ".join(name.split())):
            raise UsageError(f"In `seeds`, {NAME_RULE}, not {name[:40]!r}.")
        words.setdefault(name, {})[word] = None
    return tuple((name, tuple(its)) for name, its in words.items())


def seed_priors(
    corpus: Corpus, weights: np.ndarray | None, seeds: SeedWords, must_match: bool
) -> tuple[Seed, ...]:
    """The prior on each seed word that the corpus has. The first name is topic 0, and so on.

    With `must_match`, unknown words get a note, and a name with no known word is an error.
    """
    totals = count_ids(corpus.words, corpus.modality_starts[-1], weights)
    find, pairs, unknown = _finder(corpus), [], []
    for topic, (name, words) in enumerate(seeds):
        found = {word: [at for at in find(word) if totals[at] > 0] for word in words}
        if must_match and not any(found.values()):
            raise DataError(
                f"The data has none of the `seeds` of {name!r}: {', '.join(words[:8])}.\n"
                "They may be rare, or stop words. Choose others."
            )
        unknown += [word for word in words if not found[word]]
        pairs += [(at, topic) for at in sorted({at for its in found.values() for at in its})]
    if must_match and unknown:
        note(f"Skipped {counted(len(unknown), 'unknown seed')}: {', '.join(unknown[:8])[:200]}.")
    uses = np.bincount([word for word, _ in pairs])
    return tuple(Seed(word, topic, float(_STRENGTH * totals[word] / uses[word])) for word, topic in pairs)


def _finder(corpus: Corpus) -> Callable[[str], list[int]]:
    """What gives a seed's numbers among the corpus's words. An item of a log may be given by its name."""
    from topickin.text.lexicon import Lexicon

    if corpus.is_log:
        labels = [each for each in (corpus.item_ids, corpus.items.names) if each is not None]
        return lambda item: [at for each in labels if (at := each.find(item)) >= 0][:1]
    lexicons = {
        int(corpus.modality_starts[at]): Lexicon(corpus.modalities[at].vocabulary, corpus.modalities[at].text)
        for at in word_rows(corpus)
    }
    return lambda word: [first + at for first, lexicon in lexicons.items() for at in lexicon.positions(word)]


def _listed_rows(pairs: Iterable[Any]) -> Iterable[tuple[str, str]]:
    for pair in pairs:
        name, words = pair if isinstance(pair, tuple | list) and len(pair) == 2 else (None, None)
        words = (
            [words] if isinstance(words, str | int) else list(words) if isinstance(words, Iterable) else []
        )
        is_named = isinstance(name, str) and name.strip()
        if not is_named or not words or not all(isinstance(word, str | int | np.integer) for word in words):
            raise UsageError(f"`seeds` needs a name and some words for each topic, not {str(pair)[:80]}.")
        yield from ((str(name), str(word)) for word in words)


def _table_rows(source: Any) -> Iterable[tuple[str, str]]:
    from topickin.data.reading.two_columns import read_two_columns

    rows = 0
    for place, _, name, word in read_two_columns(
        source, "seeds", ("name", "topic"), ("word", "item", "seed")
    ):
        if not name or not word:
            raise DataError(f"{place}: a row of `seeds` needs a name and a word.")
        rows += 1
        yield name, word
    if not rows:
        raise DataError("The table of `seeds` has no rows.")
