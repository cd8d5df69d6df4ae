"""Cutting a batch of a column's texts. Helper processes run this, so it imports little."""

from typing import NamedTuple

import numpy as np
import polars as pl

from topickin.text.settings import TextSettings
from topickin.text.tokeniser import tokeniser_for


class CutBatch(NamedTuple):
    words: pl.Series
    """The distinct words, in the order of their first tokens."""
    numbers: np.ndarray
    """For each token, its position in `words`."""
    sizes: np.ndarray
    """For each text, how many tokens it has."""


def cut_batch(settings: TextSettings | None, texts: pl.Series) -> CutBatch:
    """Without `settings` the words came already cut, with spaces between them."""
    if settings is None:
        lists = texts.str.extract_all(r"\S+")
        words = lists.explode(empty_as_null=False, keep_nulls=False)
        return CutBatch(words, np.arange(len(words)), lists.list.len().fill_null(0).to_numpy())
    stream = tokeniser_for(settings).tokenise(texts.to_list())
    used = pl.Series(stream.numbers).unique(maintain_order=True)
    places = np.zeros(len(stream.words), np.uint32)
    places[used.to_numpy()] = np.arange(len(used))
    words = pl.Series(stream.words, dtype=pl.String).gather(used)
    return CutBatch(words, places[stream.numbers], np.bincount(stream.rows, minlength=len(texts)))
