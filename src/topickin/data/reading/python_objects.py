"""Python's lists, series and matrices as input, and which reader an input needs."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from topickin.data.id_map import IdMap
from topickin.data.reading.text_folders import is_text_folder
from topickin.data.recipe import ReadOptions
from topickin.errors import DataError
from topickin.io import files
from topickin.io.ids import as_id
from topickin.notes import note


class Documents(list[Any]):
    """Texts, or lists of tokens. Without `ids` they are numbered by row."""

    def __init__(self, documents: Iterable[Any], ids: IdMap | None = None) -> None:
        super().__init__(documents)
        self.ids = ids


def as_documents(data: Any, options: ReadOptions | None = None) -> Any:
    """Any collection of documents as `Documents`, and records as a frame. Other input stays as it is."""
    if isinstance(data, Documents) or files.is_path(data):
        return data
    keys = None
    if isinstance(data, Mapping):  # else it maps headings to columns
        holds_sequences = options is not None and options.format == "sequences"
        if not holds_sequences and not all(isinstance(text, str) for text in data.values()):
            return data
        keys, data = list(data), list(data.values())
    elif isinstance(data, pl.Series):
        data = data.to_list()
    elif getattr(data, "ndim", None) == 1 and hasattr(data, "tolist"):
        keys = _own_index(data)
        data = (data.astype(object).where(data.notna(), None) if hasattr(data, "notna") else data).tolist()
    elif isinstance(data, Iterable) and not any(hasattr(data, name) for name in ("shape", "read", "decode")):
        data = list(data)
    else:
        return data
    if not data:
        raise DataError("The list of documents is empty.")
    if all(isinstance(record, dict) for record in data):
        return pl.DataFrame(data, infer_schema_length=None, strict=False)
    if is_texts_list(data):
        data = [_storable(text) if isinstance(text, str) else "" for text in data]
    return Documents(data, _ids(keys))


def is_texts_list(data: Any) -> bool:
    if not isinstance(data, list):
        return False
    return all(text is None or isinstance(text, str | float) for text in data)  # NaN is a missing text


def is_matrix(data: Any) -> bool:
    return hasattr(data, "tocoo") or (isinstance(data, np.ndarray) and data.dtype.kind in "biuf")


def is_cut(data: Any, options: ReadOptions) -> bool:
    """Whether the input is documents that are already tokenised."""
    is_token_lists = isinstance(data, list) and not is_texts_list(data) and options.format != "sequences"
    return options.format in ("tokens", "ldac") or is_token_lists or is_matrix(data)


def is_text(data: Any, options: ReadOptions) -> bool:
    """Whether the input is raw texts: a table of them, a folder or a list."""
    if options.format is not None:
        return options.format == "text"
    return (
        is_texts_list(data)
        or (options.models_text and options.items is None)
        or is_text_folder(data, options)
    )


def _own_index(series: Any) -> list[Any] | None:
    """The index of a pandas Series, unless it is the unnamed 0, 1, 2... that pandas gives every one."""
    index = getattr(series, "index", None)
    if index is None or (index.name is None and index.tolist() == list(range(len(index)))):
        return None
    return index.tolist()


def _ids(keys: list[Any] | None) -> IdMap | None:
    if keys is None:
        return None
    ids = [_storable(as_id(key)) for key in keys]
    if len(set(ids)) == len(ids) and all(ids):
        return IdMap.of(ids)
    note("The index does not tell the documents apart, so they are numbered by row.")
    return None


def _storable(text: str) -> str:
    return text.replace("\0", " ").encode(errors="replace").decode()
