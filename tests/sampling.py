"""Corpora of numbered words, samplers on them, and plain counts to check those against."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import gammaln

from topickin.data.corpus import Corpus, Modality
from topickin.data.id_map import IdMap
from topickin.lda.backend import as_states, thread_backend
from topickin.lda.gibbs.plan import Plan
from topickin.lda.posterior import Priors


@dataclass(frozen=True)
class EveryRowLong(Plan):
    """Sends even the rows of a tiny corpus down the path of long rows."""

    long_row = 2


def numbered(documents, vocabularies=None, **fields):
    words = np.concatenate(documents).astype(np.uint32)
    modalities = tuple(
        Modality(f"kind{number}", "words", IdMap.of(map(str, range(size))))
        for number, size in enumerate(vocabularies or [words.max() + 1])
    )
    starts = np.cumsum([0, *map(len, documents)])
    return Corpus(IdMap.of(map(str, range(len(documents)))), modalities, starts, words, **fields)


def generated(documents, length, topics=4, words=60, seed=0):
    """Documents of uneven length, drawn from LDA itself."""
    random = np.random.default_rng(seed)
    by_topic = random.dirichlet(np.full(words, 0.1), topics)
    mixtures = random.dirichlet(np.full(topics, 0.3), documents)
    return [random.choice(words, random.integers(1, 2 * length), p=mix @ by_topic) for mix in mixtures]


def symmetric(topics, alpha=0.2, beta=0.05, modalities=1):
    return Priors(np.full(topics, alpha), np.full(modalities, beta))


def started(corpus, plan, priors, states=(None,), weights=None, threads=1):
    sampler = thread_backend(corpus, weights, plan, 0, threads)
    sampler.start(len(states), as_states(sampler, [state for state in states if state is not None]))
    sampler.set_priors([priors] * len(states))
    return sampler


def recount(owners, assignments, shape, weights=1):
    counts = np.zeros(shape)
    np.add.at(counts, (owners, assignments), weights)
    return counts


def log_joint(corpus, assignments, priors, seeds=()):
    """log p(words, assignments), straight from the textbook."""
    topics, starts = len(priors.alpha), corpus.modality_starts
    by_document = recount(corpus.token_documents(), assignments, (len(corpus.documents), topics))
    by_word = recount(corpus.words, assignments, (starts[-1], topics))
    beta = np.tile(priors.beta.repeat(np.diff(starts)), (topics, 1))
    for word, topic, weight in seeds:
        beta[topic, word] += weight
    return _log_polya(by_document, priors.alpha) + sum(
        _log_polya(by_word[first:end].T, beta[:, first:end]) for first, end in pairwise(starts)
    )


def _log_polya(rows, prior):
    lengths = gammaln(prior.sum(axis=-1) + rows.sum(axis=1)) - gammaln(prior.sum(axis=-1))
    return (gammaln(rows + prior) - gammaln(prior)).sum() - lengths.sum()
