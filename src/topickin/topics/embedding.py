"""A diffusion map of the topics: coordinates in which a broad subject is a direction.

A random walk steps from a topic to one of its words, and on to another topic that has the word, in any chain.
Chains split a subject in different ways, so their topics overlap and the walk soon crosses the whole subject,
while it seldom leaves it.
In a log, the words are the items.
"""

from collections.abc import Sequence

import numpy as np

from topickin.data.sparse_rows import SparseRows
from topickin.lda.posterior import Estimate
from topickin.parallel import one_blas_thread

_DIMENSIONS, _ITERATIONS = 48, 6
_MOST_TOPICS, _MOST_WORDS = 1_200, 20_000  # over all chains; these bound the cost
_LEAST_SHARE = 0.01  # of a word's count


def embed_topics(chains: Sequence[Estimate], steps: float) -> np.ndarray:
    """Chains x topics x dimensions, for as many of the first chains as are worth their cost.

    Two topics lie close if so many `steps` take them to the same places; more steps see broader subjects.
    The mean topic lies at the origin. A topic of everyday words, or an empty one, lies near it.
    """
    topics = len(chains[0].priors.alpha)
    links = _links(chains[: max(2, _MOST_TOPICS // topics)])
    degrees = links.column_sums()
    inverse_roots = np.divide(1, np.sqrt(degrees), out=np.zeros(len(degrees)), where=degrees > 0)
    normalised = links.with_values(links.values * inverse_roots[links.columns])
    half_step = normalised.scaled(1 / np.sqrt(np.maximum(links.row_sums(), 1e-30))).to_scipy()
    stationary = np.sqrt(degrees / max(degrees.sum(), 1e-30))

    def step(vectors: np.ndarray) -> np.ndarray:
        """The symmetric form of the walk, without its trivial eigenvector."""
        walked = half_step.T @ (half_step @ vectors.astype(np.float32))
        return walked - np.outer(stationary, stationary @ vectors)

    with one_blas_thread():  # subspace iteration, whose result must not depend on threads
        basis = np.random.default_rng(0).standard_normal((links.width, min(_DIMENSIONS, links.width)))
        for _ in range(_ITERATIONS):
            basis = np.linalg.qr(step(basis))[0]
        eigenvalues, rotation = np.linalg.eigh(basis.T @ step(basis))
        coordinates = basis @ rotation * np.maximum(eigenvalues, 0) ** steps
    coordinates *= (inverse_roots * np.sqrt(degrees.sum()))[:, None]
    return coordinates.astype(np.float32).reshape(-1, topics, basis.shape[1])


def _links(chains: Sequence[Estimate]) -> SparseRows:
    """Common words x the topics of all chains. Square roots keep frequent words from ruling the walk."""
    totals = chains[0].word_counts.row_sums()
    words = np.sort(np.argsort(-totals, kind="stable")[:_MOST_WORDS])
    counts = SparseRows.side_by_side([chain.word_counts.take(words) for chain in chains])
    counts = counts.keep(counts.values > _LEAST_SHARE * totals[words].repeat(counts.sizes))
    return counts.with_values(np.sqrt(counts.values))
