"""The public model: what is left of a model when everything about single users is taken out."""

from dataclasses import replace

import numpy as np

from topickin.data.corpus import user_token_count, with_recipe
from topickin.data.id_map import IdMap
from topickin.data.subsets import keep_words
from topickin.storage.schema import Trained


def public_model(model: Trained) -> Trained:
    """`model` with no user id, no history and no sampler state."""
    corpus = with_recipe(model.corpus, where=None, min_users=None)
    if corpus.is_log:
        nobody = np.zeros(1, np.int64)
        corpus = replace(corpus, documents=IdMap(), indptr=nobody, words=corpus.words[:0])
    elif corpus.is_collective:
        corpus = keep_words(corpus, np.arange(corpus.modality_starts[-1]) >= user_token_count(corpus))
    return replace(
        model,
        corpus=replace(corpus, values=None, times=None, waiting=None),
        chains=tuple(replace(chain, assignments=None) for chain in model.chains),
    )
