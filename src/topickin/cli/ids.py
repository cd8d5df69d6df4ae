"""Ids as people type and save them."""

import os
import re

from topickin.cli.options import comma_separated
from topickin.data.corpus import Corpus
from topickin.data.id_map import IdMap
from topickin.errors import DataError

_FILE_NAME = re.compile(r"(?i).*(?:[/\\].*|\.(?:txt|csv|tsv|gz|list))")


def unquoted(lines: list[str], known: IdMap) -> list[str]:
    """Without the quotes that a CSV writer adds, unless the id itself has them."""
    quoted = [line for line in lines if len(line) > 2 and line[0] == line[-1] == '"']
    bare = {line: line[1:-1] for line, at in zip(quoted, known.positions(quoted), strict=True) if at < 0}
    return [bare.get(line, line) for line in lines]


def listed_ids(values: list[str] | None, known: IdMap) -> list[str]:
    """The values of `--remove-items` or `--remove-users`. A slip must not pass for a removal."""
    ids: list[str] = []
    for value in values or ():
        # os.path, because a long list of ids is too long a name for pathlib
        if value == "-" or (os.path.exists(value) and not os.path.isdir(value)):  # noqa: PTH110, PTH112
            ids += _ids_in_file(value, known)
            continue
        typed = [value] if known.find(value) >= 0 else comma_separated([value])
        if len(typed) == 1 and _FILE_NAME.fullmatch(value) and known.find(value) < 0:
            raise DataError(f"{value}: there is no such file, and the model has no such id. Check the path.")
        ids += typed
    return ids


def advice(corpus: Corpus, unknown: str, noun: str) -> str:
    """What the user may have meant by an id that the model lacks."""
    items = corpus.item_ids
    if noun == "user":
        return " It is an item: see similar, word or recommend --history." if items.find(unknown) >= 0 else ""
    for meaning, labels in (("name", corpus.items.names), ("package", corpus.items.packages)):
        if unknown and labels is not None and (at := labels.find(unknown)) >= 0:
            return f" That is the {meaning} of the item {items[at]!r}."
    first = _first_field(unknown)
    return " Give each id as an argument or a line of its own." if items.find(first) >= 0 else ""


def _ids_in_file(path: str, known: IdMap) -> list[str]:
    from topickin.io.files import name_of, read_lines

    lines = unquoted(read_lines(path), known)
    in_a_row = (known.positions(lines) < 0) & (known.positions(list(map(_first_field, lines))) >= 0)
    if in_a_row.any():
        raise DataError(
            f"{name_of(path)}, line {in_a_row.argmax() + 1}: more than one field. Give one id a line."
        )
    return list(filter(None, lines))


def _first_field(line: str) -> str:
    return re.split(r"[\s,，;\x01]", line, maxsplit=1)[0].strip('"')
