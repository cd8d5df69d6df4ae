"""Parts of a corpus. Tokens keep their order, and the item table follows the items."""

import io
from dataclasses import replace

import numpy as np

from topickin.corpus.arrays import spans, starts_after, starts_of
from topickin.corpus.corpus import Corpus
from topickin.corpus.items import ItemTable
from topickin.corpus.scattered import by_pieces, joined, offsets_of, take, with_arrays


def keep_tokens(corpus: Corpus, mask: np.ndarray) -> Corpus:
    """The tokens at which `mask` is true. Every document and word stays, even if it is left empty."""
    starts = starts_of(_lengths_after(corpus, mask))
    if starts[-1] == corpus.starts[-1]:
        return corpus
    return with_arrays(corpus, lambda array: take(array, mask), starts=starts)


def keep_words(corpus: Corpus, mask: np.ndarray) -> Corpus:
    """The words at which `mask` is true, numbered anew. `mask` covers all kinds; every document stays."""
    if mask.all():
        return corpus
    kept = keep_tokens(corpus, take(mask, corpus.words))
    masks = np.split(mask, corpus.kind_starts[1:-1])
    return replace(
        kept,
        kinds=tuple(
            replace(kind, vocabulary=kind.vocabulary.keep(wanted))
            for kind, wanted in zip(corpus.kinds, masks, strict=True)
        ),
        words=take((np.cumsum(mask) - 1).astype(np.uint32), kept.words),
        items=_keep_items(corpus.items, masks[0]) if corpus.is_log else corpus.items,
    )


def keep_documents(corpus: Corpus, mask: np.ndarray) -> Corpus:
    """The documents at which `mask` is true. Every word stays."""
    if mask.all():
        return corpus
    tokens = _tokens_of(corpus, mask)
    return with_arrays(
        corpus,
        lambda array: take(array, tokens),
        starts=starts_of(corpus.starts[1:][mask] - corpus.starts[:-1][mask]),
        documents=corpus.documents.keep(mask),
        items=corpus.items if corpus.is_log else _keep_items(corpus.items, mask),
    )


@by_pieces(joined)
def _lengths_after(corpus: Corpus, mask: np.ndarray) -> np.ndarray:
    return np.diff(starts_after(corpus.starts, mask))


@by_pieces()
def _tokens_of(corpus: Corpus, documents: np.ndarray) -> np.ndarray:
    wanted = documents[offsets_of(corpus)[0] :][: len(corpus.documents)]
    firsts = corpus.starts[:-1][wanted]
    return spans(firsts, corpus.starts[1:][wanted] - firsts)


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
