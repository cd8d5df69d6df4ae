"""How a column of text is cut into words. A model stores these, so that queries are cut the same way."""

from dataclasses import dataclass

from topickin.stored import stored

CURRENT_RULES = 2


@stored("text_settings")
@dataclass(frozen=True)
class TextSettings:
    stop_words: tuple[str, ...] = ()
    """Every word to drop, the built-in ones included, so that a new release changes no stored model."""
    dictionary: tuple[str, ...] = ()
    """Words to keep whole: the user's own, and names found in the training text."""
    separator: str | None = None
    """For a column of tags: split here and keep each piece whole, instead of segmenting."""
    rules: int = 1
    """From 2 on, traditional Chinese is simplified, and forms such as `c++` and `wi-fi` keep their signs."""
    stem: bool = False
    """Whether the inflections of an English word count as one word."""
    phrases: tuple[tuple[str, ...], ...] = ()
    """Runs of words that the training text uses as units."""
    boilerplate: tuple[str, ...] = ()
    """Words of sentences that unrelated texts repeat. They can be searched for, but are in no topic."""

    def __hash__(self) -> int:
        # Each query looks up its tokeniser by the settings, and hashing every word would cost more than it.
        return hash((len(self.stop_words), len(self.dictionary), len(self.phrases), self.separator))
