"""Python's lists, series and matrices as input, and which reader an input needs."""

from typing import Any

import numpy as np
import polars as pl

from topickin.data.reading.item_tables import is_text_folder
from topickin.data.recipe import ReadOptions
from topickin.errors import DataError


def as_documents(data: Any) -> Any:
    """Any sequence of documents as a list."""
    is_column = isinstance(data, pl.Series) or getattr(data, "ndim", None) == 1
    if is_column and hasattr(data, "tolist"):
        data = data.tolist()
    elif is_column or isinstance(data, tuple) or (hasattr(data, "__next__") and not hasattr(data, "read")):
        data = list(data)
    if isinstance(data, list) and not data:
        raise DataError("The list of documents is empty.")
    if isinstance(data, list) and all(isinstance(record, dict) for record in data):
        return pl.DataFrame(data, infer_schema_length=None, strict=False)
    if is_texts_list(data):
        return [
            text.replace("\0", " ").encode(errors="replace").decode() if isinstance(text, str) else ""
            for text in data
        ]
    return data


def is_texts_list(data: Any) -> bool:
    if not isinstance(data, list):
        return False
    given = [text for text in data if text is not None and not isinstance(text, float)]  # NaN is missing
    return all(isinstance(text, str) for text in given)


def is_matrix(data: Any) -> bool:
    return hasattr(data, "tocoo") or (isinstance(data, np.ndarray) and data.dtype.kind in "biuf")


def is_cut(data: Any, options: ReadOptions) -> bool:
    is_token_lists = isinstance(data, list) and not is_texts_list(data)
    return options.format in ("tokens", "ldac") or is_token_lists or is_matrix(data)


def is_text(data: Any, options: ReadOptions) -> bool:
    if options.format is not None:
        return options.format == "text"
    return is_texts_list(data) or (options.models_text and (options.items is None or is_text_folder(data)))
