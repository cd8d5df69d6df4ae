"""The subjects' shares over time and by group, from the query `prevalence`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from topickin.data.time_format import format_time
from topickin.errors import UsageError
from topickin.queries.prevalence import groupings, is_time, item_columns, prevalence
from topickin.report.labels import axis_labels, clipped
from topickin.report.scope import Scope

_MOST_COLUMNS = 3
_MOST_CELLS = 40_000  # groups x subjects of one column; the smallest groups make way
_MOST_DAYS = {"day": 1, "week": 7, "month": 31, "quarter": 92}
_UNIT = 10_000  # shares are stored as whole parts of this


class Shares(NamedTuple):
    column: str
    labels: list[str]
    documents: np.ndarray
    values: np.ndarray
    """Subjects x (share, low, high) x groups."""
    is_time: bool

    @classmethod
    def of(cls, scope: Scope, column: str) -> "Shares":
        view, topics = scope.view, scope.view.trained.topics
        levels = [
            prevalence(view, column, themes=themes, min_users=scope.min_users).to_polars()
            for themes in (False, True)
        ]
        groups = levels[0].unique("group", maintain_order=True)
        values = np.zeros((len(scope.keys), 3, len(groups)))
        for table, level, first in zip(levels, ("topic", "theme"), (0, topics), strict=True):
            at = table["group"].rle_id().to_numpy()
            values[first + table[level].to_numpy() - 1, :, at] = table["share", "low", "high"].to_numpy()
        labels, documents = groups["group"].to_list(), groups["documents"].to_numpy().astype(np.int64)
        return cls(column, labels, documents, values, is_time(view, column))

    @property
    def is_dated(self) -> bool:
        """Whether the periods are months or days. Years are drawn as plain numbers."""
        return self.is_time and all(label[4:5] == "-" and label[:4].isdigit() for label in self.labels)

    @property
    def times(self) -> np.ndarray:
        """Where each period lies on the axis: its number, or its start in milliseconds since 1970."""
        return (
            np.array(self.labels, "datetime64[ms]").astype(np.int64)
            if self.is_dated
            else np.array(self.labels, float)
        )

    @property
    def period(self) -> str:
        """What one period is called."""
        step = np.diff(self.times).min()
        if self.is_dated:
            return next((name for name, days in _MOST_DAYS.items() if step <= days * 86_400_000), "period")
        are_years = all(len(label) == 4 and label[0] in "12" and label.isdigit() for label in self.labels)
        return {1: "year", 10: "decade"}.get(step, "period") if are_years else "period"

    def rise(self, subject: int) -> float:
        """A subject's mean share in the later half of the periods, less that in the earlier half."""
        earlier, later = (
            np.average(self.values[subject, 0, half], weights=np.sqrt(self.documents[half]))
            for half in np.array_split(np.arange(len(self.labels)), 2)
        )
        return round(float(later - earlier), 5)

    def noun(self, scope: Scope) -> str:
        """What `documents` counts."""
        corpus = scope.view.corpus
        if corpus.is_log or (corpus.is_collective and self.column not in item_columns(scope.view).columns):
            return "user"
        return "item" if corpus.is_collective else "document"

    def packed(self, scope: Scope) -> dict[str, Any]:
        most = len(self.labels) if self.is_time else _MOST_CELLS // len(scope.subjects)
        kept = np.sort(np.argsort(-self.documents, kind="stable")[:most])
        labels = [self.labels[at] for at in kept]
        series = np.rint(_UNIT * self.values[scope.subjects][:, :, kept]).astype(int).tolist()
        return {
            "column": self.column,
            "labels": labels,
            "total": len(self.labels),
            "documents": self.documents[kept].tolist(),
            "noun": self.noun(scope),
            "unit": _UNIT,
            "series": {scope.keys[subject]: its for subject, its in zip(scope.subjects, series, strict=True)},
            **(
                {"times": self.times.tolist(), "period": self.period}
                if self.is_time
                else {"shortened": axis_labels(labels, labels)}
            ),
        }


def chosen_groupings(scope: Scope, by: str | Sequence[str] | None) -> tuple[Shares | None, list[Shares]]:
    """The shares over time, if there are any, and by each column of groups.

    A column of times in `by` takes the place of the model's first; other columns take that of its groups.
    """
    view, asked = scope.view, [by] if isinstance(by, str) else list(by or ())
    own = groupings(view)
    if view.corpus.time_format == "order":  # a place in a sequence is no time to chart
        own = [column for column in own if column != "time"]
    times = [column for column in (*asked, *own) if is_time(view, column)][:1]
    groups = [column for column in asked if not is_time(view, column)]
    groups = groups or [column for column in own if not is_time(view, column)][:_MOST_COLUMNS]
    found = [Shares.of(scope, column) for column in dict.fromkeys([*times, *groups])]
    for shares in found:
        if shares.column in asked and len(shares.labels) < 2:
            raise UsageError(
                f"The column {shares.column!r} gives fewer than two groups to compare. Change `by`."
            )
    found = [shares for shares in found if len(shares.labels) > 1]
    return next((shares for shares in found if shares.is_time), None), [s for s in found if not s.is_time]


def item_details(scope: Scope, items: np.ndarray, groupings: Sequence[Shares]) -> dict[str, list[str]]:
    """What tells items of one name apart: their package, their date and their groups."""
    corpus, table = scope.view.corpus, item_columns(scope.view)
    details = {} if corpus.items.packages is None else {"package": corpus.items.packages.take(items)}
    for column in (shares.column for shares in groupings):
        if column in table.columns:
            values = table[column].gather(items).to_list()
            details[column] = ["" if value is None else clipped(str(value), 40) for value in values]
        elif column == "time" and scope.view.trained.item_users is None:
            assert corpus.times is not None and corpus.time_format is not None
            times = corpus.times.take(corpus.indptr[items], mode="clip").tolist()
            details[column] = [
                format_time(time, corpus.time_format) if length else ""
                for time, length in zip(times, corpus.lengths[items], strict=True)
            ]
    return details
