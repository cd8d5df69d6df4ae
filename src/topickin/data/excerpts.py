"""The opening of each item's raw text, which a model keeps so that results can show a snippet."""

from collections.abc import Sequence

import polars as pl

from topickin.data.id_map import IdMap
from topickin.data.scattered import by_pieces

_CHARACTERS_IN_ALL, _LEAST_CHARACTERS = 2**23, 120


def excerpts(columns: Sequence[pl.Series]) -> IdMap:
    """One for each row, from its texts in turn. The more rows there are, the shorter each is."""
    length = _length(len(columns[0]))
    openings = [_openings(column, length) for column in columns]
    joined = pl.select(pl.concat_str(openings, separator=" ", ignore_nulls=True)).to_series()
    return IdMap.from_series(joined.str.strip_chars().str.head(length))


def trimmed(texts: IdMap, rows: int | None = None) -> IdMap:
    """Excerpts cut to the length that suits a model of so many `rows`; by default, of just these."""
    return IdMap.from_series(texts.to_series().str.head(_length(rows or len(texts))))


def _length(rows: int) -> int:
    return max(_LEAST_CHARACTERS, _CHARACTERS_IN_ALL // max(1, rows))


@by_pieces(pl.concat)
def _openings(texts: pl.Series, length: int) -> pl.Series:
    return texts.str.strip_chars().str.head(length).str.replace_all("\0", " ", literal=True)
