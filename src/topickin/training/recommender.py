"""Fitting the recommender: its signals on the whole log, and its rerankers on cuts of it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from topickin.data.corpus import Corpus, ItemTable
from topickin.data.interactions import Interactions
from topickin.data.scattered import collected
from topickin.data.subsets import keep_tokens, sample_users
from topickin.data.vocabulary import count_item_users
from topickin.data.weighting import pair_weights, token_weights
from topickin.lda.pilots import Pilots, short_chains
from topickin.lda.posterior import Estimate
from topickin.parallel import release_memory, run_all
from topickin.progress import Monitor
from topickin.recommend.candidates import Retriever, fit_signals
from topickin.recommend.fitted import FittedRecommender, FittedSignal, Task
from topickin.recommend.reranker import Examples, fit_reranker
from topickin.recommend.signals.base import FitOptions, TopicModel
from topickin.storage.schema import Trained
from topickin.training.cuts import Cut, Queries, cut_at_random, cuts_in_time, has_usable_times, queries_of
from topickin.training.examples import collect_examples

_SIGNAL_ROWS, _SIGNAL_ROWS_PER_ITEM = 3_000_000, 30
_CUT_ROWS, _CUT_ROWS_PER_ITEM = (400_000, 3_000_000), 20
_CUTS, _CUTS_OF_ORDER, _AMPLE_USERS = 3, 1, 10_000
_CUT_SWEEPS = 50
_LISTS: dict[Task, int] = {"users": 6_000, "also": 3_000, "repeats": 4_000}
_STALE_RERANKER, _STALE_SIGNAL = 0.2, 0.05  # changed rows, as a share of the log

ExamplesByTask = dict[Task, list[Examples]]


def fit_recommender(
    model: Trained, earlier: Trained | None, pilots: Callable[[], Pilots], threads: int, monitor: Monitor
) -> FittedRecommender:
    """The recommender of a model with users. After an update, what `earlier` has fitted stays until it is stale."""
    monitor.report("Fitting the signals")
    release_memory()
    with _repeatable_blas():
        log, options = _signal_log(model), FitOptions(threads, has_text=model.corpus.is_collective)
        if not has_usable_times(log):
            log = replace(log, times=None)
        is_timed = log.times is not None
        signals = fit_signals(log, options, _lasting_signals(model, earlier), model.record.drift.changed)
        del log
        if (
            earlier is not None
            and earlier.recommender is not None
            and _rerankers_hold(model, earlier, signals)
        ):
            return replace(earlier.recommender, signals=signals)
        release_memory()
        tasks: list[Task] = ["users", "also"]
        if any(signal.name == "repeats" for signal in signals):
            tasks.append("repeats")
        examples = _Replay(model, options, monitor).examples(tasks, is_timed, pilots)
        monitor.report("Fitting the reranker")
        rerankers = dict(
            zip(
                tasks,
                run_all(lambda task: fit_reranker(examples[task], threads), tasks, threads),
                strict=True,
            )
        )
    return FittedRecommender(
        signals, rerankers["users"], rerankers["also"], rerankers.get("repeats"),
        len(model.corpus.words), model.record.drift.changed,
    )  # fmt: skip


def public_recommender(model: Trained, min_users: int, threads: int) -> FittedRecommender | None:
    """The model's recommender, with signals that keep only what rests on `min_users` users or more."""
    if model.recommender is None:
        return None
    log, names = _signal_log(model), {signal.name for signal in model.recommender.signals}
    if "sequence" not in names or not len(log.items):
        log = replace(log, times=None)
    with _repeatable_blas():
        signals = fit_signals(log, FitOptions(threads, min_users, model.corpus.is_collective))
    return replace(model.recommender, signals=tuple(signal for signal in signals if signal.name in names))


@dataclass(frozen=True)
class _Replay:
    """Gives the rerankers' examples. Each comes from topics and signals that never saw its answer."""

    model: Trained
    options: FitOptions
    monitor: Monitor

    def examples(self, tasks: list[Task], is_timed: bool, pilots: Callable[[], Pilots]) -> ExamplesByTask:
        jobs: list[Callable[[], ExamplesByTask]] = []
        generator = np.random.default_rng([self.model.options.seed, 4])
        if not is_timed:
            jobs.append(partial(self._of_pilots, pilots()))
        if is_timed or "repeats" in tasks:
            rows = int(np.clip(_CUT_ROWS_PER_ITEM * len(self.model.corpus.item_ids), *_CUT_ROWS))
            corpus = _sample(self.model.corpus, rows, generator, words=True)
            corpus = corpus if is_timed else replace(corpus, times=None)
            log = Interactions.of(corpus, pair_weights(corpus, corpus.weighting))
            if log.times is not None:
                count = _CUTS if log.dated or len(log) < _AMPLE_USERS else _CUTS_OF_ORDER
                cuts, its_tasks = cuts_in_time(log, count, generator), tasks
            else:
                cuts, its_tasks = [cut_at_random(log, generator)], tasks[2:]
            lists = {task: _LISTS[task] // max(1, len(cuts)) for task in its_tasks}
            jobs += [partial(self._of_cut, corpus, log, cut, lists) for cut in cuts]
        parts = run_all(lambda job: job(), jobs, self.options.threads)
        return {task: [batch for part in parts for batch in part.get(task, ())] for task in tasks}

    def _of_pilots(self, pilots: Pilots) -> ExamplesByTask:
        """The runs that chose the number of topics have held out pairs at random already."""
        split, chains = pilots.split, pilots.estimates(self.model.topics, "Holding out rows")
        queries = queries_of(Interactions.from_matrix(split.known), Interactions.from_matrix(split.hidden))
        return self._collect(
            split.corpus, chains, [queries], {task: _LISTS[task] for task in ("users", "also")}
        )

    def _of_cut(self, corpus: Corpus, log: Interactions, cut: Cut, lists: dict[Task, int]) -> ExamplesByTask:
        past, model = keep_tokens(corpus, ~log.token_mask(cut.later, corpus)), self.model
        if not len(past.words):
            return {}
        weights, threads = token_weights(past, past.weighting), self.options.threads
        chains = short_chains(
            past,
            weights,
            model.topics,
            model.options,
            threads,
            self.monitor,
            "Replaying the log",
            _CUT_SWEEPS,
        )
        return self._collect(past, chains, cut.queries, lists)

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


def _signal_log(model: Trained) -> Interactions:
    rows = max(_SIGNAL_ROWS, _SIGNAL_ROWS_PER_ITEM * len(model.corpus.item_ids))
    generator = np.random.default_rng([model.options.seed, 3])
    return Interactions.of(_sample(model.corpus, rows, generator, words=False))


def _sample(corpus: Corpus, rows: int, generator: np.random.Generator, words: bool) -> Corpus:
    """Random users with about so many rows, on this machine."""
    bare = replace(corpus, items=ItemTable(), left_out=None, models_time=False)
    return collected(sample_users(bare, rows, generator, words))


def _rerankers_hold(model: Trained, earlier: Trained, signals: tuple[FittedSignal, ...]) -> bool:
    """Whether an update has left the model much as it was when the rerankers were fitted."""
    fitted = earlier.recommender
    assert fitted is not None
    return (
        model.record.drift.changed - fitted.changed < _STALE_RERANKER * fitted.rows
        and (model.topics, len(model.chains)) == (earlier.topics, len(earlier.chains))
        and [signal.name for signal in signals] == [signal.name for signal in fitted.signals]
    )


def _lasting_signals(model: Trained, earlier: Trained | None) -> list[FittedSignal]:
    """The signals of `earlier` that have missed only a few rows. None may outlast a removal."""
    if earlier is None or earlier.recommender is None or not earlier.recommender.rows:
        return []
    changed, rows = model.record.drift.changed, len(earlier.corpus.words)
    only_grew = changed - earlier.record.drift.changed == len(model.corpus.words) - rows
    if not only_grew or not model.corpus.item_ids.packed.startswith(earlier.corpus.item_ids.packed):
        return []
    return [
        signal for signal in earlier.recommender.signals if changed - signal.changed < _STALE_SIGNAL * rows
    ]


@contextmanager
def _repeatable_blas() -> Iterator[None]:
    """The rounding of BLAS follows its number of threads. SciPy's must be loaded before it can be limited."""
    import scipy.linalg  # noqa: F401

    with threadpool_limits(1, "blas"):
        yield
