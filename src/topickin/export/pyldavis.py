"""A model as the arguments of `pyLDAvis.prepare`."""

from collections import Counter
from typing import Any

import numpy as np

from topickin.data.corpus import word_rows
from topickin.lda.posterior import topic_shares
from topickin.queries.topics import word_labels
from topickin.queries.view import View


def pyldavis_inputs(view: View) -> dict[str, Any]:
    """pyLDAvis uses documents only to size the topics, so it gets them pooled into one, and no user."""
    counts = view.shown.word_counts.dense().T.astype(np.float64)
    frequencies = counts.sum(axis=0)
    for modality, table_rows in word_rows(view.corpus).items():
        counts[:, table_rows] += view.shown.priors.beta[modality]
    shares = np.maximum(topic_shares(view.shown), 1e-12)  # it takes their logarithms
    return {
        "topic_term_dists": counts / counts.sum(axis=1, keepdims=True),
        "doc_topic_dists": (shares / shares.sum())[None],
        "doc_lengths": np.array([frequencies.sum()]),
        "vocab": [term.replace("<", "＜") for term in _terms(view)],  # it puts them in a script unescaped
        "term_frequency": frequencies,
        "sort_topics": False,
    }


def _terms(view: View) -> list[str]:
    """Words, or the names of a log's items. Those that are spelled alike get their kind or id too."""
    corpus = view.corpus
    words = list(word_labels(corpus))
    if corpus.is_log:
        terms = [(name or item, item) for name, item in zip(corpus.items.names or words, words, strict=True)]
    else:
        spans = word_rows(corpus).items()
        terms = [
            (word, corpus.modalities[modality].name)
            for modality, table_rows in spans
            for word in words[table_rows]
        ]
    uses = Counter(term for term, _ in terms)
    return [term if uses[term] == 1 else f"{term} ({detail})" for term, detail in terms]
