"""Match new data to the kinds of token that a model already has."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from topickin.corpus.corpus import Corpus, Kind
from topickin.corpus.labels import Labels
from topickin.errors import UsageError
from topickin.readers import files
from topickin.readers.bags import Bags
from topickin.readers.options import ReadOptions
from topickin.readers.sources import Layout, open_tables


def named_like(cut: Bags, like: Sequence[Kind]) -> Bags:
    """Words that come already cut stand for the kind that came so, or else the first that is not users."""
    choices = [kind for kind in like if kind.role != "users"]
    if not choices:
        raise UsageError("The model was trained without --words, so it cannot take them.")
    ids, tokens = cut
    kind = min(choices, key=lambda kind: kind.text is not None)
    return ids, replace(tokens, kind=replace(kind, vocabulary=tokens.kind.vocabulary))


def with_kinds(corpus: Corpus, like: Sequence[Kind]) -> Corpus:
    """The corpus with the kinds of `like`, in their order; those that it lacks are empty."""
    places = {(kind.name, kind.role): at for at, kind in enumerate(corpus.kinds)}
    order = [places.get((kind.name, kind.role)) for kind in like]
    if len(places) != len(corpus.kinds):
        raise UsageError("A text column and --words give the same kind of token. Leave one of them out.")
    kinds = (
        replace(k, vocabulary=Labels()) if at is None else corpus.kinds[at]
        for k, at in zip(like, order, strict=True)
    )
    starts = corpus.kind_starts
    old_words = np.concatenate([np.arange(starts[at], starts[at + 1]) for at in order if at is not None])
    return replace(corpus, kinds=tuple(kinds), words=np.argsort(old_words).astype(np.uint32)[corpus.words])


def likely_format(data: Any, like: Sequence[Kind], options: ReadOptions) -> str:
    """How to read data for a text or collective model, when no option says."""
    if like[0].role == "words":
        return "tokens" if files.is_path(data) and not any(kind.text for kind in like) else "text"
    says_log = any(getattr(options, name) is not None for name in ("items", "words", "user", "item"))
    if says_log or (files.is_path(data) and not files.can_reread(data)):
        return "pairs"
    names = tuple(kind.name for kind in like if kind.text)
    for table in open_tables(data, Layout(options.sep, options.encoding, options.header, named=names)):
        has_text = table.usual("text") is not None or any(name in table.headings for name in names)
        return "text" if has_text and table.usual("user") != 0 else "pairs"
    return "pairs"
