"""Turn the text columns of an item table into tokens."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from topickin.data.building import Tokens
from topickin.data.corpus import Modality
from topickin.data.numbering import Numbering
from topickin.data.reading.bags import flatten
from topickin.data.reading.catalogue import Catalogue
from topickin.data.reading.columns import Coded
from topickin.data.reading.distributed import united
from topickin.data.recipe import ReadOptions
from topickin.data.scattered import by_pieces, first_positions, joined, take, within
from topickin.errors import UsageError
from topickin.io.files import read_lines
from topickin.text.chinese import HAN
from topickin.text.cutting import cut, learn_settings
from topickin.text.settings import TextSettings
from topickin.text.word_lists import listed_words

_PIECE_BYTES = 8 * 2**20
_SAMPLE_BYTES = 2**22
_SAMPLE_CHARACTERS = _SAMPLE_BYTES // 3


def cut_columns(catalogue: Catalogue, options: ReadOptions) -> list[Tokens]:
    """One modality for each modelled column, with settings learned from it. Each row is a document."""
    stop_words, dictionary = (
        list(filter(None, read_lines(w))) for w in (options.stop_words, options.dictionary)
    )
    modalities = []
    for column, is_tags in catalogue.texts.items():
        texts = catalogue.text(column)
        if is_tags:
            settings = TextSettings(tuple(sorted(listed_words(stop_words))), separator=options.tag_sep)
        else:
            settings = learn_settings(_chinese_sample(texts), stop_words, dictionary)
        modalities.append(_cut(column, texts, settings))
    return modalities


def cut_columns_like(catalogue: Catalogue, modalities: Sequence[Modality]) -> list[Tokens]:
    """Cut each modelled column like the modality of its name, or else like the closest unclaimed one."""
    free = [
        modality
        for modality in modalities
        if modality.role == "words" and modality.name not in catalogue.texts
    ]
    named = {modality.name: modality for modality in modalities if modality.role == "words"}
    tokens = []
    for column, is_tags in catalogue.texts.items():
        modality = named.get(column)
        if modality is None:
            if not free:
                raise UsageError(f"The model has no text like the column {column!r}. Leave it out.")
            modality = min(
                free, key=lambda modality: (modality.text is None, _holds_tags(modality) != is_tags)
            )
            free.remove(modality)
        tokens.append(_cut(modality.name, catalogue.text(column), modality.text))
    return tokens


def _holds_tags(modality: Modality) -> bool:
    return modality.text is not None and modality.text.separator is not None


def _cut(name: str, texts: pl.Series, settings: TextSettings | None) -> Tokens:
    runs = _cut_piece(texts, first_positions(texts), settings)
    words = united(take(runs, 1))
    return Tokens(Modality(name, "words", words.labels, settings), take(runs, 0), words.numbers)


@by_pieces()
def _cut_piece(texts: pl.Series, first_row: int, settings: TextSettings | None) -> tuple[np.ndarray, Coded]:
    """Without settings the model's words came already cut, so the text is split at white space."""
    vocabulary, documents, words = Numbering(), [], []
    pieces = texts.str.len_bytes().to_numpy().cumsum() // _PIECE_BYTES
    starts = [0, *(np.flatnonzero(np.diff(pieces)) + 1).tolist()]
    for start, end in zip(starts, [*starts[1:], len(texts)], strict=True):
        piece = texts[start:end]
        rows, numbers = flatten(
            cut(piece, settings) if settings else piece.str.extract_all(r"\S+"), vocabulary
        )
        documents.append(rows + (first_row + start))
        words.append(numbers)
    return np.concatenate(documents), Coded(vocabulary.labels(), np.concatenate(words))


def _chinese_sample(texts: pl.Series) -> pl.Series:
    """Enough text to learn names from, spread evenly over the documents."""
    sizes = _chinese_bytes(texts)
    chosen = np.flatnonzero(sizes)[:: 1 + int(sizes.sum()) // _SAMPLE_BYTES]
    return _openings(texts, first_positions(texts), chosen)


@by_pieces(joined)
def _chinese_bytes(texts: pl.Series) -> np.ndarray:
    return (texts.str.head(_SAMPLE_CHARACTERS).str.len_bytes() * texts.str.contains(f"[{HAN}]")).to_numpy()


@by_pieces(pl.concat)
def _openings(texts: pl.Series, first_row: int, rows: np.ndarray) -> pl.Series:
    return texts.gather(within(rows, first_row, len(texts))).str.head(_SAMPLE_CHARACTERS)
