"""`train(like=OLD)`: a fresh model whose topics keep the numbers, names and edits of an old one.

The chain that users see starts from the old topics, and is then as free as the others. At the end its
counts are averaged with the old ones, or chance would reorder the words of every small topic.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from topickin.data.corpus import Corpus, user_token_count
from topickin.data.scattered import collected
from topickin.data.sparse_rows import SparseRows
from topickin.data.weighting import token_weights
from topickin.errors import DataError
from topickin.lda.posterior import Priors
from topickin.lda.warm_start import MISSING, sample_missing, with_added_topics
from topickin.notes import counted, note
from topickin.storage.schema import Trained
from topickin.topics.edits import regrouped
from topickin.topics.matching import SAME_TOPIC, id_sources, rows_at, topic_similarities, word_sources
from topickin.topics.themes import fit_themes
from topickin.training.carrying import with_memory
from topickin.training.trainer import Trainer

_SWEEPS_TO_PLACE = 4
_MEMORY = 0.6
_WEIGHT_OF_OLD_TOPICS = 4  # while the tokens are placed, as a multiple of the corpus


def train_like(
    trainer: Trainer, old: Trained, checkpoint: Path | None = None, resume: bool = False
) -> Trained:
    """`Trainer.train`, with the topics of `old`. With fewer topics than it has, the smallest go."""
    corpus, asked = trainer.corpus, replace(trainer.options, seeds=trainer.options.seeds or old.options.seeds)
    sources, shown = word_sources(old.corpus, corpus), old.chains[0]
    if (sources < 0).all():
        raise DataError(
            f"The data shares no {'item' if corpus.is_log else 'word'} with the model of `like`, so no topic "
            "can match.\nGive a model of the same sort of data, or leave `like` out."
        )
    topics = asked.topics or old.topics
    sizes = shown.word_counts.column_sums()
    sizes[: len(old.options.seeds)] = np.inf
    new_of_old = _numbers(sizes, topics)
    trainer.options = replace(asked, topics=topics)
    model = trainer.fit_topics(
        checkpoint,
        resume,
        lambda _: _first_chain(collected(corpus), old, sources, new_of_old, topics, asked.seed),
    )

    past = regrouped(rows_at(shown.word_counts, sources), new_of_old, topics)
    first = replace(model.chains[0], word_counts=with_memory(model.chains[0].word_counts, past, _MEMORY))
    model = replace(model, chains=(first, *model.chains[1:]))

    similarities = topic_similarities(shown.word_counts, model.chains[0].word_counts, sources)
    changed = (new_of_old >= 0) & (similarities[np.arange(old.topics), new_of_old] < SAME_TOPIC)
    if changed.any():
        note(f"{counted(int(changed.sum()), 'topic')} of the old model became something else; see compare.")
    new_of_old[changed] = -1
    themes, kept = np.full(topics, -1, np.int32), new_of_old >= 0
    themes[new_of_old[kept]] = (fit_themes(old.chains) if old.themes is None else old.themes)[kept]
    options = replace(asked, topics=asked.topics or old.options.topics)
    return trainer.completed(
        replace(model, options=options, themes=themes, edits=old.edits.renumbered(new_of_old))
    )


def _numbers(sizes: np.ndarray, topics: int) -> np.ndarray:
    """Each old topic's new number, or -1. One past the last number takes that of a topic that goes."""
    stays = np.isin(np.arange(len(sizes)), np.argsort(-sizes, kind="stable")[:topics])
    numbers = np.where(stays, np.arange(len(sizes)), -1)
    numbers[numbers >= topics] = np.flatnonzero(~stays[:topics])
    return numbers


def _first_chain(
    corpus: Corpus, old: Trained, sources: np.ndarray, new_of_old: np.ndarray, topics: int, seed: int
) -> np.ndarray:
    """A topic for each token, sampled with the old counts as a strong prior."""
    shown, kept = old.chains[0], new_of_old >= 0
    counts = rows_at(shown.word_counts, sources)
    if corpus.is_collective:
        counts = SparseRows.stacked([_user_counts(corpus, old), counts])
    prior_counts = regrouped(counts, new_of_old, int(kept.sum())).dense() * _WEIGHT_OF_OLD_TOPICS
    alpha = np.bincount(new_of_old[kept], shown.priors.alpha[kept])
    priors = Priors(alpha, np.full(len(corpus.modalities), shown.priors.beta[-1]))
    missing, weights = np.full(len(corpus.words), MISSING, np.int16), token_weights(corpus, corpus.weighting)
    *_, assignments = sample_missing(corpus, weights, missing, priors, seed, _SWEEPS_TO_PLACE, prior_counts)
    return with_added_topics(assignments, len(alpha), topics, seed)


def _user_counts(corpus: Corpus, old: Trained) -> SparseRows:
    """Users x old topics: the sum of the old mixtures of each user's items."""
    items = rows_at(old.chains[0].item_counts, id_sources(old.corpus.item_ids, corpus.item_ids))
    mixtures = items.scaled(1 / np.maximum(items.row_sums(), 1e-30))
    tokens = SparseRows.summed(corpus.indptr, corpus.words, None, int(corpus.modality_starts[-1]))
    sums = tokens.transposed().take(slice(user_token_count(corpus))).to_scipy() @ mixtures.to_scipy()
    return SparseRows(sums.indptr.astype(np.int64), sums.indices.astype(np.uint32), sums.data, old.topics)
