"""Tables written as JSON: an object on each line, or one array of objects.

msgspec finds where each value begins and ends without building it, so a field that is not used costs little,
whatever it holds. Numbers keep the digits that they were written with.
"""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from operator import attrgetter
from typing import Any

import msgspec
import polars as pl
from msgspec import Raw

from topickin.errors import DataError
from topickin.io import files
from topickin.io.arrays import flattened
from topickin.io.files import PathLike, TextBlock
from topickin.io.headings import USUAL, is_usual, plain
from topickin.io.layout import Layout
from topickin.io.tables import Table, unreadable
from topickin.notes import note

MAX_FIELDS = 500

_FAULTS = (msgspec.MsgspecError, RecursionError)
_NULL = Raw(b"null")
_ONE_LEVEL = msgspec.json.Decoder(list[Raw] | dict[str, Raw])


def read_json(stream: files.Stream, path: PathLike, layout: Layout) -> Table | None:
    name, blocks = files.name_of(path), layout.blocks(stream, path)
    first = next(block for block in blocks if not block.text.isspace())
    blocks, is_array = chain([first], blocks), first.text.lstrip().startswith("[")
    if is_array:
        blocks = _as_lines("".join(block.text for block in blocks), name)
    known = layout.folder_headings if all(layout.folder_headings or [""]) else None
    held = list(islice(blocks, 1) if known else blocks)
    headings = known or _fields(held, name, layout)

    def rows(wanted: Collection[int], limit: int | None) -> Iterator[pl.DataFrame]:
        fields = {f"field_{at}": headings[at] for at in wanted if at < len(headings)}
        record = msgspec.defstruct(
            "Record", [(field, Raw, _NULL) for field in fields], rename=fields, gc=False
        )
        for block in chain(held, blocks):
            if block.text.isspace():
                continue
            lines = _filled_lines(block)
            records = _decode(block, record, name)[:limit]
            if len(lines[:limit]) != len(records):
                _refuse_first_fault(block, name)
            columns = {
                field.removeprefix("field_"): _as_text(map(attrgetter(field), records), name)
                for field in fields
            }
            yield pl.DataFrame({"line": lines[:limit]} | columns)

    return Table(name, headings, rows, "row" if is_array else "line", by_name=True) if headings else None


def _as_lines(array: str, name: str) -> Iterator[TextBlock]:
    try:
        records = msgspec.json.decode(array, type=list[Raw])
    except _FAULTS as error:
        raise unreadable(name, "a JSON array", error) from None
    for first in range(0, len(records), 10_000):
        lines = (bytes(record).replace(b"\n", b" ") + b"\n" for record in records[first : first + 10_000])
        yield TextBlock(first + 1, b"".join(lines).decode())


def _fields(blocks: Iterable[TextBlock], name: str, layout: Layout) -> tuple[str, ...]:
    """Every key, in order of first appearance. Spark leaves out a null, so any row may bring a new one."""
    keys: dict[str, None] = {}
    for block in blocks:
        keys |= dict.fromkeys(chain.from_iterable(_decode(block, dict[str, Raw], name)))
    if len(keys) <= MAX_FIELDS:
        return tuple(keys)
    note(f"{name} has {len(keys):,} fields. Only {MAX_FIELDS} are read, and those that options name.")
    asked = {*map(plain, layout.headings)}
    return tuple(
        key
        for at, key in enumerate(keys)
        if at < MAX_FIELDS or plain(key) in asked or any(is_usual(key, meaning) for meaning in USUAL)
    )


def _decode(block: TextBlock, record: Any, name: str) -> list[Any]:
    try:
        return msgspec.json.Decoder(record).decode_lines(block.text)
    except _FAULTS as error:
        _refuse_first_fault(block, name)
        raise unreadable(name, "JSON Lines", error) from None


def _refuse_first_fault(block: TextBlock, name: str) -> None:
    for line, text in enumerate(block.text.split("\n"), block.line):
        try:
            msgspec.json.decode(text.strip() or "{}", type=dict[str, Raw])
        except RecursionError:
            raise DataError(
                f"{name}, line {line}: the JSON is nested about 1,000 deep. Flatten it."
            ) from None
        except msgspec.MsgspecError:
            constant = next((word for word in ("NaN", "Infinity") if word in text), None)
            cause = "not a JSON object. JSON Lines has one on each line"
            cause = f"{constant} is not JSON. Write null for a missing number" if constant else cause
            raise DataError(f"{name}, line {line}: {cause}.") from None


def _filled_lines(block: TextBlock) -> pl.Series:
    lines = pl.Series([block.text]).str.split("\n").item()
    return lines.str.contains(r"\S").arg_true() + block.line


def _as_text(values: Iterable[Raw], name: str) -> pl.Series:
    """Strings without their quotes, numbers as written, and arrays and objects as Hive stores them."""
    written = pl.Series([b"\n".join(values).decode()]).str.split("\n").item()
    text = written.replace("null", "").str.strip_prefix('"').str.strip_suffix('"')
    hard = written.str.contains(r"^[\[{]|\\").arg_true()
    try:
        cells = [_cell(value) for value in written.gather(hard)]
    except _FAULTS as error:
        raise unreadable(name, "JSON", error) from None
    return text.scatter(hard, pl.Series(cells, dtype=pl.String))


def _cell(written: str) -> str:
    if written[0] not in "[{":
        return _element(written) or ""
    value = _ONE_LEVEL.decode(written)
    if isinstance(value, dict):
        return flattened({key: _element(bytes(part).decode()) for key, part in value.items()}).replace(
            "\0", " "
        )
    return flattened([_element(bytes(part).decode()) for part in value])


def _element(written: str) -> str | None:
    if written[0] == '"':
        return msgspec.json.decode(written).replace("\0", " ")  # NUL separates the ids of a model
    return None if written == "null" else written
