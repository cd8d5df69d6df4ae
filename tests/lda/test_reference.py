"""Batches, the grid and the sparse kernel against Gibbs sampling as the textbook has it."""

import numba
import numpy as np
import pytest
from sampling import generated, log_joint, numbered, recount, started, symmetric

from topickin.lda.gibbs.plan import Plan

TOPICS, CHAINS, SWEEPS, BURN_IN = 10, 8, 160, 80
CORPUS = numbered(generated(300, 20, words=200))
PRIORS = symmetric(TOPICS, 0.5, 0.2)
TOKENS = len(CORPUS.words)


@numba.njit
def reference_sweep(documents, words, assignments, by_document, by_word, alpha, beta, uniforms):
    totals = by_word.sum(axis=0)
    for token in range(len(words)):
        document, word = by_document[documents[token]], by_word[words[token]]
        for counts in (document, word, totals):
            counts[assignments[token]] -= 1
        reached = np.cumsum((document + alpha) * (word + beta) / (totals + len(by_word) * beta))
        assignments[token] = (reached < uniforms[token] * reached[-1]).sum()
        for counts in (document, word, totals):
            counts[assignments[token]] += 1


def is_measured(sweep):
    return sweep >= BURN_IN and sweep % 10 == 0


@pytest.fixture(scope="module")
def reference_likelihoods():
    random, documents, chains = np.random.default_rng(1), CORPUS.token_documents(), []
    for _ in range(CHAINS):
        state, seen = random.integers(TOPICS, size=TOKENS), []
        by_document = recount(documents, state, (len(CORPUS.documents), TOPICS))
        by_word = recount(CORPUS.words, state, (CORPUS.modality_starts[-1], TOPICS))
        for sweep in range(SWEEPS):
            uniforms = random.random(TOKENS)
            reference_sweep(documents, CORPUS.words, state, by_document, by_word, 0.5, 0.2, uniforms)
            if is_measured(sweep):
                seen.append(log_joint(CORPUS, state, PRIORS) / TOKENS)
        chains.append(np.mean(seen))
    return np.array(chains)


@pytest.mark.parametrize("rows_are_documents", [True, False])
@pytest.mark.parametrize(("grid", "batch", "sparse"), [(1, 8, False), (4, 32, False), (4, 1, True)])
def test_the_likelihood_settles_where_the_reference_does(
    reference_likelihoods, grid, batch, sparse, rows_are_documents
):
    sampler = started(CORPUS, Plan(TOPICS, grid, batch, sparse, rows_are_documents), PRIORS, [None] * CHAINS)
    seen = []
    for sweep in range(SWEEPS):
        sampler.sweep(sweep)
        if is_measured(sweep):
            states = (sampler.assignments(chain) for chain in range(CHAINS))
            seen.append([log_joint(CORPUS, state, PRIORS) / TOKENS for state in states])
    found = np.mean(seen, axis=0)
    error = np.sqrt((found.var(ddof=1) + reference_likelihoods.var(ddof=1)) / CHAINS)
    assert abs(found.mean() - reference_likelihoods.mean()) < 4 * error < 0.15
