"""Turn the text columns of an item table into tokens."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from topickin.corpus.building import Tokens
from topickin.corpus.corpus import Kind
from topickin.corpus.numbering import Numbering
from topickin.errors import UsageError
from topickin.readers.bags import flatten
from topickin.readers.catalogue import Catalogue
from topickin.readers.files import read_lines
from topickin.readers.options import ReadOptions
from topickin.text.cutting import cut, learn_settings
from topickin.text.settings import TextSettings

_PIECE_BYTES = 8 * 2**20


def cut_columns(catalogue: Catalogue, options: ReadOptions) -> list[Tokens]:
    """A kind of token for each modelled column, with settings learnt from it. Documents are its rows."""
    stop_words, dictionary = (
        list(filter(None, read_lines(w))) for w in (options.stop_words, options.dictionary)
    )
    kinds = []
    for column, is_tags in catalogue.texts.items():
        texts = catalogue.cells[column]
        if is_tags:
            settings = TextSettings(separator=options.tag_sep)
        else:
            settings = learn_settings(texts, stop_words, dictionary)
        kinds.append(_cut(column, texts, settings))
    return kinds


def cut_columns_like(catalogue: Catalogue, kinds: Sequence[Kind]) -> list[Tokens]:
    """Cut each modelled column as the kind of its name was cut, or else as the first free kind like it."""
    free = [kind for kind in kinds if kind.role == "words" and kind.name not in catalogue.texts]
    named = {kind.name: kind for kind in kinds if kind.role == "words"}
    tokens = []
    for column, is_tags in catalogue.texts.items():
        kind = named.get(column)
        if kind is None:
            if not free:
                raise UsageError(f"The model has no kind of text for the column {column!r}. Leave it out.")
            kind = min(free, key=lambda kind: (kind.text is None, _holds_tags(kind) != is_tags))
            free.remove(kind)
        tokens.append(_cut(kind.name, catalogue.cells[column], kind.text))
    return tokens


def _holds_tags(kind: Kind) -> bool:
    return kind.text is not None and kind.text.separator is not None


def _cut(name: str, texts: pl.Series, settings: TextSettings | None) -> Tokens:
    """Without settings the model's words came already cut, so the text is split at white space."""
    vocabulary, documents, words = Numbering(), [], []
    pieces = texts.str.len_bytes().to_numpy().cumsum() // _PIECE_BYTES
    starts = [0, *(np.flatnonzero(np.diff(pieces)) + 1).tolist()]
    for start, end in zip(starts, [*starts[1:], len(texts)], strict=True):
        piece = texts[start:end]
        rows, numbers = flatten(
            cut(piece, settings) if settings else piece.str.extract_all(r"\S+"), vocabulary
        )
        documents.append(rows + start)
        words.append(numbers)
    kind = Kind(name, "words", vocabulary.labels(), settings)
    return Tokens(kind, np.concatenate(documents), np.concatenate(words))
