"""The file formats that hold a table. To add one, write its reader and give it a row in `FORMATS`."""

import re
from collections.abc import Callable
from typing import NamedTuple

from topickin.io import files
from topickin.io.compression import CONTROL_BYTE
from topickin.io.files import PathLike
from topickin.io.formats.delimited import read_delimited
from topickin.io.formats.frames import read_arrow, read_orc, read_parquet
from topickin.io.formats.json_records import read_json
from topickin.io.formats.sheets import read_workbook
from topickin.io.layout import Layout
from topickin.io.tables import Table


class Format(NamedTuple):
    """A file format, told by its content: Hive's files have no suffix."""

    signature: bytes
    """A regular expression that matches the start of such a file."""
    read: Callable[[files.Stream, PathLike, Layout], Table | None]
    """Gives None for a file without rows."""
    is_text: bool = False
    """Whether delimited text might begin in the same way. Then `sep` overrules the signature."""


_GAP = rb"[\s\0\xef\xbb\xbf\xfe\xff]*"  # white space and byte-order marks, in UTF-8 or UTF-16
_REMARKS = rb"((#|//|```)[^\n]*\n)*"  # the JSON reader refuses these, where they would pass as CSV
FORMATS = (
    Format(rb"PAR1\x15", read_parquet),
    Format(rb"ORC" + CONTROL_BYTE, read_orc),
    Format(rb"ARROW1\0", read_arrow),
    Format(rb"PK\x03\x04|\xd0\xcf\x11\xe0", read_workbook),
    Format(_GAP + _REMARKS + rb"(\[" + _GAP + rb")?\{" + _GAP + rb'["}]', read_json, is_text=True),
)


def read_table(stream: files.Stream, path: PathLike, layout: Layout) -> Table | None:
    """The table in one file. A file that has no format's signature is delimited text."""
    with files.explaining(path):
        start = stream.peek(512)
        for form in FORMATS:
            if re.match(form.signature, start, re.DOTALL) and not (form.is_text and layout.sep):
                return form.read(stream, path, layout)
        return read_delimited(stream, path, layout)
