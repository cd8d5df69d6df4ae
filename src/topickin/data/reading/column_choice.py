"""Which column of a table holds what. The choice is made once for an input, from its first rows.

For each role an option comes first, then the column that training used, then a usual heading, then a guess
from the cells. Where a guess would be a toss-up, the user is asked.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NoReturn

from topickin.data.reading.column_hints import (
    DATE,
    NUMBER,
    STAMP,
    all_match,
    can_be_id,
    is_headed,
    is_row_number,
    is_time,
    listed,
    own_headings,
    sample_of,
)
from topickin.data.recipe import ROLES, ReadOptions, TableRecipe
from topickin.errors import DataError, UsageError
from topickin.io.cells import holds_packages
from topickin.io.headings import is_usual, plain
from topickin.io.tables import Table
from topickin.notes import counted


def log_columns(table: Table, options: ReadOptions, earlier: TableRecipe | None) -> TableRecipe:
    """The columns of a log. A time is only taken here if an option or `earlier` names it."""
    chosen = _named(table, options, ("user", "item", "weight", "name", "package"))
    if (time := _position(table, options.named_time)) is not None:
        chosen["time"] = time
    wanted = ("user", "item", "weight", "name", "package", *(("time",) if options.time is None else ()))
    for role, at in _recalled(table, earlier).items():
        if role in wanted and role not in chosen and at not in chosen.values():
            chosen[role] = at
    return _recipe(table, **id_columns(table, ("user", "item"), chosen, ask=True))


def id_columns(table: Table, roles: tuple[str, str], chosen: dict[str, int], ask: bool) -> dict[str, int]:
    """Add two columns of ids to those `chosen`: by their usual headings, or else the first that can be."""
    columns = dict(chosen)

    def taken() -> list[int]:  # a log may name its items by their own column
        return [at for role, at in columns.items() if role not in ("name", "package")]

    for role in roles:
        if role not in columns and (at := _usual(table, role, taken())) is not None:
            columns[role] = at
    if missing := [role for role in roles if role not in columns]:
        free = [at for at in table.free(taken()) if not is_time(table, at)]
        likely = [at for at in free if can_be_id(table, at) and at not in columns.values()]
        if ask and table.has_header and len(likely) > len(missing):
            _ask(table, missing, likely)
        free = likely if table.has_header and len(likely) >= len(missing) else free
        if len(free) < len(missing):
            raise DataError(
                f"{table.name}: no column is left for the {missing[len(free)]}; the table has "
                f"{counted(len(table.headings), 'column')}.\nName it with `{missing[len(free)]}`, or an "
                "unusual separator with `sep`. For a table of texts, use `text`."
            )
        columns |= zip(missing, free, strict=False)
    if columns[roles[0]] == columns[roles[1]]:
        raise UsageError(f"{table.name}: the {roles[0]} and the {roles[1]} are the same column.")
    return columns


def default_time(table: Table, recipe: TableRecipe) -> int | None:
    """The finest column with a usual heading for times. Without a heading, its cells must leave no doubt."""
    unused = [at for at in range(len(table.headings)) if at not in recipe.used]
    headed = [at for at in unused if is_headed(table, at, "time")]
    likely = [at for at in headed if all_match(table, at, rf"\d{{4}}|{NUMBER}")]
    likely += [at for at in unused if not own_headings(table)[at] and all_match(table, at, f"{DATE}|{STAMP}")]
    return max(likely, key=lambda at: sample_of(table, at).n_unique(), default=next(iter(headed), None))


def item_columns(
    table: Table, options: ReadOptions, earlier: TableRecipe | None, *, is_data: bool, keeps_names: bool
) -> TableRecipe:
    """The columns of an item table, or with `is_data` of a table of documents, whose rows may be numbered.

    With `keeps_names` the items have names already, which no guess may replace.
    """
    recalled = _recalled(table, earlier)
    text = tuple(table.find(column, "text") for column in options.text)
    tags = tuple(table.find(column, "tags") for column in options.tags)
    if not text and not tags:
        text, tags = recalled.get("text", ()), recalled.get("tags", ())
    if is_data and not text and not tags:
        text = (_text(table),)
    if "name" in recalled and not table.has_header and all_match(table, recalled["name"], NUMBER):
        del recalled["name"]
    if recalled.get("id") in text:
        del recalled["id"]
    chosen = {role: at for role, at in recalled.items() if role in ROLES and getattr(options, role) is None}
    chosen |= _named(table, options, ("id", "name", "package"))
    for role, column in (("time", options.named_time), ("weight", options.weight)):
        if (at := _position(table, column)) is not None:  # else it is in the other table
            chosen[role] = at
    recipe = _recipe(table, text=text, tags=tags, **{r: chosen[r] for r in chosen.keys() - {"user", "item"}})

    was_numbered = earlier is not None and earlier.id is None and earlier.headings == own_headings(table)
    if recipe.id is None and not (is_data and was_numbered):
        recipe = replace(recipe, id=_item_id(table, recipe, is_data))
    if recipe.package is None:
        recipe = replace(recipe, package=_package(table, recipe))
    if recipe.name is None:
        name = table.usual("name")
        if name is None and not (keeps_names and table.has_header):
            name = _unheaded_name(table, recipe)
        if name is None and text and (not keeps_names or recipe.id is None):
            name = text[0]
        recipe = replace(recipe, name=name)
    return recipe


def _recipe(table: Table, **roles: Any) -> TableRecipe:
    return TableRecipe(headings=own_headings(table), partitions=len(table.partitions), **roles)


def _named(table: Table, options: ReadOptions, roles: Sequence[str]) -> dict[str, int]:
    given = {role: getattr(options, role) for role in roles}
    return {role: table.find(column, role) for role, column in given.items() if column is not None}


def _position(table: Table, column: Any) -> int | None:
    return None if column is None else table.position(column)


def _recalled(table: Table, earlier: TableRecipe | None) -> dict[str, Any]:
    """Where this table has the columns that training used: under the same headings, or in the same places."""
    if earlier is None:
        return {}
    width, earlier_width = len(table.headings) - len(table.partitions), earlier.width
    ids = {role: at for role in ("user", "item", "id") if (at := getattr(earlier, role)) is not None}
    same_places = all(at < width and table.usual(role) in (None, at) for role, at in ids.items())
    same_places &= not (table.has_header and any(earlier.headings[:earlier_width]))

    def find(at: int) -> int | None:
        heading = earlier.headings[at]
        found = (here for here, other in enumerate(table.headings) if plain(other) == plain(heading))
        by_place = same_places and at < width and (width == earlier_width or at in ids.values())
        return next(found if heading else iter(()), at if by_place else None)

    single = {role: find(at) for role in ROLES if (at := getattr(earlier, role)) is not None}
    several = {role: map(find, getattr(earlier, role)) for role in ("text", "tags")}
    return {role: at for role, at in single.items() if at is not None} | {
        role: tuple(at for at in found if at is not None) for role, found in several.items()
    }


def _usual(table: Table, role: str, taken: Collection[int]) -> int | None:
    """Of several usual headings, `user_id` is preferred to `device_id`, and that to `device`."""
    found: list[int] = []
    while (at := table.usual(role, [*taken, *found])) is not None:
        found.append(at)
    return max(
        found,
        key=lambda at: (is_headed(table, at, "key"), plain(table.headings[at]).startswith(role)),
        default=None,
    )


def _item_id(table: Table, recipe: TableRecipe, is_data: bool) -> int | None:
    """None means that the rows are numbered."""
    modelled = (*recipe.text, *recipe.tags, recipe.time, recipe.weight)
    first = table.headings[0]
    if table.index is not None and table.index not in modelled and not is_row_number(table, table.index):
        return table.index
    if 0 not in modelled and (not table.has_header or is_usual(first, "id") or is_usual(first, "package")):
        return 0
    usual = table.usual("id", [at for at in modelled if at is not None])
    if usual is not None or not table.has_header:
        return usual
    distinct = [
        at
        for at in table.free([at for at in modelled if at is not None])
        if can_be_id(table, at)
        and not any(is_usual(table.headings[at], role) for role in ("name", "text"))
        and sample_of(table, at).is_unique().all()
        and not sample_of(table, at).str.contains(" ").any()
    ]
    keys = [at for at in distinct if is_headed(table, at, "key")]
    if keys == [0] or (len(distinct) == 1 and distinct in ([0], keys)):
        return distinct[0]
    if len(distinct) > 1 and (keys or 0 in distinct):
        _ask(table, ["id"], distinct)
    if table.index is not None:
        return table.index
    return None if 0 in modelled or (is_data and not can_be_id(table, 0)) else 0


def _text(table: Table) -> int:
    """The column with a usual heading for texts, or else the last that holds more than numbers and dates."""
    free = sorted(table.free(()))
    worded = [at for at in free if not all_match(table, at, f"{NUMBER}|{DATE}$")]
    usual = table.usual("text")
    return (worded or free)[-1] if usual is None else usual


def _package(table: Table, recipe: TableRecipe) -> int | None:
    """Hive writes no header, so there a column of packages is told by its cells."""
    if table.has_header:
        return table.usual("package")
    free = table.free([at for at in recipe.used if at != recipe.name])
    return next((at for at in free if holds_packages(sample_of(table, at))), None)


def _unheaded_name(table: Table, recipe: TableRecipe) -> int | None:
    """The first free column, if its cells are like names: words that seldom repeat. Else the packages."""
    for at in table.free(recipe.used)[:1]:
        cells = sample_of(table, at)
        rows = len(cells) if recipe.id is None else min(len(cells), sample_of(table, recipe.id).n_unique())
        is_worded = 2 * cells.str.contains(f"{NUMBER}|{DATE}").sum() < len(cells)
        comes_early = not recipe.text or at < recipe.text[0]
        if comes_early and is_worded and can_be_id(table, at) and cells.n_unique() > 0.7 * rows:
            return at
    return None if recipe.text else recipe.package


def _ask(table: Table, roles: Sequence[str], candidates: Sequence[int]) -> NoReturn:
    raise UsageError(
        f"{table.name}: cannot tell which column holds the {' and the '.join(roles)}. It could be any of "
        f"{listed(table, candidates)}.\nName it with {' and '.join(f'`{role}`' for role in roles)}."
    )
