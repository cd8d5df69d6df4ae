"""On a cluster, each worker reads a run of a folder's parts. The ids that they find are numbered here."""

from collections.abc import Callable
from logging.handlers import BufferingHandler
from pathlib import Path
from threading import get_ident
from typing import Any

import numpy as np

from topickin.corpus.arrays import starts_of
from topickin.corpus.building import check_size
from topickin.corpus.labels import Labels
from topickin.corpus.numbering import Numbering
from topickin.corpus.scattered import Host, Scattered, by_pieces, even_cuts, pieces_of, take
from topickin.notes import logger, note
from topickin.readers import files
from topickin.readers.columns import Coded

_MOST_NOTES = 1_000


def read_in_runs(host: Host | None, read: Callable[..., Any], data: Any, *arguments: Any) -> Any:
    """`read(data, parts, *arguments)` for a slice of all parts, or scattered for each run of them.

    `read` gives None for parts without rows. Such runs are left out, and if all are, the result is None.
    """
    if host is None or not files.is_path(data) or data == "-" or not Path(data).is_dir():
        return read(data, slice(None), *arguments)
    with files.explaining(data):
        sizes = np.array([Path(part).stat().st_size for part in files.parts_of(data)], np.int64)
    cuts, folder = even_cuts(starts_of(sizes), host.pieces), Path(data).absolute()
    runs = [
        host.submit(piece, _noting, read, folder, slice(*cuts[piece : piece + 2]), *arguments)
        for piece in range(host.pieces)
    ]
    handles = []
    for handle, (has_rows, remarks) in zip(
        take(Scattered(host, runs), 0).handles, pieces_of(take(Scattered(host, runs), 1)), strict=True
    ):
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
def _labels(column: Any) -> Labels:
    return column.labels


@by_pieces()
def _renumbered(column: Any, table: np.ndarray) -> np.ndarray:
    return table[column.numbers]


def _noting(read: Callable[..., Any], *arguments: Any) -> tuple[Any, tuple[bool, list[str]]]:
    """The run, and the notes about it, which would otherwise stay in the worker's log."""
    heard = BufferingHandler(_MOST_NOTES)
    logger.addHandler(heard)
    try:
        run = read(*arguments)
    finally:
        logger.removeHandler(heard)
    remarks = [record.getMessage() for record in heard.buffer if record.thread == get_ident()]
    return run, (run is not None, remarks)
