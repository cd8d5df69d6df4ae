"""Rows and texts that come again. Exports overlap, so the same one changes nothing and a changed one wins."""

from typing import NamedTuple

import numpy as np
import polars as pl

from topickin.data.arrays import spans
from topickin.data.corpus import Corpus
from topickin.notes import counted, note

_KEY = ["document", "word", "time"]


class Arrivals(NamedTuple):
    """New tokens, with their documents and words numbered as in the corpus that they join."""

    documents: np.ndarray
    words: np.ndarray
    values: np.ndarray | None
    """None if the new data has no weights."""
    times: np.ndarray | None


def compare(
    corpus: Corpus, arrivals: Arrivals, keep_repeats: bool, by_time: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the tokens of `corpus` that are replaced, and of the arrivals that it already holds.

    With `by_time`, a pair at a new time is a new row. With `keep_repeats` every row is, but no text.
    """
    held, new = _held(corpus, arrivals.documents), _frame(corpus, np.arange(len(arrivals.words)), arrivals)
    is_text = pl.col("modality").is_in([at for at, its in enumerate(corpus.modalities) if its.text])
    found = [_compare_texts(held.filter(is_text), new.filter(is_text), corpus.user_ids is None)]
    if not keep_repeats:
        # The words of a document have no times of their own.
        time = pl.col("time") * (pl.col("modality") == 0) * (by_time and corpus.user_ids is not None)
        held, new = (tokens.filter(~is_text).with_columns(time) for tokens in (held, new))
        found.append(_compare_rows(held, new, has_weights=arrivals.values is not None))
    replaced, repeated = (pl.concat(frames)["token"].to_numpy() for frames in zip(*found, strict=True))
    return replaced, repeated


def matching_rows(log: Corpus, other: Corpus, by_time: bool) -> np.ndarray:
    """A mask of the tokens of `log` whose user and item, and maybe time, are those of a row of `other`.

    Either corpus may be a log or a collective one.
    """
    assert log.user_ids is not None and other.user_ids is not None
    is_row = other.words < other.modality_starts[1]
    sides = other.token_documents()[is_row], other.words[is_row]
    users, items = sides if other.is_log else sides[::-1]
    users, items = (
        log.user_ids.positions(other.user_ids)[users],
        log.item_ids.positions(other.item_ids)[items],
    )
    known = (users >= 0) & (items >= 0)
    documents, words = (users[known], items[known]) if log.is_log else (items[known], users[known])
    times = None if other.times is None else other.times[is_row][known]
    wanted = _frame(log, np.arange(len(words)), Arrivals(documents, words, None, times))
    mask = np.zeros(len(log.words), bool)
    mask[_held(log, documents).join(wanted, _KEY if by_time else _KEY[:2], "semi")["token"].to_numpy()] = True
    return mask


def _compare_rows(
    held: pl.DataFrame, new: pl.DataFrame, has_weights: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    again = new.join(held, _KEY, "semi")
    reweighted = again.join(held, [*_KEY, "value"], "anti") if has_weights else again.clear()
    repeated = again.join(reweighted, _KEY, "anti")
    if len(repeated):
        note(f"Skipped {counted(len(repeated), 'row')} that the model already holds.")
    if len(reweighted):
        note(f"Gave a new weight to {counted(reweighted.n_unique(_KEY), 'pair')} that the model holds.")
    return held.join(reweighted, _KEY, "semi"), repeated


def _compare_texts(
    held: pl.DataFrame, new: pl.DataFrame, with_facts: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Texts are compared as bags of words; `with_facts`, also by their weight and time."""
    key, facts = ["document", "modality"], ["value", "time"] if with_facts else []
    before, after = (
        tokens.group_by(key).agg(pl.col("word").sort(), pl.col(facts).first()) for tokens in (held, new)
    )
    again = after.join(before, key, "semi")
    same = again.join(before, [*key, "word", *facts], "semi")
    if len(again):
        note(
            f"Skipped {counted(len(same), 'unchanged text')} and replaced {len(again) - len(same):,} changed."
        )
    return held.join(again, key, "semi").join(same, key, "anti"), new.join(same, key, "semi")


def _held(corpus: Corpus, documents: np.ndarray) -> pl.DataFrame:
    """The tokens of some documents, which may repeat."""
    documents = np.flatnonzero(np.bincount(documents))
    firsts = corpus.indptr[documents]
    sizes = corpus.indptr[documents + 1] - firsts
    at = spans(firsts, sizes)
    values, times = (None if array is None else array[at] for array in (corpus.values, corpus.times))
    return _frame(corpus, at, Arrivals(documents.repeat(sizes), corpus.words[at], values, times))


def _frame(corpus: Corpus, positions: np.ndarray, tokens: Arrivals) -> pl.DataFrame:
    count = len(positions)
    return pl.DataFrame(
        {
            "token": positions.astype(np.uint32),
            "document": tokens.documents.astype(np.uint32),
            "word": tokens.words.astype(np.uint32),
            "modality": np.searchsorted(corpus.modality_starts, tokens.words, "right") - 1,
            "value": np.ones(count, np.float32) if tokens.values is None else tokens.values,
            "time": np.zeros(count) if tokens.times is None else tokens.times,
        }
    )
