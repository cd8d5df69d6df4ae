"""Have the workers parse the parts of a folder, and join what they read in the order of the parts."""

from logging.handlers import BufferingHandler
from pathlib import Path
from threading import get_ident
from typing import Any

import numpy as np

from topickin.corpus.building import check_size
from topickin.corpus.corpus import Clock
from topickin.corpus.numbering import Numbering
from topickin.notes import logger, note
from topickin.readers import files
from topickin.readers.columns import Coded
from topickin.readers.logs import Log, read_log
from topickin.readers.options import ReadOptions


def read_log_on(
    client: Any, data: Any, options: ReadOptions, clock: Clock | None, *, needs_time: bool
) -> Log:
    """The same `Log` as `read_log` gives."""
    # Only a whole column can tell how its dates are written.
    if not files.is_path(data) or not Path(data).is_dir() or options.time is not None:
        return read_log(data, options, clock, needs_time=needs_time)
    names = ("sep", "encoding", "header", "user", "item", "weight")
    layout = ReadOptions(**{name: getattr(options, name) for name in names})
    futures = [
        client.submit(_read_part, Path(part).absolute(), layout, pure=False) for part in files.parts_of(data)
    ]
    users, items, columns = Numbering(), Numbering(), (bytearray(), bytearray(), bytearray())
    while futures:
        part, remarks = futures.pop(0).result()
        for remark in remarks:
            note(remark)
        for numbering, coded, column in zip((users, items), (part.users, part.items), columns, strict=False):
            column.extend(numbering.number(coded.labels.to_series())[coded.numbers].data)
        if part.values is not None:
            columns[2].extend(part.values.data)
        check_size(len(columns[0]) // 4)
    return Log(
        Coded(users.labels(), np.frombuffer(columns[0], np.uint32)),
        Coded(items.labels(), np.frombuffer(columns[1], np.uint32)),
        np.frombuffer(columns[2], np.float32) if columns[2] else None,
    )


def _read_part(path: Path, options: ReadOptions) -> tuple[Log, list[str]]:
    """The part, and the notes about it, which would otherwise stay in the worker's log."""
    heard = BufferingHandler(capacity=1_000)
    logger.addHandler(heard)
    try:
        return read_log(path, options), [
            record.getMessage() for record in heard.buffer if record.thread == get_ident()
        ]
    finally:
        logger.removeHandler(heard)
