"""Adding a new corpus to an old one."""

from dataclasses import replace

import numpy as np

from topickin.data.corpus import Corpus, Modality
from topickin.data.times import convert_times
from topickin.data.updating.item_tables import overlay
from topickin.data.updating.removal import without_tokens
from topickin.data.updating.repeats import Arrivals, compare
from topickin.errors import DataError
from topickin.notes import note

NEW = -1
"""The origin of a token that the old corpus did not hold."""


def merge(old: Corpus, new: Corpus, keep_repeats: bool, by_time: bool = False) -> tuple[Corpus, np.ndarray]:
    """The merged corpus, and each token's origin: its position in `old`, or `NEW`.

    Old documents, words and tokens keep their order, and new ones follow. `repeats.compare` decides about
    what comes again. `new` may lack some modalities: a collective corpus also takes a log, or text alone.
    """
    if old.is_collective and new.is_log:
        new = _items_as_documents(new)
    base, arrivals = _with_ids_of(old, with_times_like(new, old))
    replaced, repeated = compare(base, arrivals, keep_repeats, by_time)
    added = np.delete(np.arange(len(arrivals.words)), repeated)
    added = added[np.argsort(arrivals.documents[added], kind="stable")]
    documents = arrivals.documents[added]
    at = base.indptr[documents + 1]

    values = base.values
    if values is None and arrivals.values is not None:
        values = np.ones(len(base.words), np.float32)
    if values is not None:
        if arrivals.values is None and len(added) and old.user_ids is not None and len(new.user_ids or ()):
            note("The model has weights and the new rows have none, so each weighs 1. See `weight`.")
        values = np.insert(values, at, 1 if arrivals.values is None else arrivals.values[added])
    merged = replace(
        base,
        indptr=base.indptr + np.bincount(documents + 1, minlength=len(base.indptr)).cumsum(),
        words=np.insert(base.words, at, arrivals.words[added]),
        values=values,
        times=base.times
        if base.times is None or arrivals.times is None
        else np.insert(base.times, at, arrivals.times[added]),
    )
    origins = np.insert(np.arange(len(base.words), dtype=np.int32), at, NEW)
    if not len(replaced):
        return merged, origins
    merged, kept = without_tokens(merged, np.isin(origins, replaced))
    return merged, origins[kept]


def _with_ids_of(old: Corpus, new: Corpus) -> tuple[Corpus, Arrivals]:
    """`old` with the documents, words and item table of `new` but none of its tokens, and those tokens."""
    documents, document_places = old.documents.extended(new.documents)
    modalities, old_word_places, word_places = _extend_modalities(old, new)
    item_places = word_places if old.is_log else document_places
    base = replace(
        old,
        documents=documents,
        modalities=modalities,
        indptr=np.pad(old.indptr, (0, len(documents) - len(old.documents)), mode="edge"),
        words=old.words if len(modalities) == 1 else old_word_places.astype(np.uint32)[old.words],
    )
    base = replace(base, items=overlay(old.items, new.items, item_places, len(base.item_ids)))
    return base, Arrivals(
        document_places[new.token_documents()], word_places[new.words], new.values, new.times
    )


def _items_as_documents(log: Corpus) -> Corpus:
    """A log in the collective layout: each item is a document, whose tokens are its users."""
    order = np.argsort(log.words, kind="stable")
    return replace(
        log,
        documents=log.item_ids,
        modalities=(Modality("users", "users", log.documents),),
        indptr=np.searchsorted(log.words[order], np.arange(len(log.item_ids) + 1)),
        words=log.token_documents()[order],
        values=None if log.values is None else log.values[order],
        times=None if log.times is None else log.times[order],
    )


def with_times_like(new: Corpus, old: Corpus) -> Corpus:
    """`new` with its times in the units of `old`, or with none if `old` has none."""
    if old.time_format is None:
        return replace(new, times=None, time_format=None)
    if new.times is not None and new.time_format is not None:
        times = convert_times(new.times, new.time_format, old.time_format)
        return replace(new, times=times, time_format=old.time_format)
    if len(new.words):
        raise DataError("The model has times and the new rows have none.\nName their column with `time`.")
    return new


def _extend_modalities(old: Corpus, new: Corpus) -> tuple[tuple[Modality, ...], np.ndarray, np.ndarray]:
    """The modalities with their new words, and the numbers that the words of `old` and `new` then have."""
    modalities = list(old.modalities)
    matches = [_matching_modality(old, new, modality) for modality in new.modalities]
    places = []
    for match, modality in zip(matches, new.modalities, strict=True):
        known = modalities[match].vocabulary
        vocabulary, within = known.extended(modality.vocabulary, exact=modality.role == "words")
        modalities[match] = replace(modalities[match], vocabulary=vocabulary)
        places.append(within)
    starts = np.cumsum([0, *(len(modality.vocabulary) for modality in modalities)])
    old_places = [
        start + np.arange(len(modality.vocabulary))
        for start, modality in zip(starts, old.modalities, strict=False)
    ]
    new_places = [starts[match] + within for match, within in zip(matches, places, strict=True)]
    return tuple(modalities), np.concatenate(old_places), np.concatenate(new_places)


def _matching_modality(old: Corpus, new: Corpus, modality: Modality) -> int:
    matches = [number for number, known in enumerate(old.modalities) if known.role == modality.role]
    if len(matches) > 1 or sum(other.role == modality.role for other in new.modalities) > 1:
        matches = [number for number in matches if old.modalities[number].name == modality.name]
    if not matches:
        held = ", ".join(known.name for known in old.modalities)
        raise DataError(
            f"The new data has {modality.name!r}, but the model was trained on: {held}.\n"
            "Give the same sort of input as in training, or train a new model."
        )
    return matches[0]
