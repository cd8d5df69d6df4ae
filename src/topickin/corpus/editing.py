"""Parts of a corpus. Tokens keep their order, and the item table follows the items."""

import io
from dataclasses import replace

import numpy as np

from topickin.corpus.arrays import spans, starts_after, starts_of
from topickin.corpus.corpus import Corpus
from topickin.corpus.items import ItemTable


def keep_tokens(corpus: Corpus, mask: np.ndarray) -> Corpus:
    """The tokens at which `mask` is true. Every document and word stays, even if it is left empty."""
    if mask.all():
        return corpus
    return _with_tokens(corpus, starts_after(corpus.starts, mask), mask)


def _with_tokens(corpus: Corpus, starts: np.ndarray, tokens: np.ndarray) -> Corpus:
    return replace(
        corpus,
        starts=starts,
        words=corpus.words[tokens],
        values=None if corpus.values is None else corpus.values[tokens],
        times=None if corpus.times is None else corpus.times[tokens],
    )


def keep_words(corpus: Corpus, mask: np.ndarray) -> Corpus:
    """The words at which `mask` is true, numbered anew. `mask` covers all kinds; every document stays."""
    if mask.all():
        return corpus
    kept = keep_tokens(corpus, mask[corpus.words])
    masks = np.split(mask, corpus.kind_starts[1:-1])
    return replace(
        kept,
        kinds=tuple(
            replace(kind, vocabulary=kind.vocabulary.keep(wanted))
            for kind, wanted in zip(corpus.kinds, masks, strict=True)
        ),
        words=(np.cumsum(mask) - 1).astype(np.uint32)[kept.words],
        items=_keep_items(corpus.items, masks[0]) if corpus.is_log else corpus.items,
    )


def keep_documents(corpus: Corpus, mask: np.ndarray) -> Corpus:
    """The documents at which `mask` is true. Every word stays."""
    if mask.all():
        return corpus
    firsts = corpus.starts[:-1][mask]
    lengths = corpus.starts[1:][mask] - firsts
    tokens = spans(firsts, lengths)
    return replace(
        _with_tokens(corpus, starts_of(lengths), tokens),
        documents=corpus.documents.keep(mask),
        items=corpus.items if corpus.is_log else _keep_items(corpus.items, mask),
    )


def _keep_items(table: ItemTable, mask: np.ndarray) -> ItemTable:
    columns = table.columns
    if columns is not None:
        import polars as pl

        buffer = io.BytesIO()
        pl.read_parquet(columns).filter(mask).write_parquet(buffer)
        columns = buffer.getvalue()
    return replace(
        table,
        names=None if table.names is None else table.names.keep(mask),
        packages=None if table.packages is None else table.packages.keep(mask),
        columns=columns,
    )
