"""Tokens a second and likelihood per sweep, at 50 topics."""

from dataclasses import replace
from statistics import fmean

import numpy as np
from speed_tools import BETA, HEADING, Bench, Ours, Rows, Tomotopy, rate_row, rates, seconds, token_lists

_ALPHAS = {"reference log": 0.2, "nips": 0.1, "ap": 0.1, "app-descriptions": 0.1, "headlines": 0.1}
_TARGETS = {"reference log": "30", "nips": "8"}


def sampling(bench: Bench) -> Rows:
    yield HEADING
    for name, alpha in _ALPHAS.items():
        corpus = bench.corpus(name)
        ours, theirs = rates(Ours(corpus, 50, alpha), Tomotopy(token_lists(corpus), 50, alpha), rounds=9)
        yield rate_row(name, ours, "tomotopy", theirs, _TARGETS.get(name, "4"))


def likelihood(bench: Bench) -> Rows:
    yield "log-likelihood a token, mean of 3 seeds", "sweeps", "topickin", "tomotopy"
    for name, alpha in _ALPHAS.items():
        corpus = bench.corpus(name)
        sweeps, documents, reached = 200 if corpus.is_log else 100, token_lists(corpus), ([], [])
        for seed in range(3):
            pair = Ours(corpus, 50, alpha, seed), Tomotopy(documents, 50, alpha, seed)
            for sampler, values in zip(pair, reached, strict=True):
                sampler.train(sweeps)
                values.append(sampler.likelihood())
        yield name, str(sweeps), *(f"{fmean(values):.3f}" for values in reached)


def variants(bench: Bench) -> Rows:
    from tomotopy import TermWeight
    from topica import TopicsOverTime

    yield HEADING
    both, dated = bench.corpus("citeulike-words"), bench.corpus("sotu-dates")
    one_kind = replace(both, modalities=(replace(both.modalities[1], vocabulary=_all_labels(both)),))
    collective, plain = rates(Ours(both, 50, 0.1), Ours(one_kind, 50, 0.1), sweeps=30)
    yield rate_row("collective, citeulike", collective, "plain", plain, "0.7")

    undated, documents = replace(dated, times=None, time_format=None), token_lists(dated)
    timed, weighted, plain, idf = rates(
        Ours(dated, 50, 0.1),
        Ours(undated, 50, 0.1, weighting="tfidf"),
        Ours(undated, 50, 0.1),
        Tomotopy(documents, 50, 0.1, tw=TermWeight.IDF),
        sweeps=20,
    )
    yield rate_row("weighted, sotu", weighted, "plain", plain, "0.7")
    yield rate_row("weighted, sotu", weighted, "tomotopy IDF", idf, "4")
    yield rate_row("time, sotu", timed, "plain", plain, "0.5")
    years = (dated.times[dated.indptr[:-1]] / np.ptp(dated.times)).tolist()
    short, long = (
        seconds(lambda n=n: TopicsOverTime(50, alpha=0.1, beta=BETA).fit(documents, years, iters=n))
        for n in (2, 12)
    )
    yield rate_row("time, sotu", timed, "topica", len(dated.words) * 10 / (long - short) / 1e6, "4")


def _all_labels(corpus):
    return type(corpus.documents)(b"".join(kind.vocabulary.packed for kind in corpus.modalities))
