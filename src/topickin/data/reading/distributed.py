"""On a cluster, each worker reads a run of a folder's parts. The ids that they find are numbered here."""

from collections.abc import Callable
from itertools import pairwise
from logging.handlers import BufferingHandler
from pathlib import Path
from threading import get_ident
from typing import Any

import numpy as np

from topickin.data.arrays import starts_of
from topickin.data.building import check_size
from topickin.data.id_map import IdMap
from topickin.data.numbering import Numbering
from topickin.data.reading.columns import Coded
from topickin.data.scattered import Host, Scattered, by_pieces, even_cuts, pieces_of, take
from topickin.errors import DataError
from topickin.io import files
from topickin.notes import logger, note

_MOST_NOTES = 1_000


def read_in_runs(host: Host | None, read: Callable[..., Any], data: Any, *arguments: Any) -> Any:
    """`read(data, parts, *arguments)` for a slice of all parts, or scattered for each run of them.

    `read` gives None for parts without rows. Such runs are left out, and if all are, the result is None.
    """
    if host is None or not files.is_path(data) or data == "-" or not Path(data).is_dir():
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
    heard = BufferingHandler(_MOST_NOTES)
    logger.addHandler(heard)
    try:
        run = read(folder, *arguments)
    finally:
        logger.removeHandler(heard)
    remarks = [record.getMessage() for record in heard.buffer if record.thread == get_ident()]
    return run, (run is not None, remarks)
