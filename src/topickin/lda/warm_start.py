"""Topics for the tokens that have none yet, by Gibbs sampling of those tokens alone.

Beyond one pass that counts the other tokens, the work grows only with the tokens that are sampled.
"""

from collections.abc import Iterator

import numpy as np

from topickin.compiling import kernel
from topickin.data.corpus import Corpus
from topickin.lda.posterior import Priors
from topickin.simd import LANES, at, load, padded, splat, store, total

MISSING = -1
"""In partial assignments, which are int16: a token with no topic."""


def complete(corpus: Corpus, partial: np.ndarray, priors: Priors, seed: int, sweeps: int = 1) -> np.ndarray:
    """Each token's topic (uint16): that of `partial`, or where it is `MISSING`, one that is drawn."""
    assignments = partial.astype(np.uint16)
    if (missing := partial == MISSING).any():
        *_, assignments[missing] = sample_missing(corpus, None, partial, priors, seed, sweeps)
    return assignments


def with_added_topics(assignments: np.ndarray, old_topics: int, topics: int, seed: int) -> np.ndarray:
    """Start the topics from `old_topics` on as a fresh chain would: with their share of tokens, at random."""
    drawn = np.random.default_rng([seed, 7]).integers(topics, size=len(assignments), dtype=assignments.dtype)
    return np.where(drawn >= old_topics, drawn, assignments)


def sample_missing(
    corpus: Corpus,
    weights: np.ndarray | None,
    partial: np.ndarray,
    priors: Priors,
    seed: int,
    sweeps: int,
    prior_counts: np.ndarray | None = None,
) -> Iterator[np.ndarray]:
    """After each sweep, the topics (uint16) of the `MISSING` tokens, in corpus order.

    `prior_counts`, words x topics, are added to the counts of the corpus.
    """
    topics, width = len(priors.alpha), padded(len(priors.alpha))
    missing, state = np.flatnonzero(partial == MISSING), partial.astype(np.int16)
    owners = np.searchsorted(corpus.indptr, missing, "right") - 1
    sizes = np.diff(corpus.modality_starts)
    modality_of = np.arange(len(sizes), dtype=np.uint16).repeat(sizes)

    # Only the words of missing tokens need counts. All others share the table's first row.
    needed = np.zeros(len(modality_of), bool)
    needed[corpus.words[missing]] = True
    row_of = np.where(needed, needed.cumsum(), 0).astype(np.uint32)
    table, totals = np.zeros((needed.sum() + 1, width), np.float32), np.zeros((len(sizes), width))
    totals += (priors.beta * sizes)[:, None]
    if prior_counts is not None:
        table[1:, :topics] = prior_counts[needed]
        totals[:, :topics] += [part.sum(axis=0) for part in np.split(prior_counts, sizes.cumsum()[:-1])]
    counts = (corpus.words, weights, state, row_of, modality_of, table, totals)
    _count(*counts)

    alpha, beta = np.pad(priors.alpha, (0, width - topics)), priors.beta.astype(np.float32)
    generator = np.random.default_rng([seed, 6])
    for _ in range(sweeps):
        inverse_totals = (1 / np.maximum(totals, 1e-30)).astype(np.float32)
        uniforms, scratch = generator.random(len(missing), np.float32), np.zeros((2, width), np.float32)
        _sweep(*counts, inverse_totals, corpus.indptr, missing, owners, uniforms, alpha, beta, scratch)
        yield state[missing].view(np.uint16)


@kernel
def _count(
    words: np.ndarray,
    weights: np.ndarray | None,
    state: np.ndarray,
    row_of: np.ndarray,
    modality_of: np.ndarray,
    table: np.ndarray,
    totals: np.ndarray,
) -> None:
    for token in range(len(words)):
        if state[token] != MISSING:
            weight = 1.0 if weights is None else weights[token]
            table[row_of[words[token]], state[token]] += weight
            totals[modality_of[words[token]], state[token]] += weight


@kernel
def _sweep(
    words: np.ndarray,
    weights: np.ndarray | None,
    state: np.ndarray,
    row_of: np.ndarray,
    modality_of: np.ndarray,
    table: np.ndarray,
    totals: np.ndarray,
    inverse_totals: np.ndarray,
    indptr: np.ndarray,
    missing: np.ndarray,
    owners: np.ndarray,
    uniforms: np.ndarray,
    alpha: np.ndarray,
    beta: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """`totals`, modalities x topics, include the prior. `scratch` has two rows of topics."""
    width = len(alpha)
    in_document, masses = at(scratch, 0), at(scratch, width)
    for index in range(len(missing)):
        token, document = missing[index], owners[index]
        if index == 0 or document != owners[index - 1]:
            for topic in range(width):
                in_document[topic] = alpha[topic]
            for other in range(indptr[document], indptr[document + 1]):
                if state[other] != MISSING:
                    weight = 1.0 if weights is None else weights[other]
                    in_document[state[other]] += weight
        weight = 1.0 if weights is None else weights[token]
        modality = modality_of[words[token]]
        of_word, inverse = at(table, row_of[words[token]] * width), at(inverse_totals, modality * width)

        old = state[token]
        if old != MISSING:  # rounding must not take a count below its prior
            in_document[old] = max(in_document[old] - weight, alpha[old])
            of_word[old] = max(of_word[old] - weight, 0)
            totals[modality, old] = max(totals[modality, old] - weight, beta[modality])
            inverse[old] = 1 / totals[modality, old]

        mass, prior = splat(np.float32(0)), splat(beta[modality])
        for first in range(0, width, LANES):
            block = load(in_document, first) * ((load(of_word, first) + prior) * load(inverse, first))
            store(masses, first, block)
            mass = mass + block
        left, new = uniforms[index] * total(mass), 0
        while new + LANES < width and left >= total(load(masses, new)):
            left -= total(load(masses, new))
            new += LANES
        while new + 1 < width and alpha[new + 1] > 0 and left >= masses[new]:
            left -= masses[new]
            new += 1

        state[token] = new
        in_document[new] += weight
        of_word[new] += weight
        totals[modality, new] += weight
        inverse[new] = 1 / totals[modality, new]
