"""The statements that load an export into Hive or Spark SQL."""

import re
from pathlib import Path

import polars as pl

from topickin.errors import OutputError
from topickin.io.outputs import FileKind

NAME = "load.sql"
SCRIPT = FileKind.starting("an earlier export", rb"DROP TABLE IF EXISTS topickin_")

_TYPES = {
    pl.String: "STRING",
    pl.Float32: "FLOAT",
    pl.Float64: "DOUBLE",
    pl.Int64: "BIGINT",
    pl.Boolean: "BOOLEAN",
}


def check_loadable(folder: Path) -> None:
    """Hadoop reads the path in LOAD DATA as a pattern, and a colon as the end of a URI's scheme."""
    absolute = folder.absolute()
    if found := re.search(r"[][{}*?:\\]", absolute.relative_to(absolute.anchor).as_posix()):
        raise OutputError(
            f"Cannot export to {absolute}: Hive and Spark cannot load from a path with {found[0]} in it.\n"
            "Give a folder without any of : * ? [ ] { } \\"
        )


def load_statements(name: str, schema: pl.Schema, path: Path) -> str:
    """Make the table anew, as its columns depend on the number of topics, and fill it from `path`."""
    table = f"topickin_{name}"
    columns = ",\n".join(f"  `{heading}` {_TYPES[dtype.base_type()]}" for heading, dtype in schema.items())
    return (
        f"DROP TABLE IF EXISTS {table};\n"
        f"CREATE TABLE {table} (\n{columns}\n)\n"
        "ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' STORED AS TEXTFILE;\n"
        f"LOAD DATA LOCAL INPATH {_literal(path.absolute().as_posix())} OVERWRITE INTO TABLE {table};\n"
    )


def _literal(text: str) -> str:
    # Octal, because the shells of both split at `;` and expand `${...}` before they look at quotes.
    return "'" + re.sub(r"""['"\\;$\x00-\x1f]""", lambda found: f"\\{ord(found[0]):03o}", text) + "'"
