"""On a cluster, each worker reads a run of a folder's parts. The ids that they find are numbered here."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from topickin.data.arrays import starts_of
from topickin.data.building import check_size
from topickin.data.id_map import IdMap
from topickin.data.numbering import Numbering
from topickin.data.reading.gathering import Coded
from topickin.data.scattered import Host, Scattered, by_pieces, even_cuts, pieces_of, take
from topickin.errors import DataError
from topickin.io import files
from topickin.io.layout import Layout
from topickin.io.sources import first_table, open_tables
from topickin.io.tables import Table
from topickin.notes import collected_notes, note

Plan = TypeVar("Plan")


def read_in_runs(host: Host | None, read: Callable[..., Any], data: Any, *arguments: Any) -> Any:
    """`read(data, parts, *arguments)` for a slice of all parts, or scattered for each run of them.

    `read` gives None for parts without rows. Such runs are left out, and if all are, the result is None.
    """
    if host is None or not _is_shared(host, data):
        return read(data, slice(None), *arguments)
    folder = Path(data).absolute()
    sizes = _sizes(folder)
    cuts = even_cuts(starts_of(np.array(sizes, np.int64)), host.pieces)
    runs = Scattered(
        host,
        [
            host.submit(piece, _read_run, read, folder, sizes, slice(*span), *arguments)
            for piece, span in enumerate(pairwise(cuts))
        ],
    )
    handles = []
    for handle, (has_rows, remarks) in zip(take(runs, 0).handles, pieces_of(take(runs, 1)), strict=True):
        for remark in remarks:
            note(remark)
        handles += [handle] * has_rows
    return Scattered(host, handles) if handles else None


def read_tables(
    host: Host | None,
    data: Any,
    layout: Layout,
    choose: Callable[[Table], Plan],
    read: Callable[[Iterable[Table], Plan], Any],
) -> tuple[Plan, Any]:
    """Make one plan from the first part of a table, then `read` all its parts by it, here or in runs."""
    runs = None
    if _is_shared(host, data):
        if first := first_table(data, layout):
            runs = read_in_runs(host, _read_parts, data, layout, read, plan := choose(first))
    else:
        tables = open_tables(data, layout)
        if first := next((table for table in tables if len(table.sample)), None):
            runs = read(chain([first], tables), plan := choose(first))
    if runs is None:
        raise files.no_rows(files.name_of(data))
    return plan, runs


def united(runs: Any) -> Coded:
    """One column from each run's own, numbered as if a single reader had read them all."""
    if not isinstance(runs, Scattered):
        return runs
    numbering = Numbering()
    tables = Scattered.of(runs.host, (numbering.number(own.to_series()) for own in pieces_of(_labels(runs))))
    numbers = _renumbered(runs, tables)
    check_size(len(numbers))
    return Coded(numbering.labels(), numbers)


@by_pieces()
def _labels(column: Any) -> IdMap:
    return column.labels


@by_pieces()
def _renumbered(column: Any, table: np.ndarray) -> np.ndarray:
    return table[column.numbers]


def _is_shared(host: Host | None, data: Any) -> bool:
    return host is not None and files.is_path(data) and data != "-" and Path(data).is_dir()


def _read_parts(folder: Path, parts: slice, layout: Layout, read: Callable[..., Any], plan: Any) -> Any:
    return read(open_tables(folder, replace(layout, parts=parts)), plan)


def _sizes(folder: Path) -> list[int]:
    with files.explaining(folder):
        return [Path(part).stat().st_size for part in files.parts_of(folder)]


def _read_run(
    read: Callable[..., Any], folder: Path, sizes: list[int], *arguments: Any
) -> tuple[Any, tuple[bool, list[str]]]:
    """The run, and the notes about it, which would otherwise stay in the worker's log."""
    if not folder.is_dir() or _sizes(folder) != sizes:  # it would read other rows, or none
        raise DataError(
            f"{folder}: a worker does not see the same files there as this machine does.\n"
            "Mount the folder under that path on every worker, and let its export finish."
        )
    with collected_notes() as remarks:
        run = read(folder, *arguments)
    return run, (run is not None, remarks)
