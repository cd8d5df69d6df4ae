"""Everything that training leaves. These classes and their field names are the model file's schema."""

from dataclasses import dataclass, replace

import numpy as np

from topickin.corpus.corpus import Corpus, Weighting
from topickin.corpus.editing import keep_words
from topickin.corpus.labels import Labels
from topickin.corpus.sparse_rows import SparseRows
from topickin.model.options import TrainOptions
from topickin.sampler.priors import Priors


@dataclass(frozen=True, eq=False)
class Estimate:
    """One chain's result. Counts are means over its samples, in units of weight."""

    priors: Priors
    word_counts: SparseRows
    """Words x topics, for every kind but users."""
    document_counts: SparseRows | None
    """Items x topics, where the items are the documents."""
    assignments: np.ndarray | None
    """The last sample: uint16 for each token. A public model has none."""

    @property
    def item_counts(self) -> SparseRows:
        return self.word_counts if self.document_counts is None else self.document_counts


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the log says directly about pairs of items. Each row lists an item's strongest partners."""

    walk: SparseRows
    """The chance of a step from the item to one of its users, and on to the partner."""
    share: np.ndarray
    """Beside each entry of `walk`: the share of the item's users who have the partner."""
    ridge: SparseRows
    """Weights that predict each common item from all others (EASE)."""


@dataclass(frozen=True, eq=False)
class Ranker:
    """A network with one small hidden layer. It corrects a shortlist's order; see `ranking.ranker`."""

    centre: np.ndarray
    spread: np.ndarray
    parameters: np.ndarray


@dataclass(frozen=True, eq=False)
class Blend:
    """What was fitted on held-out data. With the defaults, topics alone decide."""

    text_weight: float = 0.0
    """The share of TF-IDF cosine in `alike`."""
    ridge_penalty: float | None = None
    for_users: Ranker | None = None
    for_also: Ranker | None = None


@dataclass(frozen=True)
class Record:
    """How the run went."""

    weighting: Weighting
    grid: int
    batch: int
    sweeps: int
    samples: int
    """How many states each chain's counts average. 0 for a state that was imported."""
    converged: bool
    curve: tuple[tuple[int, float], ...]
    """The first chain's log-likelihood per token, by sweep."""
    topic_trials: tuple[tuple[int, float], ...] = ()
    """The held-out perplexity of each number of topics that was tried."""
    time_span: tuple[float, float] | None = None
    updates: int = 0


@dataclass(frozen=True, eq=False)
class Trained:
    corpus: Corpus
    options: TrainOptions
    record: Record
    chains: tuple[Estimate, ...]
    """The first supplies the topics that users see. The others sharpen the scores."""
    item_sample: SparseRows
    """Items x topics in the first chain's last sample: plain LDA, for `dot` and `l1`."""
    item_users: np.ndarray | None
    """How many users each item has, where there are users."""
    word_scales: np.ndarray | None
    """What TF-IDF and the balancing of kinds multiply each word by, for every kind but users."""
    evidence: Evidence | None = None
    blend: Blend = Blend()

    @property
    def topics(self) -> int:
        return len(self.chains[0].priors.alpha)

    @property
    def is_public(self) -> bool:
        return self.chains[0].assignments is None

    def without_users(self) -> "Trained":
        """The public model: no user id, no history and no sampler state."""
        corpus = self.corpus
        if corpus.is_log:
            nobody = np.zeros(1, np.int64)
            corpus = replace(corpus, documents=Labels(), starts=nobody, words=corpus.words[:0])
        elif corpus.is_collective:
            corpus = keep_words(corpus, np.arange(corpus.kind_starts[-1]) >= first_public_word(corpus))
        return replace(
            self,
            corpus=replace(corpus, values=None, times=None, items=replace(corpus.items, filters=None)),
            chains=tuple(replace(chain, assignments=None) for chain in self.chains),
        )


def first_public_word(corpus: Corpus) -> int:
    """Users are numbered first. Tables of words start after them."""
    return len(corpus.kinds[0].vocabulary) if corpus.is_collective else 0
