"""The public model: no user id, no history, no sampler state, and nothing that rests on few users."""

from dataclasses import replace

import numpy as np

from topickin.data.arrays import pair_keys
from topickin.data.corpus import Corpus, user_token_count, with_recipe
from topickin.data.id_map import IdMap
from topickin.data.sparse_rows import SparseRows
from topickin.data.subsets import keep_documents, keep_tokens, keep_words
from topickin.data.updating.ordering import id_order, in_id_order
from topickin.data.weighting import token_weights
from topickin.errors import DataError, UsageError
from topickin.lda.posterior import Estimate
from topickin.notes import counted, note
from topickin.progress import Monitor
from topickin.storage.public import MIN_USERS, rare_items, rare_topics
from topickin.storage.schema import Trained
from topickin.training.carrying import folded_in, spliced
from topickin.training.recommender import public_recommender
from topickin.training.similarity import fit_similarity


def public_model(model: Trained, min_users: int = MIN_USERS, threads: int = 1) -> Trained:
    """The model as it may be published. An item or a topic needs `min_users` users to show what they did."""
    rare = rare_items(model, min_users)
    if model.is_public:
        if rare.any():
            raise UsageError(
                f"This model is public, with items of under {min_users} users. Export the full one."
            )
        return model
    _warn_of_ids(model.corpus)
    if model.item_users is not None and min_users > 1:
        censor = _censored_log if model.corpus.is_log else _censored_collective
        censored = _in_id_order(censor(_without_rare_times(model, min_users), rare, min_users))
        model = replace(
            censored,
            recommender=public_recommender(censored, min_users, threads),
            similarity=fit_similarity(censored, model, threads, Monitor()),
        )
    chains = tuple(replace(chain, assignments=None) for chain in model.chains)
    return replace(model, corpus=_without_users(model.corpus), chains=chains)


def _without_rare_times(model: Trained, min_users: int) -> Trained:
    """A rare topic's density over time would tell when its few users were active."""

    def blanked(chain: Estimate, number: int) -> Estimate:
        shapes, peaks = chain.priors.time_shapes, chain.priors.time_peaks
        if shapes is None:
            return chain
        rare = rare_topics(model, min_users, number)
        peaks = None if peaks is None else np.where(rare, 0.5, peaks)
        priors = replace(chain.priors, time_shapes=np.where(rare[:, None], 1, shapes), time_peaks=peaks)
        return replace(chain, priors=priors)

    return replace(model, chains=tuple(map(blanked, model.chains, range(len(model.chains)))))


def _censored_log(model: Trained, rare: np.ndarray, min_users: int) -> Trained:
    """Rare items leave the model, and rare topics lose their counts."""
    if rare.all():
        raise DataError(f"No item has {min_users} users, so nothing can be published. Lower `min_users`.")
    if rare.any():
        note(f"The public model leaves out {_some(rare, min_users)}.")
    blanked = [rare_topics(model, min_users, number) for number in range(len(model.chains))]

    def censored(counts: SparseRows, topics: np.ndarray) -> SparseRows:
        return counts.keep(~topics[counts.columns])

    chains = tuple(
        replace(chain, word_counts=censored(chain.word_counts, topics))
        for chain, topics in zip(model.chains, blanked, strict=True)
    )
    model = replace(model, chains=chains, item_sample=censored(model.item_sample, blanked[0]))
    corpus = keep_words(model.corpus, ~rare)
    return _with_items(model, corpus, np.flatnonzero(~rare), ~rare[model.corpus.words])


def _censored_collective(model: Trained, rare: np.ndarray, min_users: int) -> Trained:
    """Rare items keep their words and lose their users. In a rare topic, so does every item."""
    assert model.item_users is not None
    corpus, weights = model.corpus, token_weights(model.corpus, model.corpus.weighting)
    if rare.any():
        note(f"The public model has only the words of {_some(rare, min_users)}.")
    is_user = corpus.words < user_token_count(corpus)
    tokens = ~(is_user & rare.repeat(corpus.lengths))

    def censored(counts: SparseRows, number: int) -> SparseRows:
        chain = model.chains[number]
        assert chain.assignments is not None
        exposed = is_user & rare_topics(model, min_users, number)[chain.assignments]
        cells = pair_keys(corpus.token_documents()[exposed], chain.assignments[exposed])
        by_words = folded_in(corpus, weights, chain, rare)
        return spliced(counts.keep(~np.isin(counts.keys(), cells)), np.arange(len(rare)), rare, by_words)

    public = replace(
        model,
        corpus=keep_tokens(corpus, tokens),
        chains=tuple(
            replace(_with_tokens(chain, tokens), document_counts=censored(chain.item_counts, number))
            for number, chain in enumerate(model.chains)
        ),
        item_sample=censored(model.item_sample, 0),
        item_users=np.where(rare, 0, model.item_users),
    )
    return _without_wordless(public, rare)


def _without_wordless(model: Trained, rare: np.ndarray) -> Trained:
    """Only its few users tell that a rare item with no words exists."""
    corpus, aside = model.corpus, model.corpus.left_out
    stays = ~rare | (corpus.lengths > 0) | (aside is not None and aside.lengths > 0)
    kept = replace(keep_documents(corpus, stays), left_out=aside and keep_documents(aside, stays))
    return _with_items(model, kept, np.flatnonzero(stays), stays.repeat(corpus.lengths))


def _in_id_order(model: Trained) -> Trained:
    """The items' own order is that in which the log first named them, user by user."""
    corpus, tokens = in_id_order(model.corpus)
    return _with_items(model, corpus, id_order(model.corpus.item_ids), tokens)


def _with_items(model: Trained, corpus: Corpus, items: np.ndarray, tokens: np.ndarray) -> Trained:
    """The model of `corpus`, which has these items and tokens of the model's own."""
    assert model.item_users is not None
    scales = model.word_scales
    return replace(
        model,
        corpus=corpus,
        chains=tuple(
            _with_item_counts(_with_tokens(chain, tokens), chain.item_counts.take(items))
            for chain in model.chains
        ),
        item_sample=model.item_sample.take(items),
        item_users=model.item_users[items],
        word_scales=scales[items] if corpus.is_log and scales is not None else scales,
    )


def _with_item_counts(chain: Estimate, counts: SparseRows) -> Estimate:
    if chain.document_counts is None:
        return replace(chain, word_counts=counts)
    return replace(chain, document_counts=counts)


def _some(rare: np.ndarray, min_users: int) -> str:
    return f"{counted(int(rare.sum()), 'item')} with fewer than {min_users} users"


def _with_tokens(chain: Estimate, tokens: np.ndarray) -> Estimate:
    assert chain.assignments is not None
    return replace(chain, assignments=chain.assignments[tokens])


def _without_users(corpus: Corpus) -> Corpus:
    if corpus.is_log:
        corpus = replace(corpus, documents=IdMap(), indptr=corpus.indptr[:1], words=corpus.words[:0])
    elif corpus.is_collective:
        corpus = keep_words(corpus, np.arange(corpus.modality_starts[-1]) >= user_token_count(corpus))
    return replace(
        with_recipe(corpus, where=None, min_users=None, rows=None),
        values=None,
        times=None,
        waiting=None,
        ignored=None,
        spare_items=None,
        left_out=corpus.left_out and replace(corpus.left_out, values=None, times=None),
    )


def _warn_of_ids(corpus: Corpus) -> None:
    """Lines of tokens may be users with their items, and nothing in the file tells."""
    if corpus.user_ids is None and corpus.recipe.format in ("tokens", None) and not corpus.modalities[0].text:
        note(
            f"The public model lists document ids, such as {corpus.documents[0][:50]!r}, with their words. "
            'If these are users, do not publish it. Train with `format="sequences"`, which hides them.'
        )
