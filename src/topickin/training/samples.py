"""Samples of a corpus, for the work that need not see all of it."""

import numpy as np

from topickin.corpus.arrays import count_ids
from topickin.corpus.corpus import Corpus
from topickin.corpus.editing import keep_documents, keep_words
from topickin.model.trained import first_public_word


def sample_users(corpus: Corpus, tokens: int, generator: np.random.Generator, words: bool = True) -> Corpus:
    """About so many rows of the log, user by user. Every item stays, with its text unless `words` is off."""
    if corpus.is_log:
        return sample_documents(corpus, tokens, generator)
    users, end = first_public_word(corpus), corpus.kind_starts[-1]
    wanted = generator.random(end) * count_ids(corpus.words, end)[:users].sum() < tokens
    wanted[users:] = words
    return keep_words(corpus, wanted)


def sample_documents(corpus: Corpus, tokens: int, generator: np.random.Generator) -> Corpus:
    wanted = generator.random(len(corpus.documents), np.float32) < tokens / len(corpus.words)
    wanted[(corpus.lengths > 0).argmax()] = True
    return keep_documents(corpus, wanted)
