"""Corpora written out by hand, and read back in the same form."""

import io

import numpy as np
import polars as pl

from topickin.data.corpus import Corpus, ItemTable, Modality
from topickin.data.id_map import IdMap
from topickin.text.settings import TextSettings


def corpus_of(documents, roles=("words",), **fields):
    """`documents` maps an id to its tokens. With users and words, those that begin with `u` are users."""
    tokens = [token for document in documents.values() for token in document]
    vocabularies = [
        [
            token
            for token in dict.fromkeys(tokens)
            if len(roles) == 1 or (token[0] == "u") == (role == "users")
        ]
        for role in roles
    ]
    numbers = {word: number for number, word in enumerate(w for words in vocabularies for w in words)}
    return Corpus(
        IdMap.of(documents),
        tuple(
            Modality(role, role, IdMap.of(words), TextSettings() if role == "words" else None)
            for role, words in zip(roles, vocabularies, strict=True)
        ),
        np.cumsum([0, *map(len, documents.values())]),
        np.array([numbers[token] for token in tokens], np.uint32),
        **fields,
    )


def log_of(documents, **fields):
    return corpus_of(documents, ("items",), **fields)


def collective_of(documents, **fields):
    return corpus_of(documents, ("users", "words"), **fields)


def vocabulary_of(corpus):
    return [word for kind in corpus.modalities for word in kind.vocabulary]


def contents(corpus):
    assert (corpus.indptr.dtype, corpus.words.dtype) == (np.int64, np.uint32)
    assert corpus.indptr[-1] == len(corpus.words)
    vocabulary = vocabulary_of(corpus)
    spans = zip(corpus.documents, corpus.indptr[:-1], corpus.indptr[1:], strict=True)
    return {name: [vocabulary[word] for word in corpus.words[start:end]] for name, start, end in spans}


def table_of(names, **columns):
    buffer = io.BytesIO()
    pl.DataFrame(columns).write_parquet(buffer)
    return ItemTable(IdMap.of(names), None, buffer.getvalue())


def columns_of(corpus):
    return pl.read_parquet(corpus.items.columns).to_dict(as_series=False)
