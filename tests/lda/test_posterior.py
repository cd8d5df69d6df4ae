"""On six tokens every state can be listed, so the sampler can be held to the exact posterior."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
from sampling import EveryRowLong, log_joint, numbered, started
from scipy.stats import beta as beta_distribution

from topickin.data.arrays import extent
from topickin.lda.gibbs.plan import Plan, choose_plan
from topickin.lda.posterior import Priors
from topickin.lda.seeds import Seed
from topickin.lda.topics_over_time import TIME_BINS, time_bins

TOKENS, CHAINS, SWEEPS = 6, 10, 1000
PLAIN = numbered([[0, 0, 1], [1, 2], [0]])
COLLECTIVE = numbered([[0, 2, 3], [1, 2], [0]], vocabularies=[2, 3])
TIMED = replace(PLAIN, times=np.array([0.0, 2, 5, 6, 8, 10]), time_format="number")

PRIORS = {
    PLAIN: Priors(np.array([0.9, 0.4, 0.6]), np.array([0.5])),
    COLLECTIVE: Priors(np.array([0.9, 0.4]), np.array([0.3, 1.2])),
    TIMED: Priors(np.array([0.9, 0.4]), np.array([0.5]), np.array([[1.1, 1.7], [1.8, 1.2]])),
}


@cache
def posterior(corpus, priors, seeds=()):
    states = np.array(list(product(range(len(priors.alpha)), repeat=TOKENS)))
    logs = np.array([log_joint(corpus, state, priors, seeds) for state in states])
    if priors.time_shapes is not None:
        times = (time_bins(corpus.times, extent(corpus.times)) + 0.5) / TIME_BINS
        a, b = priors.time_shapes.T
        logs += beta_distribution.logpdf(times, a[states], b[states]).sum(axis=1)
    return np.exp(logs) / np.exp(logs).sum()


def frequencies(corpus, plan, live):
    """How often each state comes up. Only the `live` topics have a prior, so no other may be drawn."""
    priors, alpha = PRIORS[corpus], np.zeros(plan.topics)
    alpha[live] = priors.alpha
    start = np.full(TOKENS, live[0], np.uint16)
    sampler = started(corpus, plan, replace(priors, alpha=alpha), [start] * CHAINS)
    states = []
    for sweep in range(SWEEPS):
        sampler.sweep(sweep)
        states += [sampler.assignments(chain) for chain in range(CHAINS)]
    assert np.isin(states, live).all()
    numbers = np.ravel_multi_index(np.searchsorted(live, states).T, [len(live)] * TOKENS)
    return np.bincount(numbers, minlength=len(live) ** TOKENS) / len(states)


def fits(found, expected):
    """Whether the total variation is near that of as many independent draws."""
    perfect = np.random.default_rng(0).multinomial(CHAINS * SWEEPS, expected, 20) / (CHAINS * SWEEPS)
    return np.abs(found - expected).sum() / 2 < np.abs(perfect - expected).sum(axis=1).mean() / 2 + 0.015


CASES = {
    "dense": (PLAIN, Plan(3, 1, 1, False, True), [0, 1, 2]),
    "dense by word": (PLAIN, Plan(3, 1, 1, False, False), [0, 1, 2]),
    "dense, long rows, three vectors": (PLAIN, EveryRowLong(40, 1, 1, False, True), [1, 15, 33]),
    "sparse": (PLAIN, Plan(3, 1, 1, True, True), [0, 1, 2]),
    "sparse by word, two bundles": (PLAIN, Plan(40, 1, 1, True, False), [2, 26, 39]),
    "sparse, listed rows, ten bundles": (PLAIN, EveryRowLong(300, 1, 1, True, True), [5, 70, 261]),
    "sparse by word, listed rows": (PLAIN, EveryRowLong(3, 1, 1, True, False), [0, 1, 2]),
    "collective": (COLLECTIVE, Plan(2, 1, 1, False, True), [0, 1]),
    "collective by word": (COLLECTIVE, Plan(2, 1, 1, False, False), [0, 1]),
    "collective, sparse": (COLLECTIVE, EveryRowLong(2, 1, 1, True, True), [0, 1]),
    "collective, sparse by word": (COLLECTIVE, Plan(2, 1, 1, True, False), [0, 1]),
    "time": (TIMED, Plan(2, 1, 1, False, True), [0, 1]),
    "time by word": (TIMED, Plan(2, 1, 1, False, False), [0, 1]),
    "time, sparse": (TIMED, Plan(2, 1, 1, True, True), [0, 1]),
    "time, sparse by word, listed rows": (TIMED, EveryRowLong(2, 1, 1, True, False), [0, 1]),
}


@pytest.mark.parametrize("case", CASES)
def test_samples_follow_the_enumerated_posterior(case):
    corpus, plan, live = CASES[case]
    found, priors = frequencies(corpus, plan, live), PRIORS[corpus]
    assert fits(found, posterior(corpus, priors))
    assert not fits(found, posterior(corpus, replace(priors, beta=2 * priors.beta))), "the test has no power"


@pytest.mark.parametrize("sparse", [False, True])
def test_a_seeded_prior_follows_the_enumerated_posterior(sparse):
    seeds, priors = (Seed(0, 1, 2.0), Seed(2, 0, 3.0), Seed(4, 0, 1.0)), PRIORS[COLLECTIVE]
    found = frequencies(COLLECTIVE, Plan(2, 1, 1, sparse, True, seeds), [0, 1])
    assert fits(found, posterior(COLLECTIVE, priors, seeds))
    assert not fits(found, posterior(COLLECTIVE, priors, (*seeds[:2], Seed(4, 0, 4.0)))), (
        "the test has no power"
    )


def test_a_small_corpus_gets_the_exact_setting():
    plan = choose_plan(PLAIN, 2)
    assert (plan.grid, plan.batch) == (1, 1)
