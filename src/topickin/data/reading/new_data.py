"""Read new data for an existing model, as `update` and `infer` do."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from topickin.data.corpus import Corpus, Modality
from topickin.data.id_map import IdMap
from topickin.data.reading.python_objects import as_documents, is_cut, is_text, is_texts_list
from topickin.data.reading.read import read_unfiltered
from topickin.data.recipe import Format, ReadOptions
from topickin.errors import UsageError
from topickin.io import files
from topickin.io.sources import Layout, open_tables


def read_like(data: Any, like: Corpus, options: ReadOptions) -> Corpus:
    """Read more data for a model: the same modalities, cut the same way, but with vocabularies of its own.

    A modality that the data lacks is empty. There are times only if `options.time` is given.
    """
    data, modalities, time_format = as_documents(data), like.modalities, like.time_format
    if options.time is not None and time_format is None:
        raise UsageError("The model was trained without `time`, so it cannot take times.")
    if like.is_log:
        if options.models_text or options.words is not None or is_texts_list(data):
            raise UsageError("The model was trained on a log and knows no words. Give user_id, item_id rows.")
        if not is_cut(data, options):
            options = replace(options, format="pairs")
    elif options.format is None and not is_cut(data, options) and not is_text(data, options):
        options = replace(options, format=_likely_format(data, modalities, options))
    corpus = read_unfiltered(data, options, modalities, time_format, None)
    return _with_modalities(corpus, modalities)


def _with_modalities(corpus: Corpus, like: Sequence[Modality]) -> Corpus:
    """The corpus with the modalities of `like`, in their order; those that it lacks are empty."""
    places = {(modality.name, modality.role): at for at, modality in enumerate(corpus.modalities)}
    order = [places.get((modality.name, modality.role)) for modality in like]
    if len(places) != len(corpus.modalities):
        raise UsageError("A text column and `words` give the same kind of token. Leave one of them out.")
    modalities = (
        replace(k, vocabulary=IdMap()) if at is None else corpus.modalities[at]
        for k, at in zip(like, order, strict=True)
    )
    starts = corpus.modality_starts
    old_words = np.concatenate([np.arange(starts[at], starts[at + 1]) for at in order if at is not None])
    return replace(
        corpus, modalities=tuple(modalities), words=np.argsort(old_words).astype(np.uint32)[corpus.words]
    )


def _likely_format(data: Any, like: Sequence[Modality], options: ReadOptions) -> Format:
    """How to read data for a text or collective model, when no option says."""
    if like[0].role == "words":
        return "tokens" if files.is_path(data) and not any(modality.text for modality in like) else "text"
    says_log = any(getattr(options, name) is not None for name in ("items", "words", "user", "item"))
    if says_log or (files.is_path(data) and not files.can_reread(data)):
        return "pairs"
    names = tuple(modality.name for modality in like if modality.text)
    for table in open_tables(data, Layout(options.sep, options.encoding, options.header, named=names)):
        has_text = table.usual("text") is not None or any(name in table.headings for name in names)
        return "text" if has_text and table.usual("user") != 0 else "pairs"
    return "pairs"
