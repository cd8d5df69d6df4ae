"""`export`: write a model in a format for another program, whole or not at all."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

import polars as pl

from topickin.errors import UsageError
from topickin.export import hive_script, writers
from topickin.export.norm_csv import NORM_CSV, write_norm_csv
from topickin.export.tables import tables_of
from topickin.io.outputs import FileKind, PathLike, check_writable, make_folder, replacing_together
from topickin.lda.options import checked
from topickin.notes import note
from topickin.queries.answer import Answer
from topickin.queries.view import View
from topickin.storage.archive import PUBLIC_MODEL, write_archive
from topickin.storage.public import MIN_USERS

MAX_DIMENSIONS = 4096


class FolderFormat(NamedTuple):
    suffix: str
    write: Callable[[writers.Frames, BinaryIO], None]
    is_earlier: Callable[..., bool]
    """Whether a file is an earlier export of a table with these columns."""


def _is_earlier_csv(path: Path, columns: list[str]) -> bool:
    with path.open("rb") as file:
        return file.read(100).startswith(f"\ufeff{columns[0]},".encode())


def _is_earlier_parquet(path: Path, columns: list[str]) -> bool:
    with path.open("rb") as file, suppress(pl.exceptions.PolarsError):
        return list(pl.read_parquet_schema(file))[:1] == columns[:1]
    return False


def _is_earlier_hive(path: Path, columns: list[str]) -> bool:
    """The file has no header, but an export's script lies beside it."""
    script = path.with_name(hive_script.NAME)
    return script.is_file() and hive_script.SCRIPT.recognises(script)


_FOLDERS = {
    "csv": FolderFormat(".csv", writers.write_csv, _is_earlier_csv),
    "parquet": FolderFormat(".parquet", writers.write_parquet, _is_earlier_parquet),
    "hive": FolderFormat(".tsv", writers.write_hive, _is_earlier_hive),
    "vectors": FolderFormat(".parquet", writers.write_parquet, _is_earlier_parquet),
}
FORMATS = (*_FOLDERS, "norm-csv", "public")


def export(
    view: View,
    to: str,
    path: PathLike,
    n: int = 10,
    users: bool = False,
    any_topics: bool = False,
    *,
    dimensions: int = 128,
    min_users: int = MIN_USERS,
    force: bool = False,
    inputs: Iterable[object] = (),
) -> None:
    """`path` is a file for `norm-csv` and `public`, else a folder. None of `inputs` is ever replaced."""
    if to not in FORMATS:
        raise UsageError(f"`to` is one of {', '.join(FORMATS)}, not {to!r}.")
    if users:
        _check_has_users(view, to)
    inputs = list(inputs)

    def check(file: PathLike, kind: FileKind) -> None:
        check_writable(file, inputs, kind=kind, force=force)

    if to == "public":
        from topickin.training.public import public_model

        check(path, PUBLIC_MODEL)
        write_archive(path, public_model(view.trained, min_users, view.threads), private=False)
    elif to == "norm-csv":
        check(path, NORM_CSV)
        write_norm_csv(view, path, any_topics)
    elif to == "vectors":
        _write_folder(_vector_tables(view, dimensions, users), to, Path(path), users, check)
    else:
        answers = tables_of(view, checked("n", n), users)
        tables = {name: map(Answer.to_polars, pieces) for name, pieces in answers.items()}
        _write_folder(tables, to, Path(path), users, check)
        if "doc_topic" not in tables:
            remedy = "Export the full model with" if view.trained.is_public else "Add"
            note(f"Left out doc_topic, whose rows are users. {remedy} `users=True` to write it.")
            _point_out_earlier(Path(path, "doc_topic" + _FOLDERS[to].suffix))
    if to == "vectors" and not users:
        _point_out_earlier(Path(path, "user_vectors.parquet"))


def _check_has_users(view: View, to: str) -> None:
    if to not in _FOLDERS:
        raise UsageError(f"`to={to!r}` holds nothing about users. Leave out `users`.")
    if view.trained.is_public:
        raise UsageError("This is a public model: it holds nothing about users. Leave out `users`.")
    view.require_users("has no users")
    if to != "vectors" and not view.corpus.is_log:
        raise UsageError(
            "This model's documents are items, so users have no mixtures.\n"
            'Leave out `users`, or use `to="vectors"`.'
        )


def _vector_tables(view: View, dimensions: int, users: bool) -> dict[str, writers.Frames]:
    from topickin.export.vectors import vector_tables

    if not 2 <= dimensions <= MAX_DIMENSIONS:
        raise UsageError(f"`dimensions` must be from 2 to {MAX_DIMENSIONS:,}, not {dimensions!r}.")
    return vector_tables(view, dimensions, users)


def _write_folder(
    tables: Mapping[str, writers.Frames],
    to: str,
    path: Path,
    private: bool,
    check: Callable[[Path, FileKind], None],
) -> None:
    suffix, write, is_earlier = _FOLDERS[to]
    if to == "hive":
        hive_script.check_loadable(path)
    folder, statements = make_folder(path), []
    with replacing_together(folder) as create:
        for name, frames in tables.items():
            first, file = next(frames), folder / (name + suffix)
            check(file, FileKind("an earlier export", partial(is_earlier, columns=first.columns)))
            with create(file.name, private=private) as draft:
                write(chain([first], frames), draft)
            if to == "hive":
                statements.append(hive_script.load_statements(name, first.schema, file))
        if statements:
            check(folder / hive_script.NAME, hive_script.SCRIPT)
            with create(hive_script.NAME, private=private) as draft:
                draft.write("\n".join(statements).encode(errors="surrogateescape"))


def _point_out_earlier(file: Path) -> None:
    if file.exists():
        note(f"{file} is from an earlier export. It was left as it is, and may hold user ids.")
