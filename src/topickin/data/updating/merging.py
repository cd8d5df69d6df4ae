"""Adding a new corpus to an old one, and removing users and items.

Both return each token's origin beside the corpus: its position in the old one, or -1 if it is new.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from topickin.data.corpus import Corpus, Modality
from topickin.data.id_map import IdMap
from topickin.data.subsets import keep_documents, keep_tokens, keep_words
from topickin.data.times import convert_times
from topickin.data.updating.item_tables import overlay
from topickin.data.vocabulary import FEWEST_DOCUMENTS_TO_FILTER, word_frequencies
from topickin.errors import DataError, UsageError
from topickin.notes import counted, note


def merge(old: Corpus, new: Corpus, keep_repeats: bool) -> tuple[Corpus, np.ndarray]:
    """Old documents, words and tokens keep their order, and new ones follow.

    A (document, word) pair that `old` holds is skipped, unless `keep_repeats`. A text that comes
    again is skipped if it is the same and replaces the old one if not. `new` may lack some modalities:
    a collective corpus also takes a plain log, or text alone.
    """
    if old.is_collective and new.is_log:
        new = _items_as_documents(new)
    old, new = _agree_on_values_and_times(old, new)
    documents, document_places = _extend(old.documents, new.documents)
    modalities, old_word_places, word_places = _extend_modalities(old, new)
    item_places = word_places if old.is_log else document_places
    base = replace(
        old,
        documents=documents,
        modalities=modalities,
        indptr=np.pad(old.indptr, (0, len(documents) - len(old.documents)), mode="edge"),
        words=old.words if len(modalities) == 1 else old_word_places.astype(np.uint32)[old.words],
        items=overlay(
            old.items, new.items, item_places, len(modalities[0].vocabulary if old.is_log else documents)
        ),
    )
    owners, words = document_places[new.token_documents()], word_places[new.words]
    was_known = np.zeros(base.modality_starts[-1], bool)
    was_known[old_word_places] = True

    is_text = np.repeat([modality.text is not None for modality in modalities], np.diff(base.modality_starts))
    stays, skipped = _compare_texts(base, owners, words, was_known | (is_text.any() and _is_unfiltered(old)))
    if not keep_repeats:
        repeats = _held_pairs(base, owners, words) & ~is_text[words]
        if repeats.any():
            note(f"Skipped {counted(int(repeats.sum()), 'row')} that the model already holds.")
        skipped |= repeats

    arrivals = np.flatnonzero(~skipped)
    arrivals = arrivals[np.argsort(owners[arrivals], kind="stable")]
    base = keep_tokens(base, stays)
    at = base.indptr[owners[arrivals] + 1]
    merged = replace(
        base,
        indptr=base.indptr + np.bincount(owners[arrivals] + 1, minlength=len(base.indptr)).cumsum(),
        words=np.insert(base.words, at, words[arrivals]),
        values=_insert(base.values, at, new.values, arrivals),
        times=_insert(base.times, at, new.times, arrivals),
    )
    unused = is_text & ~was_known  # the words of a skipped text do not join the vocabulary
    unused[words[arrivals]] = False
    return keep_words(merged, ~unused), np.insert(np.flatnonzero(stays), at, -1)


def remove(corpus: Corpus, items: Sequence[str], users: Sequence[str]) -> tuple[Corpus, np.ndarray]:
    """The corpus without these ids, and without the documents and words that only they kept in use."""
    if users and corpus.user_ids is None:
        raise UsageError("This model was trained on text alone, so it has no users to remove.")
    gone_items = _named(corpus.item_ids, items, "item")
    kept, origins = without(corpus, gone_items, _named(corpus.user_ids or IdMap(), users, "user"))
    if not len(origins):
        raise DataError("Removing these ids would leave the model with no data. Check the lists.")
    return kept, origins


def without(corpus: Corpus, items: np.ndarray, users: np.ndarray | None = None) -> tuple[Corpus, np.ndarray]:
    """The corpus without the items and users at which these boolean masks are true."""
    users = np.zeros(len(corpus.user_ids or ()), bool) if users is None else users
    gone_documents, gone_words = (users, items) if corpus.is_log else (items, users)
    gone_words = np.pad(gone_words, (0, corpus.modality_starts[-1] - len(gone_words)))

    stays = ~(gone_documents.repeat(corpus.lengths) | gone_words[corpus.words])
    kept = keep_tokens(corpus, stays)
    gone_documents = gone_documents | (kept.lengths == 0) & (corpus.lengths > 0)
    orphans = np.zeros_like(gone_words)
    orphans[corpus.words[~stays]] = True
    orphans[kept.words] = False
    return keep_words(keep_documents(kept, ~gone_documents), ~(gone_words | orphans)), np.flatnonzero(stays)


def _named(known: IdMap, ids: Sequence[str], noun: str) -> np.ndarray:
    positions = known.positions(list(dict.fromkeys(ids)))
    if unknown := int((positions < 0).sum()):
        note(f"Could not remove {counted(unknown, noun)} that the model does not hold.")
    named = np.zeros(len(known), bool)
    named[positions[positions >= 0]] = True
    return named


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


def _agree_on_values_and_times(old: Corpus, new: Corpus) -> tuple[Corpus, Corpus]:
    if (old.values is None) != (new.values is None):
        if new.values is None and len(new.words) and new.modalities[0].text is None:
            note("The model has weights and the new rows have none, so each weighs 1. See `weight`.")
        old, new = (
            replace(part, values=np.ones(len(part.words), np.float32)) if part.values is None else part
            for part in (old, new)
        )
    if old.time_format is None:
        if new.times is not None:
            note("The model was trained without times, so the new rows' times are ignored.")
    elif new.times is not None and new.time_format is not None:
        new = replace(new, times=convert_times(new.times, new.time_format, old.time_format))
    elif len(new.words):
        raise DataError("The model has times and the new rows have none.\nName their column with `time`.")
    return old, new


def _extend(old: IdMap, new: IdMap) -> tuple[IdMap, np.ndarray]:
    """`old` followed by what it lacks of `new`, and the place there of each of `new`."""
    places = old.positions(new)
    unseen = places < 0
    places[unseen] = len(old) + np.arange(unseen.sum())
    return IdMap(old.packed + new.keep(unseen).packed), places


def _extend_modalities(old: Corpus, new: Corpus) -> tuple[tuple[Modality, ...], np.ndarray, np.ndarray]:
    """The modalities with their new words, and the numbers that the words of `old` and of `new` then have."""
    modalities = list(old.modalities)
    matches = [_matching_modality(old, new, modality) for modality in new.modalities]
    places = []
    for match, modality in zip(matches, new.modalities, strict=True):
        vocabulary, within = _extend(modalities[match].vocabulary, modality.vocabulary)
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


def _held_pairs(corpus: Corpus, owners: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Which of the (owner, word) pairs `corpus` holds. Only tokens that could match are compared."""
    size = corpus.modality_starts[-1]
    has_document = np.bincount(owners, minlength=len(corpus.documents)) > 0
    has_word = np.bincount(words, minlength=size) > 0
    tokens = np.flatnonzero(has_document.repeat(corpus.lengths) & has_word[corpus.words])
    held = _owners(corpus, tokens) * size + corpus.words[tokens]
    return pl.Series(owners * size + words).is_in(pl.Series(held).implode()).to_numpy()


def _is_unfiltered(corpus: Corpus) -> bool:
    """Whether no word can have been dropped for its frequency, so that an unknown word is really new."""
    return len(corpus.documents) < FEWEST_DOCUMENTS_TO_FILTER and 1 in word_frequencies(corpus)[0]


def _compare_texts(
    corpus: Corpus, owners: np.ndarray, words: np.ndarray, comparable: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the tokens of `corpus` that no changed text replaces, and of new tokens in unchanged texts.

    Only `comparable` words count: a text has not changed just because its rare words were once dropped.
    """
    stays, unchanged = np.ones(len(corpus.words), bool), np.zeros(len(words), bool)
    same_texts = changed_texts = 0
    for modality, first, end in zip(
        corpus.modalities, corpus.modality_starts, corpus.modality_starts[1:], strict=False
    ):
        arriving = (words >= first) & (words < end)
        if modality.text is None or not arriving.any():
            continue
        comes = np.bincount(owners[arriving], minlength=len(corpus.documents)) > 0
        held = np.flatnonzero(comes.repeat(corpus.lengths) & (corpus.words >= first) & (corpus.words < end))
        holders = _owners(corpus, held)
        compared = arriving & comparable[words]
        before, after = _texts(holders, corpus.words[held]), _texts(owners[compared], words[compared])
        same = np.zeros_like(comes)
        same[before.join(after, "owner").filter(pl.col("words") == pl.col("words_right"))["owner"]] = True
        stays[held] = same[holders]
        unchanged |= arriving & same[owners]
        same_texts += int(same.sum())
        changed_texts += len(before) - int(same.sum())
    if same_texts or changed_texts:
        note(f"Skipped {counted(same_texts, 'unchanged text')} and replaced {changed_texts:,} changed.")
    return stays, unchanged


def _texts(owners: np.ndarray, words: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame({"owner": owners, "words": words.astype(np.uint32)}).group_by("owner").agg("words")


def _owners(corpus: Corpus, tokens: np.ndarray) -> np.ndarray:
    return np.searchsorted(corpus.indptr, tokens, side="right") - 1


def _insert(
    old: np.ndarray | None, at: np.ndarray, new: np.ndarray | None, arrivals: np.ndarray
) -> np.ndarray | None:
    return old if old is None or new is None else np.insert(old, at, new[arrivals])
