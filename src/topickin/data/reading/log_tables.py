"""Read a log from a table: rows of a user and an item, perhaps with a weight, a time and a name."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from topickin.data.corpus import Corpus, ItemTable
from topickin.data.id_map import IdMap
from topickin.data.reading.column_choice import default_time, log_columns
from topickin.data.reading.column_hints import amount_hint, describe, sample_of
from topickin.data.reading.distributed import read_tables, united
from topickin.data.reading.gathering import Coded, Gatherer
from topickin.data.reading.log import Log
from topickin.data.reading.log_times import TimeColumn, pattern_for
from topickin.data.reading.row_conditions import condition_columns, meeting
from topickin.data.recipe import ReadOptions, TableRecipe
from topickin.data.scattered import Host, by_pieces, pieces_of, take
from topickin.errors import DataError, UsageError
from topickin.io.cells import MISSING, NULLS, Locate, as_numbers
from topickin.io.files import name_of
from topickin.io.tables import Places, Table
from topickin.limits import MAX_WEIGHT
from topickin.notes import note

_CONDITION = "rows:"  # before the name of each gathered column that `rows` needs
_WEIGHT_RULE = (
    f"is not a plain number from -{MAX_WEIGHT:g} to {MAX_WEIGHT:g}.\nWrite it like 1234.5, or 0 for no like."
)


@dataclass(frozen=True)
class _Plan:
    """What every part of a log is read by."""

    table: Table
    """The first part, without its rows."""
    recipe: TableRecipe
    condition: dict[str, int]
    """The columns that `rows` uses, by the names that it gives them."""
    time: TimeColumn | None
    needs_time: bool
    """If not, times that cannot be read are no error: the log is then read without them."""
    hint: str


def read_log_table(
    data: Any, options: ReadOptions, like: Corpus | None, host: Host | None
) -> tuple[Log, np.ndarray | None]:
    """All the rows of a log, and which meet `rows`. If it is read for a model, `like` is that corpus."""
    earlier = like.recipe.data if like else None
    expression = options.rows if options.rows is not None or like is None else like.recipe.rows
    expression = (expression or "").strip() or None
    named = (options.user, options.item, options.weight, options.named_time, options.name, options.package)
    layout = options.layout((*named, *condition_columns(expression)), earlier, is_log=True)
    plan, runs = read_tables(host, data, layout, partial(_plan, options, like, expression), _gather)

    recipe = replace(plan.recipe, sep=options.sep, encoding=options.encoding)
    users, items, places = united(take(runs, "user")), united(take(runs, "item")), take(runs, "places")
    log = Log(users, items, recipe, None if recipe.weight is None else take(runs, "weight"))
    log = replace(_with_times(log, plan, runs), details=_details(items, recipe, runs))
    chosen = None
    if plan.condition and expression:
        ids = (recipe.user, recipe.item)
        as_text = {name for name, at in plan.condition.items() if at in ids} | set(
            earlier.strings if earlier else ()
        )
        columns = {name: united(take(runs, _CONDITION + name)) for name in plan.condition}
        chosen, strings = meeting(expression, columns, as_text)
        log = replace(log, recipe=replace(log.recipe, strings=tuple(strings)))
        if log.values is not None and (place := _first_unweighed(log.values, chosen, places)):
            raise DataError(f"{place}: the weight {_WEIGHT_RULE}")
    if not log.recipe.has_columns_of(earlier):
        note(
            describe(name_of(data), plan.table, log.recipe, for_rows=dict.fromkeys(plan.condition.values()))
            + plan.hint
        )
    return log, chosen


def _plan(options: ReadOptions, like: Corpus | None, expression: str | None, table: Table) -> _Plan:
    recipe = log_columns(table, options, like.recipe.data if like else None)
    if options.named_time is not None and options.items is None:
        table.find(options.named_time, "time")
    condition = _condition(table, expression, is_given=options.rows is not None)
    is_modelled = like is not None and like.time_format is not None and like.models_time
    needs_time = options.named_time is not None or options.time_format is not None or is_modelled
    may_guess = like is None or (like.time_format is not None and not like.models_time)
    if recipe.time is None and options.time is None and may_guess:
        recipe = replace(recipe, time=default_time(table, recipe))
    time = None
    if recipe.time is not None:
        sample = sample_of(table, recipe.time)
        pattern = pattern_for(sample, options.time_format, like)
        scale = like.time_format if like and like.time_format != "order" else None
        time = TimeColumn.of(sample, scale, pattern)
    elif options.time_format is not None and options.items is None:
        raise UsageError(f"{table.name}: `time_format` needs a column of times. Name it with `time`.")
    return _Plan(
        table.without_rows(),
        recipe,
        condition,
        time,
        needs_time,
        "" if condition else amount_hint(table, recipe),
    )


def _condition(table: Table, expression: str | None, *, is_given: bool) -> dict[str, int]:
    names = condition_columns(expression)
    for name in names:
        if not is_given and table.position(name) is None:
            raise LacksConditionError(
                f"{table.name} lacks the column {name!r} of the model's `rows={expression!r}`.\n"
                'Add the column, give another `rows`, or learn from every row with `rows=""`.'
            )
    return {name: table.find(name, "rows") for name in names}


class LacksConditionError(UsageError):
    """New rows cannot be judged by the condition that chose training's."""


def _gather(tables: Iterable[Table], plan: _Plan) -> dict[str, Any] | None:
    """The columns of some parts, each as numbers or `Coded`, and `time_fault` if the times are unusable."""
    roles = {
        role: getattr(plan.recipe, role) for role in ("user", "item", "weight", "time", "name", "package")
    }
    columns = {role: at for role, at in roles.items() if at is not None}
    columns |= {_CONDITION + name: at for name, at in plan.condition.items()}
    rows, time_fault = Gatherer(("user", "item"), MISSING, ids=("user", "item")), ""

    def prepare(table: Table, piece: pl.DataFrame) -> pl.DataFrame:
        nonlocal time_fault

        def locate(row: int) -> str:
            return table.place(piece["line"][row])

        if "weight" in piece:
            piece = piece.with_columns(weight=_weights(piece["weight"], None if plan.condition else locate))
        if plan.time is not None and not time_fault:
            try:
                return piece.with_columns(time=plan.time.of_piece(piece["time"], locate))
            except DataError as error:
                if plan.needs_time:
                    raise
                time_fault = str(error)
        return piece.drop("time", strict=False)

    for table in tables:
        rows.add(table, columns, prepare)
    rows.report_skipped()
    if not len(rows.places):
        return None
    run: dict[str, Any] = {"places": rows.places, "time_fault": time_fault}
    for name in columns.keys() - ({"time"} if time_fault else set()):
        if name == "weight" or (name == "time" and plan.time and plan.time.by_piece):
            run[name] = rows.numbers(name, np.float32 if name == "weight" else np.float64)
        else:
            run[name] = rows.coded(name)
    return run


def _weights(cells: pl.Series, locate: Locate | None) -> np.ndarray:
    """Without `locate` a bad weight is NaN, since a row that `rows` leaves out needs none."""
    weights = as_numbers(cells).to_numpy()
    is_sound = np.abs(weights) <= MAX_WEIGHT
    if locate is not None and not is_sound.all():
        row = int(is_sound.argmin())
        raise DataError(f"{locate(row)}: the weight {cells[row][:40]!r} {_WEIGHT_RULE}")
    return np.where(is_sound, weights, np.nan).astype(np.float32)


@by_pieces(lambda places: next(filter(None, places), ""))
def _first_unweighed(weights: np.ndarray, chosen: np.ndarray, places: Places) -> str:
    return next((places(row) for row in np.flatnonzero(np.isnan(weights) & chosen)[:1]), "")


def _with_times(log: Log, plan: _Plan, runs: Any) -> Log:
    if plan.time is None:
        return log
    fault = next(filter(None, pieces_of(take(runs, "time_fault"))), "")
    if not fault:
        try:
            times, time_format = plan.time.of_whole(take(runs, "time"), take(runs, "places"))
            return replace(log, times=times, time_format=time_format)
        except DataError as error:
            if plan.needs_time:
                raise
            fault = str(error)
    note(f'The log is read without times, since not all can be read. `time="none"` ends this note.\n{fault}')
    return replace(log, recipe=replace(log.recipe, time=None))


def _details(items: Coded, recipe: TableRecipe, runs: Any) -> tuple[IdMap, ItemTable] | None:
    """Each item's last name and package, so that an update ends with those that training on all would."""

    def last(role: str) -> IdMap | None:
        if getattr(recipe, role) is None:
            return None
        column = united(take(runs, role))
        labels = column.labels.to_series().str.replace_all(r"\s*[\t\n\r]\s*", " ")
        given = ~labels.is_in(NULLS).to_numpy()
        numbers = _last_given(items.numbers, column.numbers, given, len(items.labels))
        return IdMap.from_series(labels.gather(pl.Series(numbers).replace(-1, None)))

    table = ItemTable(last("name"), last("package"))
    return None if table == ItemTable() else (items.labels, table)


def _latest(pieces: Iterable[np.ndarray]) -> np.ndarray:
    last, *later = pieces
    for piece in later:
        last = np.where(piece < 0, last, piece)
    return last


@by_pieces(_latest)
def _last_given(items: np.ndarray, numbers: np.ndarray, given: np.ndarray, count: int) -> np.ndarray:
    rows, last_row = np.flatnonzero(given[numbers]), np.full(count, -1)
    np.maximum.at(last_row, items[rows], rows)
    return np.where(last_row < 0, -1, numbers[last_row].astype(np.int64))
