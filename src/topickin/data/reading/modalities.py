"""Match new data to the kinds of token that a model already has."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from topickin.data.corpus import Corpus, Modality
from topickin.data.id_map import IdMap
from topickin.data.reading.bags import Bags
from topickin.data.recipe import ReadOptions
from topickin.errors import UsageError
from topickin.io import files
from topickin.io.sources import Layout, open_tables


def named_like(cut: Bags, like: Sequence[Modality]) -> Bags:
    """Words that come already cut stand for the kind that came so, or else the first that is not users."""
    choices = [modality for modality in like if modality.role != "users"]
    if not choices:
        raise UsageError("The model was trained without --words, so it cannot take them.")
    ids, tokens = cut
    modality = min(choices, key=lambda modality: modality.text is not None)
    return ids, replace(tokens, modality=replace(modality, vocabulary=tokens.modality.vocabulary))


def with_modalities(corpus: Corpus, like: Sequence[Modality]) -> Corpus:
    """The corpus with the kinds of `like`, in their order; those that it lacks are empty."""
    places = {(modality.name, modality.role): at for at, modality in enumerate(corpus.modalities)}
    order = [places.get((modality.name, modality.role)) for modality in like]
    if len(places) != len(corpus.modalities):
        raise UsageError("A text column and --words give the same kind of token. Leave one of them out.")
    modalities = (
        replace(k, vocabulary=IdMap()) if at is None else corpus.modalities[at]
        for k, at in zip(like, order, strict=True)
    )
    starts = corpus.modality_starts
    old_words = np.concatenate([np.arange(starts[at], starts[at + 1]) for at in order if at is not None])
    return replace(
        corpus, modalities=tuple(modalities), words=np.argsort(old_words).astype(np.uint32)[corpus.words]
    )


def likely_format(data: Any, like: Sequence[Modality], options: ReadOptions) -> str:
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
