"""A folder in which each file is a document, as opposed to a folder with the parts of one table."""

import mimetypes
import re
from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl

from topickin.data.recipe import ReadOptions
from topickin.io import files
from topickin.io.layout import Layout
from topickin.notes import counted, note

_PROSE = r"\.(md|markdown|mdx|rst|adoc|org|tex|text|html?|eml|wiki)"
_TABLE = r"\.(csv|tsv|tab|dat|json|jsonl|ndjson|parquet|pq|orc|avro|xls[xmb]?|log)"
_COMPRESSED = r"(\.(gz|bz2|xz|zst|lz4|snappy|deflate))?"
_PART = r"part[-_]?(r-|m-)?\d.*|\d{6}_\d+.*|bucket_\d+.*|\d{8}_\d{6}_\d{5}_.*"
"""How Spark, MapReduce, Hive and Trino name the parts that they write."""
_TYPES = mimetypes.MimeTypes()


def is_text_folder(data: Any, options: ReadOptions) -> bool:
    """Whether most of a folder's files are documents.

    Markdown and the like always are. A `.txt` file may be part of a log, unless an option asks for text.
    A file with no telling suffix may be part of a table of texts, if an option names a column of it.
    """
    if not files.is_path(data) or (parts := files.parts_of(data)) == [data]:
        return False
    names = [Path(part).name for part in parts if _may_be_text(Path(part).name)]
    documents = [name for name in names if not _ends(name, _TABLE) and not re.fullmatch(_PART, name)]
    prose, plain = (sum(_ends(name, suffix) for name in documents) for suffix in (_PROSE, r"\.txt"))
    if 2 * prose > len(names):
        return True
    if options.models_text and 2 * (prose + plain) > len(names):
        return True
    asks_for_text = options.text == ("text",) or (options.format == "text" and not options.text)
    is_table = any(given is not None for given in (options.sep, options.header, options.id))
    return asks_for_text and not is_table and 2 * len(documents) > len(names)


def read_text_folder(folder: Any, layout: Layout) -> pl.DataFrame:
    """A row for each document: its path without the suffix as `id`, its `text`, and its `folder`."""
    parts = {Path(part).relative_to(folder).as_posix(): part for part in files.parts_of(folder)}
    paths = {name: part for name, part in parts.items() if _may_be_text(name) and not _ends(name, _TABLE)}
    if others := sorted(parts.keys() - paths.keys()):
        note(f"{folder}: skipped {counted(len(others), 'file')} with no prose, such as {others[0]}.")
    names = [name.encode(errors="replace").decode() for name in paths]
    stems = [re.sub(rf"(?i)({_PROSE}|\.txt){_COMPRESSED}$", "", name) for name in names]
    uses = Counter(stems)
    return pl.DataFrame(
        {
            "id": [stem if uses[stem] == 1 else name for stem, name in zip(stems, names, strict=True)],
            "text": [
                files.read_text(path, layout.encoding, "encoding", layout.earlier_encoding)
                for path in paths.values()
            ],
            "folder": [name.rpartition("/")[0] for name in names],
        }
    )


def _ends(name: str, suffix: str) -> bool:
    return bool(re.search(f"(?i){suffix}{_COMPRESSED}$", name))


def _may_be_text(name: str) -> bool:
    """Not a picture, a PDF or the like. Python's own table of types is the same on every machine."""
    kind = _TYPES.guess_type(name)[0]
    return kind is None or kind.startswith("text/") or _ends(name, f"({_PROSE}|{_TABLE}|\\.xml|\\.\\d+)")
