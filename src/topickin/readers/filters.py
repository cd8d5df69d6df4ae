"""`--where` and `--min-users`, each with a report of what it removed."""

import numpy as np

from topickin.corpus.labels import Labels
from topickin.errors import DataError
from topickin.notes import counted, note
from topickin.readers.catalogue import Catalogue
from topickin.readers.logs import Log


def filter_items(catalogue: Catalogue, expression: str | None) -> Catalogue:
    if expression is None:
        return catalogue
    kept, before = catalogue.where(expression), len(catalogue.ids)
    removed = before - len(kept.ids)
    note(f"--where removed {removed:,} of the {counted(before, 'item')} in {catalogue.table.name}.")
    return kept


def keep_listed(log: Log, listed: Labels) -> Log:
    """The rows of the items that `--where` left."""
    return _keep(log, listed.positions(log.items.labels) >= 0, "--where")


def keep_popular(log: Log, min_users: int | None) -> Log:
    return _keep(log, log.users_per_item() >= min_users, "--min-users") if min_users else log


def _keep(log: Log, items: np.ndarray, option: str) -> Log:
    if not items.any():
        raise DataError(
            f"{option} leaves nothing: it removes all {counted(len(items), 'item')} of the log. Loosen it."
        )
    kept = log if items.all() else log.keep_items(items)
    removed = (
        counted(len(items) - len(kept.items.labels), "item"),
        counted(len(log) - len(kept), "row"),
        counted(len(log.users.labels) - len(kept.users.labels), "user"),
    )
    note("{} removed {}, {} and {} from the log.".format(option, *removed))
    return kept
