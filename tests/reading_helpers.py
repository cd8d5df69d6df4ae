"""Ways to read and look at a corpus that the readers' tests share."""

import numpy as np

from topickin.data.reading.new_data import read_like
from topickin.data.reading.read import read_corpus
from topickin.data.recipe import ReadOptions


def read(data, **options):
    return read_corpus(data, ReadOptions(**options))


def documents_of(corpus):
    """Each document's id and its tokens as text."""
    spelled = [word for kind in corpus.modalities for word in kind.vocabulary]
    tokens = np.split(corpus.words, corpus.indptr[1:-1])
    return {id: [spelled[word] for word in words] for id, words in zip(corpus.documents, tokens, strict=True)}


def grouped(pairs):
    documents = {}
    for document, word in pairs:
        documents.setdefault(document, []).append(word)
    return documents


def rows_of(log):
    """The rows of a log corpus: user, item, and the value and the time where it has them."""
    columns = [[log.documents[user] for user in log.token_documents()], log.item_ids.take(log.words)]
    columns += [array.tolist() for array in (log.values, log.times) if array is not None]
    return list(zip(*columns, strict=True))


def like(corpus, data, **options):
    return read_like(data, corpus, ReadOptions(**options))
