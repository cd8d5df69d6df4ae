"""`edit`: name, merge, hide and show topics. Users count topics from 1, and `Edits` counts from 0."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

from topickin.errors import DataError, UsageError
from topickin.lda.seeds import NAME_RULE, is_plain_name
from topickin.storage.schema import Trained
from topickin.topics.edits import Edits

_KEY = re.compile(r"(?:(theme|topic)[\s_-]*)?(\d{1,9})(?:\.0)?", re.IGNORECASE)
_FORMULA_GUARD = re.compile(r"^'(?=[-+=@])")  # what keeps a spreadsheet from running a name


def edit(
    model: Trained,
    *,
    name: Any = None,
    names: Any = None,
    merge: Any = None,
    hide: Any = None,
    show: Any = None,
) -> Trained:
    """The model with these edits added to its own. Nothing is trained, and every topic keeps its number.

    Args:
        name: `{7: "Card games", "theme 2": "Games"}`, or strings such as `"7=Card games"`. An empty name
            brings the label back.
        names: A table with the columns `topic` and `name`, whose topics are written as the keys of `name`.
        merge: Topics that become one, under the number of the first: `[3, 9]` or `"3,9"`, or several such.
        hide: Topics that leave the lists of topics, and no longer count in comparisons.
        show: Topics that come back, from being hidden or from being merged into another.
    """
    if all(_is_absent(option) for option in (name, names, merge, hide, show)):
        raise UsageError("There is nothing to edit. Give `name`, `names`, `merge`, `hide` or `show`.")
    if model.themes is None:  # a theme's name must stay with the same topics
        from topickin.topics.themes import fit_themes

        model = replace(model, themes=fit_themes(model.chains))
    hiding, showing = set(_topics(model, hide, "hide")), set(_topics(model, show, "show"))
    if both := sorted(hiding & showing):
        raise UsageError(f"Topic {both[0] + 1} is in both `hide` and `show`.")
    edits = _shown(model.edits, showing)
    for group in _groups(merge):
        edits = _merged(edits, _topics(model, group, "merge"))
    targets = edits.merged_into(model.topics).tolist()
    edits = replace(edits, hidden=tuple(sorted({*edits.hidden, *(targets[topic] for topic in hiding)})))
    if edits.counted_as(model.topics).max() < 0:
        raise UsageError("`hide` would leave no topic. At least one must stay.")
    return replace(model, edits=_named(model, edits, [*_table_names(names), *_listed_names(name)]))


def _shown(edits: Edits, topics: set[int]) -> Edits:
    return replace(
        edits,
        hidden=tuple(topic for topic in edits.hidden if topic not in topics),
        merges=tuple(pair for pair in edits.merges if pair[0] not in topics),
    )


def _merged(edits: Edits, topics: list[int]) -> Edits:
    """All that these topics are part of becomes part of the first."""
    if len(set(topics)) < 2:
        raise UsageError('`merge` needs at least two different topics, such as `merge="3,9"`.')
    merges, names = dict(edits.merges), dict(edits.names)
    target, *others = dict.fromkeys(merges.get(topic, topic) for topic in topics)
    for topic in {target, *others} & set(edits.hidden):
        raise UsageError(f"Topic {topic + 1} is hidden. Bring it back with `show` to merge it.")
    merges = {topic: target if into in others else into for topic, into in merges.items()}
    merges |= dict.fromkeys(others, target)
    for topic in others:
        if topic in names and target not in names:
            names[target] = names.pop(topic)
    return replace(edits, merges=tuple(sorted(merges.items())), names=tuple(sorted(names.items())))


def _named(model: Trained, edits: Edits, rows: list[tuple[str | None, str, str]]) -> Edits:
    """`rows` has each name's place in a table or None, its key and the name."""
    assert model.themes is not None
    names = {"topic": dict(edits.names), "theme": dict(edits.theme_names)}
    counts, merges = {"topic": model.topics, "theme": int(model.themes.max()) + 1}, dict(edits.merges)
    for place, key, name in rows:
        error, where = (UsageError, "`name`") if place is None else (DataError, place)
        if (match := _KEY.fullmatch(key.strip())) is None:
            raise error(f"{where}: {key[:40]!r} is no topic or theme. Write 7 for a topic, or theme 3.")
        level, number, name = (match[1] or "topic").lower(), int(match[2]) - 1, " ".join(name.split())
        if not 0 <= number < counts[level]:
            raise error(f"{where}: there is no {level} {number + 1}. They go from 1 to {counts[level]:,}.")
        if not is_plain_name(name):
            raise error(f"{where}: {NAME_RULE}.")
        names[level][merges.get(number, number) if level == "topic" else number] = name
    topics, themes = (tuple(sorted(pair for pair in its.items() if pair[1])) for its in names.values())
    return replace(edits, names=topics, theme_names=themes)


def _listed_names(given: Any) -> Iterator[tuple[None, str, str]]:
    for entry in given.items() if isinstance(given, Mapping) else _listed(given):
        pair = entry.split("=", 1) if isinstance(entry, str) else entry
        if not isinstance(pair, tuple | list) or len(pair) != 2 or not isinstance(pair[1], str | None):
            raise UsageError(f'`name` takes a topic and its name, as in `name="7=Cards"`, not {entry!r}.')
        yield None, str(pair[0]), pair[1] or ""


def _table_names(source: Any) -> Iterator[tuple[str | None, str, str]]:
    if isinstance(source, Mapping) and "name" not in source:
        yield from _listed_names(source)
    elif source is not None:
        from topickin.data.reading.two_columns import read_two_columns

        for place, heading, key, name in read_two_columns(source, "names", ("topic", "theme"), ("name",)):
            is_theme = heading == "theme" and key[:1].isdecimal()
            yield place, f"theme {key}" if is_theme else key, _FORMULA_GUARD.sub("", name)


def _groups(merge: Any) -> list[Any]:
    """One group of topics, or several, as a list of groups."""
    parts = _listed(merge)
    is_one_group = all(isinstance(part, Integral) or str(part).strip().isdecimal() for part in parts)
    return [parts] if parts and is_one_group else parts


def _topics(model: Trained, given: Any, option: str) -> list[int]:
    """Topics from 0, out of numbers from 1 or strings of them."""
    words = [word for part in _listed(given) for word in re.split(r"[,，\s]+", str(part)) if word]
    for word in words:
        if not (word.isdecimal() and 1 <= float(word) <= model.topics):
            raise UsageError(f"`{option}` takes topics from 1 to {model.topics:,}, not {word[:40]!r}.")
    return [int(word) - 1 for word in words]


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _is_absent(option: Any) -> bool:
    return option is None or (isinstance(option, list | tuple) and not option)
