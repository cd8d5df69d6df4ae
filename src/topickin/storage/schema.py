"""Everything that training leaves. These classes and their field names are the model file's schema."""

from dataclasses import dataclass, field

import numpy as np

from topickin.data.corpus import Corpus
from topickin.data.sparse_rows import SparseRows
from topickin.lda.options import TrainOptions
from topickin.lda.posterior import Estimate
from topickin.recommend.fitted import FittedRecommender
from topickin.similarity.fitted import FittedSimilarity
from topickin.storage.drift import Drift
from topickin.stored import stored
from topickin.topics.edits import Edits


@stored("record")
@dataclass(frozen=True)
class Record:
    """How the run went."""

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
    drift: Drift = field(default_factory=Drift)


@stored("model")
@dataclass(frozen=True, eq=False)
class Trained:
    """A trained model: its corpus, its chains, and what is fitted on top of them."""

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
    """What TF-IDF and the balancing of modalities multiply each word by, for every modality but users."""
    recommender: FittedRecommender | None = None
    """None without users, or with `blend=False`: topics alone then score the lists."""
    similarity: FittedSimilarity = field(default_factory=FittedSimilarity)
    themes: np.ndarray | None = None
    """Each shown topic's theme, as int32. None in a model of format 1, whose themes are derived on demand."""
    edits: Edits = field(default_factory=Edits)

    @property
    def topics(self) -> int:
        return len(self.chains[0].priors.alpha)

    @property
    def is_public(self) -> bool:
        return self.chains[0].assignments is None
