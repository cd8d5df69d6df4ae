"""A model as the arguments of `pyLDAvis.prepare`."""

from collections import Counter
from typing import Any

import numpy as np

from topickin.model.estimates import topic_shares, word_lines
from topickin.queries.topics import word_labels
from topickin.queries.view import View


def pyldavis_inputs(view: View) -> dict[str, Any]:
    """pyLDAvis uses documents only to size the topics, so it gets them pooled into one, and no user."""
    counts = view.shown.word_counts.dense().T.astype(np.float64)
    frequencies = counts.sum(axis=0)
    for kind, lines in word_lines(view.corpus).items():
        counts[:, lines] += view.shown.priors.beta[kind]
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
        spans = word_lines(corpus).items()
        terms = [(word, corpus.kinds[kind].name) for kind, lines in spans for word in words[lines]]
    uses = Counter(term for term, _ in terms)
    return [term if uses[term] == 1 else f"{term} ({detail})" for term, detail in terms]
