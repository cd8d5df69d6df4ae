"""Turn the text columns of an item table into tokens."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from topickin.data.arrays import count_ids, pieces, starts_of
from topickin.data.building import Tokens
from topickin.data.corpus import Modality
from topickin.data.id_map import IdMap
from topickin.data.numbering import Numbering
from topickin.data.reading.catalogue import Catalogue
from topickin.data.reading.distributed import united
from topickin.data.reading.gathering import Coded
from topickin.data.recipe import ReadOptions
from topickin.data.scattered import Scattered, by_pieces, first_positions, joined, take, within
from topickin.errors import UsageError
from topickin.io.arrays import as_lists
from topickin.io.files import read_lines
from topickin.processes import Helpers, helpers
from topickin.simd import padded
from topickin.text.batches import cut_batch
from topickin.text.cutting import learn_settings, tag_settings
from topickin.text.inflections import shown_forms
from topickin.text.settings import CURRENT_RULES, TextSettings

_BATCH_BYTES, _BYTES_PER_ROW = 2**22, 64
_BYTES_PER_CUTTER, _MOST_CUTTERS = 2**23, 16  # a process takes half a second to start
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
        with _cutters(texts, options.threads) as cutters:  # they start while the settings are learned
            if is_tags:
                settings = tag_settings(options.tag_sep, stop_words)
            else:
                settings = learn_settings(_sample(texts), stop_words, dictionary, options.stem)
            modalities.append(_cut(Modality(column, "words", IdMap(), settings), texts, cutters))
    return modalities


def cut_columns_like(catalogue: Catalogue, modalities: Sequence[Modality], threads: int) -> list[Tokens]:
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
        texts = catalogue.text(column)
        with _cutters(texts, threads) as cutters:
            tokens.append(_cut(modality, texts, cutters))
    return tokens


def _holds_tags(modality: Modality) -> bool:
    return modality.text is not None and modality.text.separator is not None


def _cutters(texts: pl.Series, threads: int) -> AbstractContextManager[Helpers]:
    """Processes to cut a large column. A cluster's workers cut their own pieces."""
    worth = 0 if isinstance(texts, Scattered) else _costs(texts).sum() // _BYTES_PER_CUTTER
    if (count := min(worth, threads, _MOST_CUTTERS)) < 2:
        return nullcontext(Helpers())
    return helpers(count, partial(cut_batch, TextSettings(rules=CURRENT_RULES), texts.head(1).str.head(100)))


def _costs(texts: pl.Series) -> np.ndarray:
    return texts.str.len_bytes().to_numpy() + np.int64(_BYTES_PER_ROW)


def _cut(modality: Modality, texts: pl.Series, cutters: Helpers) -> Tokens:
    """The texts' tokens, in a vocabulary of their own. Inflections take the form that `modality` holds."""
    settings = modality.text
    runs = _cut_piece(texts, first_positions(texts), settings, cutters)
    words = united(take(runs, 1))
    if settings is not None and settings.stem:
        counts = count_ids(words.numbers, len(words.labels))
        forms = shown_forms(list(words.labels), counts, modality.vocabulary, set(settings.dictionary))
        vocabulary = Numbering()
        numbers = take(vocabulary.number(pl.Series(forms, dtype=pl.String)), words.numbers)
        words = Coded(vocabulary.labels(), numbers)
    return Tokens(replace(modality, vocabulary=words.labels), take(runs, 0), words.numbers)


@by_pieces()
def _cut_piece(
    texts: pl.Series, first_row: int, settings: TextSettings | None, cutters: Helpers
) -> tuple[np.ndarray, Coded]:
    """New words are numbered by their first tokens, so that the numbers do not depend on the batches."""
    starts = starts_of(_costs(texts))
    even_size = 1 + starts[-1] // padded(1 + starts[-1] // _BATCH_BYTES, cutters.at_once)
    batches = [texts[rows] for rows in pieces(starts, even_size) or [slice(0, 0)]]
    if settings is not None and settings.separator is not None:
        # A cell may also be an array, as Hive or pandas writes it.
        batches = [as_lists(cells, settings.separator).list.join(settings.separator) for cells in batches]
    vocabulary, sizes, words = Numbering(), [], []
    for batch in cutters.map(partial(cut_batch, settings), batches):
        sizes.append(batch.sizes)
        words.append(vocabulary.number(batch.words)[batch.numbers])
    rows = np.arange(first_row, first_row + len(texts), dtype=np.uint32).repeat(np.concatenate(sizes))
    return rows, Coded(vocabulary.labels(), np.concatenate(words))


def _sample(texts: pl.Series) -> pl.Series:
    """Enough text to learn names, phrases and boilerplate from, spread evenly over the documents."""
    sizes = _opening_bytes(texts)
    chosen = np.flatnonzero(sizes)[:: 1 + int(sizes.sum()) // _SAMPLE_BYTES]
    return _openings(texts, first_positions(texts), chosen)


@by_pieces(joined)
def _opening_bytes(texts: pl.Series) -> np.ndarray:
    return texts.str.head(_SAMPLE_CHARACTERS).str.len_bytes().to_numpy()


@by_pieces(pl.concat)
def _openings(texts: pl.Series, first_row: int, rows: np.ndarray) -> pl.Series:
    return texts.gather(within(rows, first_row, len(texts))).str.head(_SAMPLE_CHARACTERS)
