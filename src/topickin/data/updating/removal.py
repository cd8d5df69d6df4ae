"""Taking users, items and pairs out of a corpus, so that nothing of them stays."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from topickin.data.arrays import count_ids
from topickin.data.corpus import Corpus
from topickin.data.id_lists import first_field, listed_ids
from topickin.data.id_map import IdMap
from topickin.data.subsets import keep_documents, keep_tokens, keep_words
from topickin.data.updating.repeats import matching_rows
from topickin.errors import UnknownIdError, UsageError
from topickin.notes import counted, note

_IF_MEANT = "Nothing was changed. If that is as expected, add `missing_ok=True`."


@dataclass(frozen=True)
class Removals:
    """What an update is to forget. Ids are in any form that `listed_ids` takes, and rows in any of a log."""

    items: Any = None
    users: Any = None
    rows: Any = None
    missing_ok: bool = False


def remove(corpus: Corpus, removals: Removals, rows: Corpus | None) -> tuple[Corpus, np.ndarray] | None:
    """The corpus without the ids of `removals` and the pairs of `rows`, also among its ignored rows.

    Also gives the positions of the tokens that stay. None if nothing was asked for.
    """
    ignored = corpus.ignored
    if corpus.user_ids is None and (rows or listed_ids(removals.users, IdMap(), "remove_users").ids):
        raise UsageError("This model was trained on text alone, so it has no users or rows to remove.")
    parts = [corpus] if ignored is None else [corpus, ignored]
    items = _to_remove(removals.items, [part.item_ids for part in parts], "item", removals.missing_ok)
    users = _to_remove(
        removals.users, [part.user_ids or IdMap() for part in parts], "user", removals.missing_ok
    )
    if not items and not users and rows is None:
        return None
    if rows is not None:
        _check_rows(rows, corpus, removals)

    def forget(part: Corpus) -> tuple[Corpus, np.ndarray]:
        pairs = None if rows is None else matching_rows(part, rows, by_time=False)
        return without(part, _mask(part.item_ids, items), _mask(part.user_ids or IdMap(), users), pairs)

    kept, positions = forget(corpus)
    return replace(kept, ignored=ignored and tidied(forget(ignored)[0])), positions


def without(
    corpus: Corpus, items: np.ndarray, users: np.ndarray | None = None, tokens: np.ndarray | None = None
) -> tuple[Corpus, np.ndarray]:
    """The corpus without what these boolean masks choose, and the positions of the tokens that stay.

    A document or a word goes with its last token. A log's items do not, since the item table describes them.
    """
    users = np.zeros(len(corpus.user_ids or ()), bool) if users is None else users
    gone_documents, gone_words = (users, items) if corpus.is_log else (items, users)
    gone_words = np.pad(gone_words, (0, corpus.modality_starts[-1] - len(gone_words)))
    gone = gone_documents.repeat(corpus.lengths) | gone_words[corpus.words]
    if tokens is not None:
        gone |= tokens
    kept = keep_tokens(corpus, ~gone)
    gone_documents = gone_documents | (kept.lengths == 0) & (corpus.lengths > 0)
    if not corpus.is_log:
        orphans = np.zeros_like(gone_words)
        orphans[corpus.words[gone]] = True
        orphans[kept.words] = False
        gone_words |= orphans
    return keep_words(keep_documents(kept, ~gone_documents), ~gone_words), np.flatnonzero(~gone)


def without_tokens(corpus: Corpus, tokens: np.ndarray) -> tuple[Corpus, np.ndarray]:
    """`without`, for a mask of tokens alone."""
    return without(corpus, np.zeros(len(corpus.item_ids), bool), None, tokens)


def tidied(log: Corpus) -> Corpus | None:
    """A log without its items that have no row; None if it has no row at all."""
    return keep_words(log, count_ids(log.words, len(log.item_ids)) > 0) if len(log.words) else None


def _to_remove(given: Any, held: list[IdMap], noun: str, missing_ok: bool) -> list[str]:
    """The ids that were given. A slip must not pass for a removal.

    An id that was typed must be held. A file or a table may come from a system that knows more users than
    the model does, so one held id shows that it was read rightly.
    """
    if given is None:
        return []
    known = reduce(lambda first, second: first.extended(second)[0], held)
    listed = listed_ids(given, known, f"remove_{noun}s")
    ids = list(dict.fromkeys(listed.ids))
    values = given if isinstance(given, list) else [given]
    if not missing_ok and any(isinstance(value, str) and not value.strip(" ,") for value in values):
        raise UnknownIdError(f"`remove_{noun}s` is blank, as from a variable that is not set.\n{_IF_MEANT}")
    unknown = [ids[at] for at in np.flatnonzero(known.positions(ids) < 0)]
    mistyped = sorted(set(unknown) & set(listed.typed)) or (unknown if unknown == ids else [])
    if mistyped and not missing_ok:
        hint = " Put commas between ids." if known.find(first_field(mistyped[0])) >= 0 else ""
        named = ", ".join(f"{one[:50]!r}" for one in mistyped[:5])
        raise UnknownIdError(f"The model has no {noun} {named} to remove.{hint}\n{_IF_MEANT}")
    if unknown:
        note(f"The model does not hold {counted(len(unknown), noun)} to remove, such as {unknown[0][:50]!r}.")
    return ids


def _check_rows(rows: Corpus, corpus: Corpus, removals: Removals) -> None:
    held = matching_rows(rows, corpus, by_time=False)
    if corpus.ignored is not None:
        held |= matching_rows(rows, corpus.ignored, by_time=False)
    if held.all():
        return
    first = held.argmin()
    example = (
        f"user {rows.documents[rows.token_documents()[first]]!r}, item {rows.item_ids[rows.words[first]]!r}"
    )
    if not held.any() and not removals.missing_ok:
        raise UnknownIdError(f"The model holds no pair of `remove_rows`, such as {example}.\n{_IF_MEANT}")
    note(f"The model does not hold {counted(int((~held).sum()), 'row')} to remove, such as {example}.")


def _mask(known: IdMap, ids: list[str]) -> np.ndarray:
    positions, mask = known.positions(ids), np.zeros(len(known), bool)
    mask[positions[positions >= 0]] = True
    return mask
