"""Usual headings, and whether a file's first rows hold any."""

import re
import unicodedata
from collections.abc import Collection, Sequence

Row = Sequence[str]
Column = str | int
"""A heading, or a number that counts from 1."""

_USERS = "user|users|customer|member|visitor|player|device|account|用户|会员|玩家|设备"
_ITEMS = "item|items|app|game|product|movie|article|物品|商品|游戏|应用"
_ID = "(?:id|no|key|code|编号|号)?"
USUAL = {
    "user": re.compile(f"(?:{_USERS}){_ID}|uid|imei|username|用户名"),
    "item": re.compile(f"(?:{_ITEMS}){_ID}|iid|sku"),
    "id": re.compile(f"(?:{_ITEMS}|doc|document){_ID}|id|编号"),
    "name": re.compile(f"(?:{_ITEMS})?(?:name|title|名称|名字|名)|标题"),
    "package": re.compile("(?:app|应用)?(?:package|pkg)(?:name|id)?|bundleid|(?:应用)?包名"),
    "text": re.compile("text|description|desc|content|body|abstract|描述|简介|介绍|内容|正文|文本"),
    "word": re.compile("word|term|token|tags?|词|词语|标签"),
    "count": re.compile("count|n|freq|frequency|tf|weight|次数|词频"),
    "other": re.compile(
        "preference|rating|score|quantity|event|time|timestamp|ts|dt|date|day|year|category|kind|topic|时间|日期"
    ),
}
_GENERIC = re.compile(r"[^\d]*(?:[_ .](?i:id)|[a-z]I[dD])|_c\d+")
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")
_MOST_TITLE_ROWS = 10


def plain(heading: str) -> str:
    """A heading without its table prefix, case and punctuation: `a.User_ID` becomes `userid`."""
    last = unicodedata.normalize("NFKC", heading).rpartition(".")[2] or heading
    return re.sub(r"[\s_#-]", "", last).casefold()


def is_usual(heading: str, meaning: str) -> bool:
    return bool(USUAL[meaning].fullmatch(plain(heading)))


def header_row(rows: Sequence[Row], named: Collection[str], *, is_log: bool) -> int | None:
    """Which of a file's first rows holds the headings, if any. `named` are those that options ask for."""
    wanted = {plain(name) for name in named}
    for at, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        below = rows[at + 1 :]
        is_title = _filled(row) == 1 and any(_filled(other) > 1 for other in below[:_MOST_TITLE_ROWS])
        if not is_title and _is_header(row, below, wanted, strict=is_log or at > 0):
            return at
        if _filled(row) > 1 and (_has_number(row) or _filled(row) >= max(map(_filled, below), default=0)):
            break  # this row is data, so no header follows
    return None


def stands_out(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row has only words, above a column of numbers."""
    if not below or _has_number(row):
        return False
    return any(
        cell and all(at < len(other) and _NUMBER.fullmatch(other[at]) for other in below)
        for at, cell in enumerate(row)
    )


def _is_header(row: Row, below: Sequence[Row], wanted: set[str], *, strict: bool) -> bool:
    """A header holds a column that an option names, or usual headings.

    One usual heading is weak evidence, and so are words above numbers. `strict` asks for both.
    """
    if any(plain(cell) in wanted for cell in row if cell):
        return True
    if re.search(r"\d", row[0]) and not _is_known(row[0]):
        return False
    # A usual word may be data: an item can be called "game". Then it tends to come again.
    others = [other for other in below if other != row]
    known = sum(
        _is_known(cell) and not any(at < len(other) and other[at] == cell for other in others)
        for at, cell in enumerate(row)
    )
    if known > 1:
        return True
    is_lone_id = len(row) == 1 and bool(_GENERIC.fullmatch(row[0]))  # the other ids are in a partition
    return not _has_number(row) and known + (stands_out(row, below) or is_lone_id) >= (2 if strict else 1)


def _has_number(row: Row) -> bool:
    return any(_NUMBER.fullmatch(cell) for cell in row)


def _is_known(cell: str) -> bool:
    if len(cell) > 60 or cell.count(".") > 1:  # com.example.game is a package, not a table's column
        return False
    return any(is_usual(cell, meaning) for meaning in USUAL) or bool(_GENERIC.fullmatch(cell))


def _filled(row: Row) -> int:
    return sum(map(bool, row))
