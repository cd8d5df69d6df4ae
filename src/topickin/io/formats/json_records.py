"""Tables written as JSON: an object on each line, or one array of objects."""

import json
from typing import NoReturn

import polars as pl

from topickin.errors import DataError
from topickin.io import files
from topickin.io.files import TextBlock
from topickin.io.formats.frames import frame_table
from topickin.io.layout import Layout
from topickin.io.outputs import PathLike
from topickin.io.tables import Table, unreadable

_FAULTS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


def read_json_array(stream: files.Stream, path: PathLike, layout: Layout) -> Table:
    blocks, name = (
        files.blocks_of(stream, path, layout.encoding, layout.option("encoding")),
        files.name_of(path),
    )
    try:
        frame = pl.read_json("".join(block.text for block in blocks).encode(), infer_schema_length=None)
    except _FAULTS as error:
        raise unreadable(name, "a JSON array", error) from None
    return frame_table(frame.lazy(), name)


def read_json_lines(stream: files.Stream, path: PathLike, layout: Layout) -> Table:
    blocks, name = (
        files.blocks_of(stream, path, layout.encoding, layout.option("encoding")),
        files.name_of(path),
    )
    try:
        frame = pl.concat([_read(b, name) for b in blocks if not b.text.isspace()], how="diagonal_relaxed")
    except _FAULTS as error:
        raise unreadable(name, "JSON Lines", error) from None
    return frame_table(frame.lazy(), name)


def _read(block: TextBlock, name: str) -> pl.DataFrame:
    try:
        return pl.read_ndjson(block.text.encode(), infer_schema_length=None)
    except _FAULTS:
        for line, record in enumerate(block.text.split("\n"), block.line):
            if record.strip():
                _check_object(record, f"{name}, line {line}")
        raise


def _check_object(record: str, place: str) -> None:
    def refuse(constant: str) -> NoReturn:
        raise DataError(f"{place}: {constant} is not JSON. Write null for a missing number.")

    try:
        is_object = isinstance(json.loads(record, parse_constant=refuse), dict)
    except DataError:
        raise
    except (ValueError, RecursionError):
        is_object = False
    if not is_object:
        raise DataError(f"{place}: not a JSON object. JSON Lines has one on each line.")
