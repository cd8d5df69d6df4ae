"""Parts of a corpus. Tokens keep their order, and the item table follows the items."""

import io
from dataclasses import replace

import numpy as np

from topickin.data.arrays import count_ids, spans, starts_after, starts_of
from topickin.data.corpus import Corpus, ItemTable, user_token_count
from topickin.data.scattered import by_pieces, joined, offsets_of, take, with_arrays


def keep_tokens(corpus: Corpus, mask: np.ndarray) -> Corpus:
    """The tokens at which `mask` is true. Every document and word stays, even if it is left empty."""
    starts = starts_of(_lengths_after(corpus, mask))
    if starts[-1] == corpus.indptr[-1]:
        return corpus
    return with_arrays(corpus, lambda array: take(array, mask), indptr=starts)


def keep_words(corpus: Corpus, mask: np.ndarray) -> Corpus:
    """The words at which `mask` is true, numbered anew. `mask` covers all modalities; documents stay."""
    if mask.all():
        return corpus
    kept = keep_tokens(corpus, take(mask, corpus.words))
    masks = np.split(mask, corpus.modality_starts[1:-1])
    return replace(
        kept,
        modalities=tuple(
            replace(modality, vocabulary=modality.vocabulary.keep(wanted))
            for modality, wanted in zip(corpus.modalities, masks, strict=True)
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
        indptr=starts_of(corpus.indptr[1:][mask] - corpus.indptr[:-1][mask]),
        documents=corpus.documents.keep(mask),
        items=corpus.items if corpus.is_log else _keep_items(corpus.items, mask),
    )


@by_pieces(joined)
def _lengths_after(corpus: Corpus, mask: np.ndarray) -> np.ndarray:
    return np.diff(starts_after(corpus.indptr, mask))


@by_pieces()
def _tokens_of(corpus: Corpus, documents: np.ndarray) -> np.ndarray:
    wanted = documents[offsets_of(corpus)[0] :][: len(corpus.documents)]
    firsts = corpus.indptr[:-1][wanted]
    return spans(firsts, corpus.indptr[1:][wanted] - firsts)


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
        texts=None if table.texts is None else table.texts.keep(mask),
    )


def sample_users(corpus: Corpus, tokens: int, generator: np.random.Generator, words: bool = True) -> Corpus:
    """Random users with about `tokens` rows in all. Every item stays, and its text if `words` is on."""
    if corpus.is_log:
        return sample_documents(corpus, tokens, generator)
    users, end = user_token_count(corpus), corpus.modality_starts[-1]
    wanted = generator.random(end) * count_ids(corpus.words, end)[:users].sum() < tokens
    wanted[users:] = words
    return keep_words(corpus, wanted)


def sample_documents(corpus: Corpus, tokens: int, generator: np.random.Generator) -> Corpus:
    wanted = generator.random(len(corpus.documents), np.float32) < tokens / len(corpus.words)
    wanted[(corpus.lengths > 0).argmax()] = True
    return keep_documents(corpus, wanted)
