"""Document to topics, for the model's own documents and for unseen ones."""

from collections.abc import Iterator, Sequence

import numpy as np

from topickin.data.arrays import count_ids, spans, stable_order, starts_of
from topickin.data.corpus import Corpus, user_token_count
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best
from topickin.errors import UnknownIdError
from topickin.lda import posterior
from topickin.lda.options import checked
from topickin.notes import counted, note
from topickin.queries.answer import Answer, Lookup, rounded
from topickin.queries.recommender import user_histories
from topickin.queries.topic_labels import named_topics
from topickin.queries.topic_tables import counted_topics, infer_counts, shown_phi
from topickin.queries.view import View, derived

_CELLS_AT_ONCE = 2**19
_WORDS_AT_ONCE = 20_000


def mixtures(view: View, ids: Sequence[str] | None, top: int | None = None) -> Iterator[Answer]:
    """The mixtures of some documents, or of all if None: users in a log, else items.

    With `top`, each document's main topics in rows, in place of a column for every topic.
    """
    top = None if top is None else checked("top", top)
    corpus, chain, topics = view.corpus, view.shown, view.trained.topics
    labels, find = (view.user_ids, view.find_users) if corpus.is_log else (corpus.documents, view.find_items)

    def answer(some: np.ndarray) -> Answer:
        if not corpus.is_log:
            counts = chain.item_counts.take(some).dense()
        elif view.trained.record.samples:
            counts = _shown_counts(view, user_histories(view, some))
        else:  # an imported state is shown as it is
            counts = _sample_counts(view, corpus.indptr, None, some)
        return _table(view, Lookup(labels, some), counts, top)

    return view.in_pieces(
        answer, np.arange(len(labels)) if ids is None else find(ids), _CELLS_AT_ONCE // topics
    )


def infer(view: View, unseen: Corpus, top: int | None = None) -> Iterator[Answer]:
    """The mixtures of documents that have the model's modalities and vocabularies of their own."""
    from topickin.data.weighting import pair_weights

    top, corpus = None if top is None else checked("top", top), view.corpus
    numbers = np.concatenate(
        [
            np.where((found := known.vocabulary.positions(modality.vocabulary)) < 0, -1, found + first)
            for known, modality, first in zip(
                corpus.modalities, unseen.modalities, corpus.modality_starts, strict=False
            )
        ]
    )
    weights = pair_weights(unseen, corpus.weighting)
    weights = np.ones(len(unseen.words), np.float32) if weights is None else weights
    is_known = numbers[unseen.words] >= 0
    tokens = SparseRows(
        unseen.indptr, numbers.astype(np.uint32)[unseen.words], weights, int(corpus.modality_starts[-1])
    )
    tokens = tokens.keep(is_known)
    _report_unknown(unseen, tokens, "item" if corpus.is_log else "word", top)

    def answer(some: np.ndarray) -> Answer:
        bags = SparseRows.summed(*tokens.take(some).arrays, tokens.width)
        counts = _fold_in_with_users(view, bags) if corpus.is_collective else _shown_counts(view, bags)
        return _table(view, Lookup(unseen.documents, some), counts, top)

    size = min(_CELLS_AT_ONCE // view.trained.topics, _WORDS_AT_ONCE * len(tokens) // len(tokens.columns))
    return view.in_pieces(answer, np.arange(len(tokens)), size)


def _report_unknown(unseen: Corpus, known: SparseRows, noun: str, top: int | None) -> None:
    if not len(known.columns):
        raise UnknownIdError(
            f"The model knows no {noun} of this input. Is it the same sort of data as in training?"
        )
    if skipped := len(unseen.words) - len(known.columns):
        note(f"Skipped {counted(skipped, f'unknown {noun}')} of {len(unseen.words):,}.")
    if len(empty := np.flatnonzero(known.sizes == 0)):
        note(
            f"No known {noun} in {counted(len(empty), 'document')}, such as {unseen.documents[empty[0]]!r}: "
            + ("such a row shows only the prior." if top is None else "these have no rows.")
        )


def _shown_counts(view: View, bags: SparseRows) -> np.ndarray:
    """`infer_counts`, with merged topics added up."""
    counts = infer_counts(view, bags)
    for topic, target in view.trained.edits.merges:
        counts[:, target] += counts[:, topic]
        counts[:, topic] = 0
    return counts


def _fold_in_with_users(view: View, bags: SparseRows) -> np.ndarray:
    """Users have no table of counts, so those who are needed get theirs from the last sample."""
    from topickin.lda.inference import fold_in, pad_topics

    first, priors = user_token_count(view.corpus), view.shown.priors
    used, compact_words = np.unique(bags.columns, return_inverse=True)
    users, words = used[used < first], used[used >= first] - first
    phi, scales = [shown_phi(view)[words]], np.ones(len(used), np.float32)
    if len(users):
        starts, order, topic_totals = _user_tokens(view)
        counts = _sample_counts(view, starts, order, users)
        phi.insert(0, (counts + priors.beta[0]) / (topic_totals + priors.beta[0] * first))
    if view.trained.word_scales is not None:
        scales[len(users) :] = view.trained.word_scales[words]
    compact = SparseRows(
        bags.indptr, compact_words.astype(np.uint32), bags.values * scales[compact_words], len(used)
    )
    return fold_in(compact, pad_topics(np.concatenate(phi)), priors.alpha)


@derived()
def _user_tokens(view: View) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Collective: each user's start in an order of the tokens, that order, and tokens by topic."""
    assert view.shown.assignments is not None
    words, users = view.corpus.words, user_token_count(view.corpus)
    by_topic = count_ids(view.shown.assignments[words < users], view.trained.topics)
    return starts_of(count_ids(words[words < users], users)), stable_order(words), by_topic


def _sample_counts(view: View, starts: np.ndarray, order: np.ndarray | None, rows: np.ndarray) -> np.ndarray:
    """Rows x topics in the last sample. Row r has the tokens `order[starts[r]:starts[r + 1]]`."""
    assert view.shown.assignments is not None
    sizes = starts[rows + 1] - starts[rows]
    tokens = spans(starts[rows], sizes)
    topics = view.shown.assignments[tokens if order is None else order[tokens]]
    return SparseRows.summed(starts_of(sizes), topics, None, view.trained.topics).dense()


def _table(view: View, ids: Lookup, counts: np.ndarray, top: int | None) -> Answer:
    shares = posterior.mixtures(counts, view.shown.priors.alpha)
    if top is None:
        by_topic = np.ascontiguousarray(shares.T.round(10))
        return Answer({"id": ids, **{f"topic_{number}": its for number, its in enumerate(by_topic, 1)}})
    # A topic that a document has only by the prior is none of its main topics, so an empty one has none.
    has_topic = (counts > posterior.LEAST_SHARE * counts.sum(axis=1, keepdims=True)) & counted_topics(view, 0)
    main = best((shares * has_topic).astype(np.float32), min(top, view.trained.topics))
    return Answer(
        {
            "id": Lookup(ids.labels, ids.positions.repeat(main.sizes)),
            "rank": main.ranks(),
            "topic": main.columns.astype(np.int64) + 1,
            "name": named_topics(view, main.columns),
            "share": rounded(main.values),
        }
    )
