"""Whatever the layout, the counts that a sampler holds are those of its assignments."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import llvmlite.binding
import numpy as np
import pytest
from sampling import generated, log_joint, numbered, recount, started, symmetric

from topickin.lda.gibbs.grid import in_units
from topickin.lda.gibbs.plan import Plan
from topickin.lda.options import TrainOptions
from topickin.lda.run import Run, State

MIXED = numbered([*generated(80, 12), [], *generated(2, 400, seed=1), []], vocabularies=[25, 35])
CORPORA = {
    "short, long and empty documents": (MIXED, 13, 3),
    "one topic": (MIXED, 1, 2),
    "more topics than words": (MIXED, 100, 2),
    "a single token": (numbered([[0]]), 5, 1),
    "a grid larger than the corpus": (numbered([[0, 1], [1]]), 3, 7),
    "counts past 65,535": (numbered([[0] * 140_000, [1, 0]]), 2, 1),
}

layouts = pytest.mark.parametrize(
    ("sparse", "rows_are_documents"), [(False, True), (False, False), (True, True), (True, False)]
)


def assert_counts_are_a_recount(sampler, corpus, weights):
    topics, state = sampler.grid.plan.topics, sampler.assignments(0)
    amounts = 1 if weights is None else in_units(weights, sampler.grid.unit)
    sides = (
        (True, corpus.token_documents(), len(corpus.documents)),
        (False, corpus.words, corpus.modality_starts[-1]),
    )
    for of_documents, owners, rows in sides:
        held = np.zeros((1, rows, topics), np.float32)
        sampler.add_counts(held, of_documents, 0)
        np.testing.assert_array_equal(held[0], recount(owners, state, (rows, topics), amounts))
    modalities = np.searchsorted(corpus.modality_starts[1:], corpus.words, "right")
    totals = sampler.chains[0].totals
    np.testing.assert_array_equal(totals, recount(modalities, state, totals.shape, amounts))


@layouts
@pytest.mark.parametrize("case", CORPORA)
def test_counts_equal_a_recount(case, sparse, rows_are_documents):
    corpus, topics, grid = CORPORA[case]
    plan = Plan(topics, grid, 1 if sparse else 32, sparse, rows_are_documents)
    sampler = started(corpus, plan, symmetric(topics, modalities=len(corpus.modalities)), threads=2)
    for sweep in range(4):
        sampler.sweep(sweep)
    assert_counts_are_a_recount(sampler, corpus, None)


@layouts
def test_decimal_weights_do_not_drift(sparse, rows_are_documents):
    weights = np.random.default_rng(0).lognormal(0, 1.5, len(MIXED.words)).astype(np.float32)
    plan = Plan(11, 2, 1 if sparse else 32, sparse, rows_are_documents)
    sampler = started(MIXED, plan, symmetric(11, modalities=2), weights=weights)
    for sweep in range(200):
        sampler.sweep(sweep)
    assert_counts_are_a_recount(sampler, MIXED, weights)


@layouts
def test_a_sweep_depends_on_the_assignments_alone(sparse, rows_are_documents):
    plan, priors = Plan(11, 2, 1 if sparse else 32, sparse, rows_are_documents), symmetric(11, modalities=2)
    unbroken = started(MIXED, plan, priors)
    for sweep in range(5):
        unbroken.sweep(sweep)
    restarted = started(MIXED, plan, priors, [unbroken.assignments(0)])
    for sampler in (unbroken, restarted):
        sampler.sweep(5)
    np.testing.assert_array_equal(unbroken.assignments(0), restarted.assignments(0))


def test_a_full_topic_list_leaves_the_next_row_alone():
    """A heavy prior on one topic fills the first row's list with it, and then a rare topic needs an entry."""
    corpus, alpha = numbered([[0] * 3000, [0] * 2000]), np.r_[1e4, np.full(31, 10.0)]
    priors, plan = replace(symmetric(32), alpha=alpha), Plan(32, 1, 1, True, True)
    start = np.r_[np.zeros(3000), np.ones(2000)].astype(np.uint16)
    shares = []
    for kernel in (plan, replace(plan, sparse=False)):
        sampler = started(corpus, kernel, priors, [start] * 20)
        sampler.sweep(0)
        states = np.array([sampler.assignments(chain) for chain in range(20)])
        shares.append(recount(np.tile(corpus.token_documents(), 20), states.ravel(), (2, 32)) / states.size)
    np.testing.assert_allclose(*shares, atol=0.003)


@layouts
def test_the_reported_likelihood_is_the_textbook_one(sparse, rows_are_documents):
    priors = symmetric(6, modalities=2)
    sampler = started(MIXED, Plan(6, 2, 1, sparse, rows_are_documents), priors)
    run = Run(sampler, MIXED, None, TrainOptions(alpha=0.2, beta=0.05), State((priors,), 5))
    while not run.finished:
        run.advance()
    exact = log_joint(MIXED, run.assignments()[0], priors) / len(MIXED.words)
    assert run.state.checks[-1][1][0] == pytest.approx(exact, abs=1e-3)


def test_the_unrolled_kernel_draws_the_same(monkeypatch):
    states = []
    for tokens in (10**9, 0):
        monkeypatch.setattr("topickin.lda.gibbs.chain._TOKENS_TO_UNROLL", tokens)
        sampler = started(MIXED, Plan(21, 2, 32, False, True), symmetric(21, modalities=2))
        for sweep in range(5):
            sampler.sweep(sweep)
        states.append(sampler.assignments(0))
    np.testing.assert_array_equal(*states)


def test_narrow_counts_draw_the_same_as_wide_ones():
    plan, priors = Plan(21, 2, 32, False, True), symmetric(21, modalities=2)
    narrow, wide = started(MIXED, plan, priors), started(MIXED, plan, priors)
    wide.grid = replace(wide.grid, row_type=np.int32, column_type=np.int32)
    wide.start(1)
    wide.set_priors([priors])
    for sweep in range(5):
        narrow.sweep(sweep)
        wide.sweep(sweep)
    assert (narrow.chains[0].table.itemsize, wide.chains[0].table.itemsize) == (2, 4)
    np.testing.assert_array_equal(narrow.assignments(0), wide.assignments(0))


_DRAWS = """
from sampling import generated, numbered, started, symmetric
from topickin.lda.gibbs.plan import Plan
sampler = started(numbered(generated(80, 12)), Plan(40, 2, 32, False, True), symmetric(40))
for sweep in range(5):
    sampler.sweep(sweep)
print(sampler.assignments(0).tolist())
"""


def test_a_processor_without_avx512_draws_the_same(tmp_path, capsys):
    if not llvmlite.binding.get_host_cpu_features().get("avx512f"):
        pytest.skip("this processor has no AVX-512 to compare with")
    exec(_DRAWS)
    narrower = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output(
        [sys.executable, "-c", _DRAWS], cwd=Path(__file__).parents[1], env=os.environ | narrower, text=True
    )
    assert printed == capsys.readouterr().out
