"""Document to topics, for the model's own documents and for unseen ones."""

from collections.abc import Iterator, Sequence

import numpy as np

from topickin.corpus.arrays import spans, starts_of
from topickin.corpus.corpus import Corpus
from topickin.corpus.sparse_rows import SparseRows
from topickin.errors import UnknownIdError
from topickin.model import estimates
from topickin.model.trained import first_public_word
from topickin.notes import counted, note
from topickin.queries.table import Lookup, Table
from topickin.queries.view import View

_CELLS_AT_ONCE = 2**19
_WORDS_AT_ONCE = 20_000


def mixtures(view: View, ids: Sequence[str] | None) -> Iterator[Table]:
    """The mixtures of some documents, or of all if None: users in a log, else items."""
    corpus, chain, topics = view.corpus, view.shown, view.trained.topics
    labels, find = (view.user_ids, view.find_users) if corpus.is_log else (corpus.documents, view.find_items)

    def answer(some: np.ndarray) -> Table:
        if not corpus.is_log:
            counts = chain.item_counts.take(some).dense()
        elif view.trained.record.samples:
            counts = view.fold_in(view.histories.take(some))
        else:  # an imported state is shown as it is
            counts = _sample_counts(view, corpus.starts, None, some)
        return _table(view, Lookup(labels, some), counts)

    return view.in_pieces(
        answer, np.arange(len(labels)) if ids is None else find(ids), _CELLS_AT_ONCE // topics
    )


def infer(view: View, unseen: Corpus) -> Iterator[Table]:
    """The mixtures of documents that have the model's kinds and vocabularies of their own."""
    from topickin.corpus.weighting import pair_weights

    corpus = view.corpus
    numbers = np.concatenate(
        [
            np.where((found := known.vocabulary.positions(kind.vocabulary)) < 0, -1, found + first)
            for known, kind, first in zip(corpus.kinds, unseen.kinds, corpus.kind_starts, strict=False)
        ]
    )
    weights = pair_weights(unseen, view.trained.options.weighting_of(unseen))
    weights = np.ones(len(unseen.words), np.float32) if weights is None else weights
    is_known = numbers[unseen.words] >= 0
    tokens = SparseRows(
        unseen.starts, numbers.astype(np.uint32)[unseen.words], weights, int(corpus.kind_starts[-1])
    )
    tokens = tokens.keep(is_known)
    _report_unknown(unseen, tokens, "item" if corpus.is_log else "word")

    def answer(some: np.ndarray) -> Table:
        bags = SparseRows.summed(*tokens.take(some).arrays, tokens.width)
        counts = _fold_in_with_users(view, bags) if corpus.is_collective else view.fold_in(bags)
        return _table(view, Lookup(unseen.documents, some), counts)

    size = min(_CELLS_AT_ONCE // view.trained.topics, _WORDS_AT_ONCE * len(tokens) // len(tokens.columns))
    return view.in_pieces(answer, np.arange(len(tokens)), size)


def _report_unknown(unseen: Corpus, known: SparseRows, noun: str) -> None:
    if not len(known.columns):
        raise UnknownIdError(
            f"The model knows no {noun} of this input. Is it the same sort of data as in training?"
        )
    if skipped := len(unseen.words) - len(known.columns):
        note(f"Skipped {counted(skipped, f'unknown {noun}')} of {len(unseen.words):,}.")
    if len(empty := np.flatnonzero(known.sizes == 0)):
        note(
            f"No known {noun} in {counted(len(empty), 'document')}, such as {unseen.documents[empty[0]]!r}: "
            "such a row shows only the prior."
        )


def _fold_in_with_users(view: View, bags: SparseRows) -> np.ndarray:
    """Users have no table of counts, so those who are needed get theirs from the last sample."""
    from topickin.sampler.folding import fold_in, widen

    first, priors = first_public_word(view.corpus), view.shown.priors
    used, lines = np.unique(bags.columns, return_inverse=True)
    users, words = used[used < first], used[used >= first] - first
    fits, scales = [view.word_probabilities[words]], np.ones(len(used), np.float32)
    if len(users):
        starts, order, topic_totals = view.user_tokens
        counts = _sample_counts(view, starts, order, users)
        fits.insert(0, (counts + priors.beta[0]) / (topic_totals + priors.beta[0] * first))
    if view.trained.word_scales is not None:
        scales[len(users) :] = view.trained.word_scales[words]
    compact = SparseRows(bags.starts, lines.astype(np.uint32), bags.values * scales[lines], len(used))
    return fold_in(compact, widen(np.concatenate(fits)), priors.alpha)


def _sample_counts(view: View, starts: np.ndarray, order: np.ndarray | None, rows: np.ndarray) -> np.ndarray:
    """Rows x topics in the last sample. Row r has the tokens `order[starts[r]:starts[r + 1]]`."""
    assert view.shown.assignments is not None
    sizes = starts[rows + 1] - starts[rows]
    tokens = spans(starts[rows], sizes)
    topics = view.shown.assignments[tokens if order is None else order[tokens]]
    return SparseRows.summed(starts_of(sizes), topics, None, view.trained.topics).dense()


def _table(view: View, ids: Lookup, counts: np.ndarray) -> Table:
    by_topic = np.ascontiguousarray(estimates.mixtures(counts, view.shown.priors.alpha).T.round(10))
    return Table({"id": ids, **{f"topic_{number}": shares for number, shares in enumerate(by_topic, 1)}})
