"""Stable names for the classes that a model file holds, so that code can be renamed and moved freely."""

from collections.abc import Callable
from typing import TypeVar

Stored = TypeVar("Stored", bound=type)

CLASSES: dict[str, type] = {}
"""Each stored class, by its tag."""
TAGS: dict[type, str] = {}


def stored(tag: str) -> Callable[[Stored], Stored]:
    """Let a dataclass be saved. Its tag and field names are the file format: changing one needs a migration.

    A field may hold a number, text, None, bytes, an array, an `IdMap`, a stored class, or a tuple of these.
    A new field needs no migration if it has a default.
    """

    def register(cls: Stored) -> Stored:
        if tag in CLASSES:
            raise ValueError(f"The tag {tag!r} is already that of {CLASSES[tag].__name__}.")
        CLASSES[tag], TAGS[cls] = cls, tag
        return cls

    return register
