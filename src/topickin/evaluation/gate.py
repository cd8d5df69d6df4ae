"""Scoring saved models on later rows, to tell whether a new one is fit to replace the old."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from topickin.data.corpus import Corpus
from topickin.data.id_map import IdMap
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.data.splits import by_last_item
from topickin.errors import DataError, UsageError
from topickin.evaluation import metrics
from topickin.evaluation.comparison import Result
from topickin.evaluation.metrics import TOP, Measured, held_by
from topickin.evaluation.tasks import FEWEST_QUERIES, list_metrics
from topickin.notes import counted, note
from topickin.queries import histories
from topickin.queries.answer import Lookup
from topickin.queries.histories import Histories
from topickin.queries.recommend import lists_for
from topickin.queries.selection import select
from topickin.queries.view import View
from topickin.recommend.rules import NO_RULES

DIFFERENCE = "difference"

_MAX_USERS, _USERS_AT_ONCE = 50_000, 1_000


def score_models(models: Mapping[str, View], later: Corpus, seed: int) -> Iterator[Result]:
    """Each model's lists against the rows of `later`, and with two models the second minus the first.

    Every user of `later` gets what `recommend` with `fallback` gives, so a model that has lost users or
    items pays for it.
    """
    if later.user_ids is None:
        raise UsageError("With `model`, the data must be a log of what users took later.")
    log, views = Interactions.of(later, later.values), list(models.values())
    if any(view.trained.is_public for view in views):
        asked, wanted = _last_rows(views, later.user_ids, later.item_ids, log)
    else:
        asked, wanted = _new_rows(views, later.user_ids, later.item_ids, log)
    users = np.random.default_rng([seed, 17]).permutation(np.flatnonzero(wanted.sizes))[:_MAX_USERS]
    if len(users) < FEWEST_QUERIES:
        raise DataError(
            f"Only {counted(len(users), 'user')} of the data took an item that no model knew them to have; "
            f"at least {FEWEST_QUERIES} are needed.\n"
            "Give rows that came after those that the models learned from."
        )
    wanted, found = wanted.take(users), []
    for (name, view), its_histories in zip(models.items(), asked, strict=True):
        lists = _lists(view, its_histories, users)
        found.append(_as_items_of(later.item_ids, view, lists))
        coverage = {"coverage": metrics.distinct_share(lists, lists.width)}
        yield Result("user", name, view.trained.topics, list_metrics(found[-1], wanted) | coverage)
    if len(found) == 2:
        old, new = found
        changes = {
            f"{score.__name__}@{TOP}": metrics.mean(
                score(new, wanted) - score(old, wanted), within=(-1.0, 1.0)
            )
            for score in (metrics.ndcg, metrics.recall)
        }
        yield Result("user", DIFFERENCE, None, changes)


def verdict(difference: Measured) -> str:
    """A model is clearly better or worse only if the whole paired interval lies on one side of 0."""
    return "worse" if difference.high < 0 else "better" if difference.low > 0 else "level"


def _new_rows(
    views: list[View], users: IdMap, items: IdMap, log: Interactions
) -> tuple[list[Histories], SparseRows]:
    """Each model's stored histories, and the later pairs that no model holds: it would have an edge."""
    asked, wanted = [histories.of_users(view, users, fallback=True) for view in views], log.matrix()
    for view, stored in zip(views, asked, strict=True):
        for held in filter(None, (stored.log.matrix(), stored.left_out)):
            wanted = wanted.keep(~held_by(wanted, _as_items_of(items, view, held)))
    if skipped := len(log.matrix().columns) - len(wanted.columns):
        note(f"Skipped {counted(skipped, 'pair')} that a model already holds.")
    return asked, wanted


def _last_rows(
    views: list[View], users: IdMap, items: IdMap, log: Interactions
) -> tuple[list[Histories], SparseRows]:
    """A public model knows no user, so all models are asked for each user's last row, given the others."""
    log = log.keep(log.is_first())
    last, labels = by_last_item(log), Lookup(users, np.arange(len(users)))
    asked = []
    for view in views:
        known = view.corpus.item_ids
        earlier = log.keep(~last).renumbered(known.positions(items), len(known))
        asked.append(Histories(labels, histories.weighted(view, earlier)))
    return asked, log.keep(last).matrix()


def _lists(view: View, asked: Histories, users: np.ndarray) -> SparseRows:
    selection = select(view, NO_RULES)
    return SparseRows.stacked(
        view.in_pieces(lambda some: lists_for(view, asked, some, TOP, selection), users, _USERS_AT_ONCE)
    )


def _as_items_of(items: IdMap, view: View, rows: SparseRows) -> SparseRows:
    """From the model's numbers of items to those of `items`. All other items share one further number."""
    positions = items.positions(view.corpus.item_ids)
    columns = np.where(positions < 0, len(items), positions).astype(np.uint32)[rows.columns]
    return replace(rows, columns=columns, width=len(items) + 1)
