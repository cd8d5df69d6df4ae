"""The simple methods that a model is set beside. None scores the whole catalogue for each query."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import inv

from topickin.data import splits as cuts
from topickin.data.arrays import count_ids, spans, starts_of
from topickin.data.bag_of_words import inverse_frequencies, tfidf, word_bags
from topickin.data.corpus import Corpus
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best, best_entries
from topickin.evaluation import metrics
from topickin.evaluation.metrics import TOP, held_by
from topickin.evaluation.tasks import MAX_QUERIES, Task, history_task
from topickin.parallel import one_blas_thread
from topickin.recommend.products import Product, top_of_sum

Method = Callable[[Task], SparseRows]
Setting = dict[str, float]

# A half-life is a share of the log's rows, so none depends on the unit of time. The first is the default.
RECENT_SETTINGS = [{"half_life": half_life} for half_life in (0.03, 0.001, 0.003, 0.01, 0.1, 0.3)]
EASE_SETTINGS = [
    {"half_life": half_life, "penalty": penalty} for half_life in (0.1, 0.02, 0.5) for penalty in (100, 1_000)
]

_TUNING_SHARE = 0.1
_MAX_EASE_ITEMS = 2_048
_NEIGHBOURS_KEPT, _MIN_NEIGHBOURS = 2**24, 200
_MAX_TERMS = 2**30
_QUERIES_AT_ONCE = 1_000


def baselines(corpus: Corpus, task: Task, by_time: bool = False) -> dict[str, Method]:
    """The baselines that have a meaning for the task, by name. Some need a test that comes later in time."""
    methods: dict[str, Method] = {}
    if corpus.user_ids is not None and task.name != "cold":
        log = Interactions.of(corpus)
        if task.name != "alike":
            methods["popularity"] = partial(popularity, log)
        if by_time and log.dated and task.name != "alike":
            methods["recent popularity"] = _tuned(recent_popularity, RECENT_SETTINGS, log)
        if task.name != "newcomer":
            methods["co-occurrence"] = partial(co_occurrence, log)
        if by_time and log.dated and task.name == "user":
            methods["decayed ease"] = _tuned(decayed_ease, EASE_SETTINGS, log)
    if not corpus.is_log and task.name != "newcomer":
        methods["tf-idf"] = partial(shared_words, word_bags(corpus))
    return methods


def popularity(log: Interactions, task: Task) -> SparseRows:
    """Each item's number of users."""
    return by_ranking(count_ids(log.matrix().columns, log.item_count), task)


def recent_popularity(log: Interactions, task: Task, half_life: float) -> SparseRows:
    """The same, where a user counts half as much for each `half_life` since first taking the item."""
    log = log.keep(log.is_first())
    return by_ranking(count_ids(log.items, log.item_count, _decay(log, log, half_life)), task)


def decayed_ease(
    log: Interactions, task: Task, half_life: float, penalty: float, max_items: int = _MAX_EASE_ITEMS
) -> SparseRows:
    """EASE (Steck, 2019) among the items taken most of late. Old rows decay in the fit and the query."""
    log, asked = (each.keep(each.is_first()) for each in (log, task.histories))
    rows = replace(log, weights=_decay(log, log, half_life).astype(np.float32)).matrix()
    items = np.sort(np.argsort(-rows.column_sums(), kind="stable")[:max_items]).astype(np.uint32)
    table = rows.keep(rows.values > 1e-6).to_scipy()[:, items]
    gram = (table.T @ table).toarray()
    gram[np.diag_indices_from(gram)] += penalty
    with one_blas_thread():
        inverse = inv(gram, overwrite_a=True, check_finite=False)
    weights = np.ascontiguousarray(inverse / -inverse.diagonal())
    np.fill_diagonal(weights, 0)

    queries = asked.matrix() if asked.times is None else _decayed_rows(asked, log, half_life)
    parts = []
    for first in range(0, len(task), _QUERIES_AT_ONCE):
        some = slice(first, first + _QUERIES_AT_ONCE)
        scores = queries.take(some).to_scipy()[:, items] @ weights
        scores[task.known.take(some).to_scipy()[:, items].nonzero()] = 0
        parts.append(best(np.ascontiguousarray(scores, np.float32), TOP))
    lists = SparseRows.stacked(parts)
    return SparseRows(lists.indptr, items[lists.columns], lists.values, log.item_count)


def co_occurrence(log: Interactions, task: Task) -> SparseRows:
    """The users that two items share, summed over the query's items. For `alike`, their cosine."""
    users = log.matrix().transposed()
    users = users.with_values(np.ones_like(users.values))
    return by_products(users.unit_rows() if task.name == "alike" else users, task)


def shared_words(bags: SparseRows, task: Task) -> SparseRows:
    """TF-IDF cosine, summed over the query's items. `bags` is items x words."""
    return by_products(tfidf(bags, inverse_frequencies(bags)), task)


def by_ranking(scores: np.ndarray, task: Task) -> SparseRows:
    """One order of the items for everyone. Each query looks only as far down as its known items require."""
    scores = scores if task.allowed is None else scores * task.allowed
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)].astype(np.uint32)
    sizes = np.minimum(TOP + task.known.sizes, len(order))
    items = order[spans(np.zeros(len(task), np.int64), sizes)]
    ranked = SparseRows(starts_of(sizes), items, scores[items].astype(np.float32), len(scores))
    ranked = ranked.keep(~held_by(ranked, task.known))
    return ranked.keep(ranked.ranks() <= TOP)


def by_products(rows: SparseRows, task: Task) -> SparseRows:
    """Rank items by the dot product of their `rows` with the sum of the query's.

    On a large catalogue each of the query's items speaks only for its nearest neighbours.
    """
    offered = rows if task.allowed is None else rows.keep(task.allowed.repeat(rows.sizes))
    if task.asked.sizes.max() == 1:
        return _top_products(rows.take(task.asked.columns), offered.transposed(), TOP, task.known)
    items, numbers = np.unique(task.asked.columns, return_inverse=True)
    count = min(len(rows), max(_MIN_NEIGHBOURS, _NEIGHBOURS_KEPT // len(items)))
    selves = SparseRows.singles(items, len(rows))
    neighbours = _top_products(rows.take(items), offered.transposed(), count, selves)
    asked = SparseRows(task.asked.indptr, numbers.astype(np.uint32), task.asked.values, len(items))
    return _top_products(asked, neighbours, TOP, task.known)


def _top_products(left: SparseRows, right: SparseRows, n: int, excluded: SparseRows) -> SparseRows:
    """The `n` best of each row of `left @ right`. Past a budget, the long rows of `right` are cut."""
    uses, sizes = count_ids(left.columns, len(right)), right.sizes
    length = longest = int(sizes.max(initial=0))
    while length > 1 and uses @ np.minimum(sizes, length) > _MAX_TERMS:
        length //= 2
    items, sums = top_of_sum(
        [Product(left, right if length == longest else best_entries(right, length))], n, excluded
    )
    return SparseRows(starts_of((sums > 0).sum(axis=1)), items[sums > 0], sums[sums > 0], right.width)


def _ages(rows: Interactions, log: Interactions) -> np.ndarray:
    """For each of `rows`, the share of the rows of `log` that are later."""
    assert rows.times is not None and log.times is not None
    return 1 - np.searchsorted(np.sort(log.times), rows.times, "right") / len(log.times)


def _decay(rows: Interactions, log: Interactions, half_life: float) -> np.ndarray:
    return 0.5 ** (_ages(rows, log) / half_life)


def _decayed_rows(asked: Interactions, log: Interactions, half_life: float) -> SparseRows:
    """Each user's last row weighs 1, or the rows of someone long idle would all round to 0."""
    ages = _ages(asked, log)
    ages -= ages[asked.indptr[1:].repeat(asked.sizes) - 1]
    return replace(asked, weights=(0.5 ** (ages / half_life)).astype(np.float32)).matrix()


def _tuned(method: Callable[..., SparseRows], settings: list[Setting], log: Interactions) -> Method:
    """With the setting that best predicts the last tenth of the training log from the rest."""
    late = cuts.by_time(log, _TUNING_SHARE)
    past, wanted = log.keep(~late), log.keep(late & log.is_first()).matrix()
    users = np.flatnonzero((past.sizes > 0) & (wanted.sizes > 0))
    if not len(users):
        return partial(method, log, **settings[0])
    users = users[:: -(-len(users) // MAX_QUERIES)]
    task = history_task("user", users, past.take(users), wanted.take(users))
    chosen = max(settings, key=lambda each: metrics.ndcg(method(past, task, **each), task.wanted).sum())
    return partial(method, log, **chosen)
