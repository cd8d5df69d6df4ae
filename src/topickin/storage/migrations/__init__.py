"""Migrations: each rewrites the JSON index of one format version as that of the next."""

from collections.abc import Callable
from typing import Any

from topickin.storage.migrations import format_1

_MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {1: format_1.upgrade}

FORMAT_VERSION = max(_MIGRATIONS) + 1


def migrate(root: dict[str, Any], version: int) -> dict[str, Any]:
    """The root of a file's index, as the current format would have written it."""
    for older in range(version, FORMAT_VERSION):
        root = _MIGRATIONS[older](root)
    return root
