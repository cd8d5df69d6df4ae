"""Fitting the recommender: its signals on the whole log, and its rerankers on cuts of it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from topickin.data.corpus import Corpus, ItemTable
from topickin.data.interactions import Interactions
from topickin.data.scattered import collected
from topickin.data.subsets import keep_tokens, sample_users
from topickin.data.vocabulary import count_item_users
from topickin.data.weighting import pair_weights, token_weights
from topickin.lda.options import TrainOptions
from topickin.lda.pilots import Pilots, short_chains
from topickin.lda.posterior import Estimate
from topickin.machine import release_memory
from topickin.parallel import run_all
from topickin.progress import Monitor
from topickin.recommend.candidates import Retriever, fit_signals
from topickin.recommend.fitted import FittedRecommender, FittedSignal, Reranker, Task
from topickin.recommend.reranker import Examples, fit_reranker
from topickin.recommend.signals.base import FitOptions, TopicModel
from topickin.recommend.signals.ease import Ease
from topickin.recommend.signals.repeats import has_repeats
from topickin.storage.schema import Trained
from topickin.training.cuts import Cut, Queries, cut_at_random, cuts_in_time, has_usable_times, queries_of
from topickin.training.examples import collect_examples

_SIGNAL_ROWS, _SIGNAL_ROWS_PER_ITEM = 3_000_000, 30
_CUT_ROWS, _CUT_ROWS_PER_ITEM = (400_000, 3_000_000), 20
_CUTS, _AMPLE_USERS = 3, 10_000
_CUT_SWEEPS, _CUT_CHAINS = 50, 2
_LISTS: dict[Task, int] = {"users": 6_000, "also": 3_000, "repeats": 4_000}  # for each reranker to learn from
_STALE_RERANKER, _STALE_SIGNAL = 0.2, 0.05  # changed rows, as a share of the log

ExamplesByTask = dict[Task, list[Examples]]


class Outline(NamedTuple):
    """What fitting needs to know of a model. That is none of its topics, so it need not wait for them."""

    corpus: Corpus
    options: TrainOptions
    topics: int
    chains: int
    changed: int = 0
    """The tokens that updates have changed."""

    @classmethod
    def of(cls, model: Trained) -> "Outline":
        return cls(model.corpus, model.options, model.topics, len(model.chains), model.record.drift.changed)


def fit_recommender(
    model: Outline, earlier: Trained | None, pilots: Callable[[], Pilots], threads: int, monitor: Monitor
) -> FittedRecommender:
    """The recommender of a model with users. After an update, what `earlier` fitted stays until stale."""
    monitor.report("Fitting the signals")
    release_memory()
    at_once = threads if model.chains > 1 else 1  # a job with a single chain is the one that saves memory
    log, options = (
        _signal_log(model),
        FitOptions(threads, has_text=model.corpus.is_collective, at_once=at_once),
    )
    if not has_usable_times(log):
        log = replace(log, times=None)
    lasting, changed = _lasting_signals(model, earlier), model.changed
    signals = cache(partial(fit_signals, log, options, lasting, changed))
    if (kept := _lasting_rerankers(model, earlier)) is not None:
        with _repeatable_blas(with_lapack=Ease.name not in _names(lasting)):
            if _names(signals()) == _names(kept.signals):
                return replace(kept, signals=signals())

    is_repeated = has_repeats(replace(log))  # on a copy, whose cached counts are not held during the replays
    tasks: list[Task] = ["users", "also", "repeats"] if is_repeated else ["users", "also"]
    is_timed = log.times is not None
    with _repeatable_blas():
        replay = _Replay(model, options, monitor)
        # The rerankers come first, since they leave little in memory.
        jobs: list[Callable[[], Any]] = [partial(replay.rerankers, tasks, is_timed, pilots), signals]
        rerankers, fitted = run_all(lambda job: job(), jobs, at_once)
    return FittedRecommender(
        fitted, rerankers["users"], rerankers["also"], rerankers.get("repeats"),
        len(model.corpus.words), changed,
    )  # fmt: skip


def public_recommender(model: Trained, min_users: int, threads: int) -> FittedRecommender | None:
    """The model's recommender, with signals that keep only what rests on `min_users` users or more."""
    if model.recommender is None:
        return None
    log, names = _signal_log(Outline.of(model)), _names(model.recommender.signals)
    if "sequence" not in names or not len(log.items):
        log = replace(log, times=None)
    with _repeatable_blas():
        signals = fit_signals(log, FitOptions(threads, min_users, model.corpus.is_collective))
    return replace(model.recommender, signals=tuple(signal for signal in signals if signal.name in names))


@dataclass(frozen=True)
class _Replay:
    """Fits the rerankers. Each of their examples comes from topics and signals that never saw its answer."""

    model: Outline
    options: FitOptions
    monitor: Monitor

    def rerankers(
        self, tasks: list[Task], is_timed: bool, pilots: Callable[[], Pilots]
    ) -> dict[Task, Reranker | None]:
        jobs, options = dict(enumerate(self._jobs(tasks, is_timed, pilots))), self.options

        def run(number: int) -> ExamplesByTask:
            release_memory()
            return jobs.pop(number)()  # each job's input is freed once it is done

        def reranker_of(task: Task) -> Reranker | None:
            return fit_reranker([batch for part in parts for batch in part.pop(task, ())], options.threads)

        parts = run_all(run, range(len(jobs)), options.at_once)
        self.monitor.report("Fitting the reranker")
        release_memory()
        rerankers = run_all(reranker_of, tasks, options.at_once)
        release_memory()
        return dict(zip(tasks, rerankers, strict=True))

    def _jobs(
        self, tasks: list[Task], is_timed: bool, pilots: Callable[[], Pilots]
    ) -> list[Callable[[], ExamplesByTask]]:
        """One for each cut. They can run side by side."""
        jobs: list[Callable[[], ExamplesByTask]] = [] if is_timed else [lambda: self._of_pilots(pilots())]
        if not is_timed and "repeats" not in tasks:
            return jobs
        generator = np.random.default_rng([self.model.options.seed, 4])
        rows = int(np.clip(_CUT_ROWS_PER_ITEM * len(self.model.corpus.item_ids), *_CUT_ROWS))
        corpus = _sample(self.model.corpus, rows, generator, words=True)
        corpus = corpus if is_timed else replace(corpus, times=None)
        log = Interactions.of(corpus, pair_weights(corpus, corpus.weighting))
        if log.times is None:
            cuts, tasks, chains = [cut_at_random(log, generator)], tasks[2:], _CUT_CHAINS
        else:  # with order alone every user is asked at each cut
            cuts = cuts_in_time(log, _CUTS if log.dated or len(log) < _AMPLE_USERS else 1, generator)
            chains = _CUT_CHAINS * _CUTS // max(1, len(cuts))
        lists = {task: _LISTS[task] // max(1, len(cuts)) for task in tasks}
        return jobs + [partial(self._of_cut, corpus, log, cut, chains, lists) for cut in cuts]

    def _of_pilots(self, pilots: Pilots) -> ExamplesByTask:
        """The runs that chose the number of topics have held out pairs at random already."""
        # How far to trust the topics depends on how many chains agree, so the examples need several too.
        chains_of = pilots.ensemble if self.model.chains > _CUT_CHAINS else pilots.estimates
        split, chains = pilots.split, chains_of(self.model.topics, "Holding out rows")
        queries = queries_of(Interactions.from_matrix(split.known), Interactions.from_matrix(split.hidden))
        return self._collect(
            split.corpus, chains, [queries], {"users": _LISTS["users"], "also": _LISTS["also"]}
        )

    def _of_cut(
        self, corpus: Corpus, log: Interactions, cut: Cut, chains: int, lists: dict[Task, int]
    ) -> ExamplesByTask:
        past, model = keep_tokens(corpus, ~log.token_mask(cut.later, corpus)), self.model
        if not len(past.words):
            return {}
        weights, threads = token_weights(past, past.weighting), self.options.threads
        estimates = short_chains(
            past, weights, model.topics, model.options, threads, self.monitor, "Replaying the log",
            _CUT_SWEEPS, min(chains, model.chains),
        )  # fmt: skip
        return self._collect(past, estimates, cut.queries, lists)

    def _collect(
        self, corpus: Corpus, chains: tuple[Estimate, ...], queries: list[Queries], lists: dict[Task, int]
    ) -> ExamplesByTask:
        users, seed, threads = count_item_users(corpus), self.model.options.seed, self.options.threads
        assert users is not None
        if not users.any() or not any(len(each.firsts) for each in queries):
            return {}
        signals = fit_signals(Interactions.of(corpus), self.options)
        retriever = Retriever(FittedRecommender(signals), TopicModel(corpus, chains, users))
        # A list of new items alone teaches their order, which they seldom show among the others.
        offers = [None, users == 0] if corpus.is_collective else [None]
        return {
            task: collect_examples(retriever, queries, task, offers, most, seed, threads)
            for task, most in lists.items()
        }


def _signal_log(model: Outline) -> Interactions:
    rows = max(_SIGNAL_ROWS, _SIGNAL_ROWS_PER_ITEM * len(model.corpus.item_ids))
    generator = np.random.default_rng([model.options.seed, 3])
    return Interactions.of(_sample(model.corpus, rows, generator, words=False))


def _sample(corpus: Corpus, rows: int, generator: np.random.Generator, words: bool) -> Corpus:
    """Random users with about so many rows, on this machine."""
    bare = replace(corpus, items=ItemTable(), left_out=None, models_time=False)
    return collected(sample_users(bare, rows, generator, words))


def _names(signals: Iterable[FittedSignal]) -> list[str]:
    return [signal.name for signal in signals]


def _lasting_rerankers(model: Outline, earlier: Trained | None) -> FittedRecommender | None:
    """That of `earlier`, if updates have left the model much as it was when its rerankers were fitted."""
    if earlier is None or (fitted := earlier.recommender) is None:
        return None
    is_fresh = model.changed - fitted.changed < _STALE_RERANKER * fitted.rows
    is_alike = (model.topics, model.chains) == (earlier.topics, len(earlier.chains))
    return fitted if is_fresh and is_alike else None


def _lasting_signals(model: Outline, earlier: Trained | None) -> list[FittedSignal]:
    """The signals of `earlier` that have missed only a few rows. None may outlast a removal."""
    if earlier is None or earlier.recommender is None or not earlier.recommender.rows:
        return []
    changed, rows = model.changed, len(earlier.corpus.words)
    only_grew = changed - earlier.record.drift.changed == len(model.corpus.words) - rows
    if not only_grew or not model.corpus.item_ids.packed.startswith(earlier.corpus.item_ids.packed):
        return []
    return [
        signal for signal in earlier.recommender.signals if changed - signal.changed < _STALE_SIGNAL * rows
    ]


@contextmanager
def _repeatable_blas(with_lapack: bool = True) -> Iterator[None]:
    """The rounding of BLAS follows its number of threads. SciPy's must be loaded before it can be limited."""
    if with_lapack:
        import scipy.linalg  # noqa: F401

    with threadpool_limits(1, "blas"):
        yield
