"""What a column's heading and first cells say about it, and the note that tells the user the choice."""

import re
from collections.abc import Collection, Sequence

import polars as pl

from topickin.data.recipe import ROLES, TableRecipe
from topickin.io.cells import MISSING
from topickin.io.headings import plain
from topickin.io.tables import Table

_EVENTS = "event|log|action|create|created|install|download|order|invoice|purchase|transaction|rating|review"
_HEADINGS = {
    "time": f"(?:unix|{_EVENTS})?(?:timestamp|datetime|time|date|day|ts|dt)(?:ms|utc)?|(?:{_EVENTS}|\\w+ed)at"
    "|ds|(?:安装|下载|购买|下单|创建)?(?:时间戳?|日期)",
    "rating": "ratings?|stars?|score|preference|评分|星级",
    "quantity": "quantity|qty|count|cnt|weight|amount|hours|minutes|duration|playtime|plays|playcount|clicks"
    "|views|downloads|installs|数量|次数|时长|权重",
    "attribute": "(?:unit)?price|category|genres?|kind|type|label|class|topic|tags?|author|developer|year"
    "|country|language|status|stock|source|event|action|behaviou?r|(?:event|action|behaviou?r)type"
    "|价格|分类|类别|类型|标签|作者|年份",
    "key": r"\w*(?:id|no|key|code|number|号)",
}
DATE = r"^(\d{4}[-/年]\d\d?[-/月]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T日]|$)"
STAMP = r"^((19|20)\d\d(0[1-9]|1[0-2])[0-3]\d|([89]|1\d|2[01])\d{8}(\d{3}|\.\d+)?)$"
"""Hive's 20150131, or Unix time from 1995 to 2039, in seconds or milliseconds."""
NUMBER = r"^-?[\d.,]+$"
_MOST_LISTED = 12


def sample_of(table: Table, at: int) -> pl.Series:
    """The cells that a column has in the table's first rows, without the missing ones."""
    cells = table.sample.get_column(str(at), default=pl.Series(dtype=pl.String)).drop_nulls()
    return cells.filter(~cells.is_in(MISSING))


def own_headings(table: Table) -> tuple[str, ...]:
    """With empty strings for `_col0` and the like, which are only numbers."""
    width = 0 if table.has_header else len(table.headings) - len(table.partitions)
    return ("",) * width + table.headings[width:]


def is_headed(table: Table, at: int, meaning: str) -> bool:
    """Whether the heading is a usual one for a time, a rating, a quantity, an attribute or a key."""
    return bool(re.fullmatch(_HEADINGS[meaning], plain(table.headings[at])))


def all_match(table: Table, at: int, pattern: str) -> bool:
    cells = sample_of(table, at)
    return len(cells) > 0 and bool(cells.str.contains(pattern).all())


def is_time(table: Table, at: int) -> bool:
    return is_headed(table, at, "time") or all_match(table, at, DATE)


def can_be_id(table: Table, at: int) -> bool:
    """Not if its heading says otherwise, or if it holds dates, fractions or a saved frame's row numbers."""
    is_other = is_time(table, at) or any(
        is_headed(table, at, other) for other in ("rating", "quantity", "attribute")
    )
    has_fractions = all_match(table, at, NUMBER) and sample_of(table, at).str.contains(r"\.0*[1-9]").any()
    return not (is_other or has_fractions or is_row_number(table, at))


def is_row_number(table: Table, at: int) -> bool:
    return at == table.index and bool(re.fullmatch(r"|Unnamed: 0|__.*__", table.headings[at]))


def describe(source: str, table: Table, recipe: TableRecipe, *, for_rows: Collection[int] = ()) -> str:
    """One line that says which columns were taken for what, and which were left."""
    roles: dict[str, tuple[int, ...]] = {
        role: () if getattr(recipe, role) is None else (getattr(recipe, role),) for role in ROLES
    }
    roles |= {"text": recipe.text, "tags": recipe.tags, "rows": tuple(for_rows)}
    taken = [f"{role} = {listed(table, columns)}" for role, columns in roles.items() if columns]
    is_log = recipe.user is not None
    if not is_log and recipe.id is None:
        taken.insert(0, "id = the row's number")
    line = f"Columns of {source}: {'; '.join(taken)}."
    if left := [at for at in range(len(table.headings)) if at not in (*recipe.used, *for_rows)]:
        line += f" Left{'' if is_log else ' for `where`'}: {listed(table, left)}."
    return line


def amount_hint(table: Table, recipe: TableRecipe) -> str:
    """A sentence on how to use a log's column of ratings or quantities, if it has an unused one."""
    hints = (_amount_hint(table, at) for at in table.free(recipe.used) if recipe.weight is None)
    return next(filter(None, hints), "")


def _amount_hint(table: Table, at: int) -> str:
    cells = sample_of(table, at).cast(pl.Float64, strict=False)
    if not len(cells) or cells.has_nulls():
        return ""
    name = table.headings[at] or f"column_{at + 1}"
    in_sql = name if name.isidentifier() else f'"{name}"'
    is_small = cells.is_between(0, 10).all() and 2 < cells.n_unique() <= 21
    if is_headed(table, at, "rating") or (not own_headings(table)[at] and is_small):
        condition = f"{in_sql} >= {cells.quantile(0.5, 'higher'):g}"
        return f" If {name} is a rating, `rows={condition!r}` learns from the good ones only."
    if is_headed(table, at, "quantity") or not own_headings(table)[at]:
        return f' `weight="{name}"` weighs each row by that column.'
    return ""


def listed(table: Table, columns: Sequence[int]) -> str:
    names = [table.headings[at][:40] or f"column_{at + 1}" for at in columns[:_MOST_LISTED]]
    return ", ".join(names) + (
        f" and {len(columns) - len(names):,} more" if len(names) < len(columns) else ""
    )
