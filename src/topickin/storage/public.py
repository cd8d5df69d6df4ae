"""What a public model or a report may show: nothing that rests on only a few users."""

import numpy as np

from topickin.data.arrays import pair_keys
from topickin.storage.schema import Trained

MIN_USERS = 5


def rare_items(model: Trained, min_users: int = MIN_USERS) -> np.ndarray:
    """A mask of the items that have users, but fewer than `min_users`."""
    if model.item_users is None:
        return np.zeros(len(model.corpus.item_ids), bool)
    return (model.item_users > 0) & (model.item_users < min_users)


def rare_topics(model: Trained, min_users: int = MIN_USERS, chain: int = 0) -> np.ndarray:
    """A mask of a chain's topics whose items would be a history.

    They have fewer than `min_users` users, or one who brings most of their rows. Rare items do not count.
    """
    corpus, assignments = model.corpus, model.chains[chain].assignments
    if assignments is None or corpus.user_ids is None or min_users <= 1:
        return np.zeros(model.topics, bool)
    documents = corpus.token_documents()
    users, items = (documents, corpus.words) if corpus.is_log else (corpus.words, documents)
    counted = (corpus.words < corpus.modality_starts[1]) & ~rare_items(model, min_users)[items]
    pairs, rows = np.unique(pair_keys(assignments[counted], users[counted]), return_counts=True)
    topics, largest = pairs >> 32, np.zeros(model.topics, np.int64)
    np.maximum.at(largest, topics, rows)
    is_few = np.bincount(topics, minlength=model.topics) < min_users
    return is_few | (2 * largest > np.bincount(topics, rows, model.topics))
