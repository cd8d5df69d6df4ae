"""Split blocks of lines into fields.

Hive never quotes and Excel sometimes does, and a file does not say who wrote it. So a field counts as
quoted only where its quotes close just before a separator or a line's end. Any other quote is text.
Inside quotes, a quote is doubled or, as Spark writes it, follows a backslash.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from topickin.io.files import TextBlock, check_line_length
from topickin.limits import MAX_LINE_BYTES

_SEPARATORS = ("::", ";", ",", "|")
UNAMBIGUOUS_SEPARATORS = ("\x01", "\t")

# Input holds no NUL, so in these patterns NUL stands for the separator, whatever its length.
_BARE = r"[^\x00\n]*"
_CSV_INSIDE = r'(?:[^"]|"")*'
# To swallow the next row, a stray quote would have to span both a line break and a separator.
_TSV_INSIDE = r'(?:(?:[^"\n]|"")*|(?:[^"\x00]|"")*)'
_SPARK_INSIDE = r'(?:[^"\\]|\\["\\])*'
_SPARK_FIELD = rf'(?:\A|[\x00\n])"{_SPARK_INSIDE}\\"{_SPARK_INSIDE}"[\x00\n]'
_NEEDLESS_QUOTES = r'\A(?:(?:"[^"\x00\n]*"|[^"\x00\n]*)[\x00\n])*\z'


def guess_separator(text: str, *, spaces: bool) -> str:
    """The separator that cuts the first lines most evenly; a tab if none does."""
    unquoted = re.sub(r'(?<![^\n,;])"[^"\t]*(?:""[^"\t]*)*"(?![^\n,;])', "x", text)
    lines = [line for line in unquoted.split("\n", 200)[:-1] if line.strip()]
    for separator in UNAMBIGUOUS_SEPARATORS:
        if 2 * sum(separator in line for line in lines) >= len(lines):
            return separator

    def even_lines(separator: str) -> int:
        return max(Counter(line.count(separator) for line in lines if separator in line).values(), default=0)

    best = max(_SEPARATORS, key=even_lines)
    if 2 * even_lines(best) >= len(lines) or (best in lines[0] and not spaces):
        return best
    if spaces and 2 * sum(" " in line.strip() for line in lines) >= len(lines):
        return " "
    return best if spaces and even_lines(best) else "\t"


@dataclass(frozen=True)
class Records:
    """The rows of one block, with NUL for the separator."""

    line: int
    text: str
    separator: str
    quoted: pl.Series | None = None
    """Each row with its line end, where quotes make rows differ from lines."""
    backslashes: bool = False
    """Whether the file has been seen to escape quotes as Spark does."""

    def fields(self) -> pl.DataFrame:
        """The `line` and the list of `fields` of each row."""
        if self.quoted is None:
            rows = pl.Series([self.text[:-1]]).str.split("\n").item()
            return rows.str.split("\0").to_frame("fields").with_row_index("line", self.line)
        quoted = rf' *"{_inside(self.separator, self.backslashes)}" *'
        field = pl.element().str.head(-1)
        inner = field.str.strip_chars(" ").str.slice(1).str.head(-1)
        unquoted = inner.str.replace_many(['""', "\0"], ['"', self.separator])
        if self.backslashes:
            unescaped = inner.str.replace_many(['\\"', "\\\\", "\0"], ['"', "\\", self.separator])
            unquoted = (
                pl.when(inner.str.contains(rf"\A{_SPARK_INSIDE}\z")).then(unescaped).otherwise(unquoted)
            )
        fields = self.quoted.str.extract_all(rf"(?:{quoted}|{_BARE})[\x00\n]").list.eval(
            pl.when(field.str.contains(rf"\A{quoted}\z")).then(unquoted).otherwise(field)
        )
        heights = self.quoted.str.count_matches("\n", literal=True)
        return pl.DataFrame({"line": heights.cum_sum() - heights + self.line, "fields": fields})

    def full_columns(self, width: int) -> pl.DataFrame | None:
        """`line` and the columns "0", "1", ..., if every row has all `width` of them."""
        rows = self.text.count("\n")
        if self.quoted is None and self.text.count("\0") == rows * (width - 1):
            schema = dict.fromkeys(map(str, range(width)), pl.String)
            # One row is long and another short; or the text begins with `x^`, which Polars takes for zlib.
            with suppress(pl.exceptions.PolarsError, OSError):
                columns = pl.read_csv(
                    self.text.encode(), has_header=False, separator="\0", quote_char=None, schema=schema
                )
                if len(columns) == rows:
                    return columns.with_row_index("line", self.line)
        return None


def records_of(blocks: Iterator[TextBlock], separator: str, name: str) -> Iterator[Records]:
    """Regroup blocks so that no quoted field is cut in two."""
    held, enough, backslashes = TextBlock(0, ""), 0, False
    for line, text in blocks:
        if separator == " ":
            text = pl.Series([text]).str.replace_all(r"(?m)^ +| +$", "").str.replace_all(" +", " ").item()
        text = held.text + text.replace(separator, "\0")
        line = held.line if held.text else line
        if len(text) < enough:  # look again at a long row only when it has doubled, so time stays linear
            held = TextBlock(line, text)
            continue
        if '"' not in text or pl.Series([text]).str.contains(_NEEDLESS_QUOTES).item():
            held, enough = TextBlock(0, ""), 0
            yield Records(line, text.replace('"', ""), separator)
            continue
        backslashes = backslashes or _is_sparks(text, more_follows=True)
        rows = _quoted_rows(text, _inside(separator, backslashes), more_follows=True)
        held = TextBlock(line + text.count("\n") - rows[-1].count("\n"), rows[-1])  # it may go on
        enough = min(2 * len(held.text), MAX_LINE_BYTES + 1)
        check_line_length(held.text, name, held.line)
        if len(rows) > 1:
            yield Records(line, "", separator, rows.head(-1), backslashes)
    if held.text:
        backslashes = backslashes or _is_sparks(held.text, more_follows=False)
        rows = _quoted_rows(held.text, _inside(separator, backslashes), more_follows=False)
        yield Records(held.line, "", separator, rows, backslashes)


def _is_sparks(text: str, *, more_follows: bool) -> bool:
    """Whether a field escapes a quote with a backslash, in text that cannot be read as standard CSV."""
    if '\\"' not in text:
        return False
    open_field = f'(?:"{_CSV_INSIDE})?' if more_follows else ""
    standard = rf'\A(?:(?:"{_CSV_INSIDE}"|[^"\x00\n]*)[\x00\n])*{open_field}\z'
    whole = pl.Series([text]).str
    return whole.contains(_SPARK_FIELD).item() and not whole.contains(standard).item()


def _quoted_rows(text: str, inside: str, *, more_follows: bool) -> pl.Series:
    opening = rf' *"{inside}'
    field = rf'(?:{opening}" *|{_BARE})'
    if more_follows:
        field = rf"(?:{opening}\z|{field})"
    row = rf"{field}(?:\x00{field})*(?:\n|\z)"
    return pl.Series([text]).str.extract_all(row).item()


def _inside(separator: str, backslashes: bool) -> str:
    """The pattern for what lies between a field's quotes."""
    doubled = _CSV_INSIDE if separator in (",", ";") else _TSV_INSIDE
    return f"(?:{_SPARK_INSIDE}|{doubled})" if backslashes else doubled
