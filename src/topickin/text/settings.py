"""How a column of text is cut into words. A model stores these, so that queries are cut the same way."""

from dataclasses import dataclass

from topickin.stored import stored


@stored("text_settings")
@dataclass(frozen=True)
class TextSettings:
    stop_words: tuple[str, ...] = ()
    """Every word to drop, the built-in ones included, so that a stored model never changes its mind."""
    dictionary: tuple[str, ...] = ()
    """Words to keep whole: the user's own, and names found in the training text."""
    separator: str | None = None
    """For a column of tags: split here and keep each piece whole, instead of segmenting."""
