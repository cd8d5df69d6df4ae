"""`export`: write a model in a format for another program, whole or not at all."""

from itertools import chain

from topickin.errors import UsageError
from topickin.export import writers
from topickin.export.hive_script import load_statements
from topickin.export.norm_csv import write_norm_csv
from topickin.export.tables import tables_of
from topickin.io.outputs import PathLike, make_folder, replacing_together
from topickin.lda.options import checked
from topickin.notes import note
from topickin.queries.view import View
from topickin.storage.archive import write_archive
from topickin.storage.public import public_model

_FOLDERS = {
    "csv": (".csv", writers.write_csv),
    "parquet": (".parquet", writers.write_parquet),
    "hive": (".tsv", writers.write_hive),
}
FORMATS = (*_FOLDERS, "norm-csv", "public")


def export(
    view: View, to: str, path: PathLike, n: int = 10, users: bool = False, any_topics: bool = False
) -> None:
    """`path` is a folder for `csv`, `parquet` and `hive`, and a file for `norm-csv` and `public`."""
    if to not in FORMATS:
        raise UsageError(f"`to` is one of {', '.join(FORMATS)}, not {to!r}.")
    if users:
        _check_has_user_mixtures(view, to)
    if to == "public":
        write_archive(path, public_model(view.trained))
    elif to == "norm-csv":
        write_norm_csv(view, path, any_topics)
    else:
        _write_folder(view, to, path, checked("n", n), users)


def _check_has_user_mixtures(view: View, to: str) -> None:
    if to not in _FOLDERS:
        raise UsageError(f"`to={to!r}` holds nothing about users. Leave out `users`.")
    if not view.corpus.is_log:
        raise UsageError("This model's documents are items, so users have no mixtures. Leave out `users`.")
    if view.trained.is_public:
        raise UsageError("This is a public model: it holds nothing about users. Leave out `users`.")


def _write_folder(view: View, to: str, path: PathLike, n: int, users: bool) -> None:
    (suffix, write), tables = _FOLDERS[to], tables_of(view, n, users)
    folder, statements = make_folder(path), []
    with replacing_together(folder) as create:
        for name, pieces in tables.items():
            frames = (piece.to_polars() for piece in pieces)
            first = next(frames)
            with create(name + suffix) as file:
                write(chain([first], frames), file)
            if to == "hive":
                statements.append(load_statements(name, first.schema, folder / (name + suffix)))
        if statements:
            with create("load.sql") as file:
                file.write("\n".join(statements).encode(errors="surrogateescape"))
    if "doc_topic" not in tables:
        remedy = "Export the full model with `users=True`" if view.trained.is_public else "Add `users=True`"
        note(f"Left out doc_topic, whose rows are users. {remedy} to write it.")
        if (earlier := folder / f"doc_topic{suffix}").exists():
            note(f"{earlier} is from an earlier export. It was left as it is, and may hold user ids.")
