"""Remarks about the user's data, such as skipped rows. They go to the `topickin` logger."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

logger = logging.getLogger("topickin")

_collected: ContextVar[list[str] | None] = ContextVar("collected_notes", default=None)


def note(message: str) -> None:
    """Tell the user something that changes how a result is read. Shown unless logging is silenced."""
    if (collected := _collected.get()) is None:
        logger.warning(message)
    else:
        collected.append(message)


@contextmanager
def collected_notes() -> Iterator[list[str]]:
    """Gather the notes that this thread makes inside the block, instead of logging them."""
    notes: list[str] = []
    outside = _collected.set(notes)
    try:
        yield notes
    finally:
        _collected.reset(outside)


@contextmanager
def each_note_once() -> Iterator[None]:
    """Leave out a note that has already been made inside this block."""
    seen: set[tuple[int | None, str]] = set()

    def is_new(record: logging.LogRecord) -> bool:
        known = len(seen)
        seen.add((record.thread, record.getMessage()))
        return len(seen) > known

    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)


def counted(count: int, noun: str) -> str:
    """`1 row`, `2,000 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
