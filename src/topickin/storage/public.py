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
    """A mask of a chain's topics that fewer than `min_users` users feed. Their items would be a history."""
    corpus, assignments = model.corpus, model.chains[chain].assignments
    if assignments is None or corpus.user_ids is None or min_users <= 1:
        return np.zeros(model.topics, bool)
    is_row = corpus.words < corpus.modality_starts[1]
    users = corpus.token_documents() if corpus.is_log else corpus.words[is_row]
    pairs = np.sort(pair_keys(assignments[is_row], users))
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 32, minlength=model.topics) < min_users
