"""Remarks about the user's data, such as skipped rows. They go to the `topickin` logger."""

import logging

logger = logging.getLogger("topickin")


def note(message: str) -> None:
    """Tell the user something that changes how a result is read. Shown unless logging is silenced."""
    logger.warning(message)


def counted(count: int, noun: str) -> str:
    """`1 row`, `2,000 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
