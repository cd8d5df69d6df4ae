"""Folding in: a document's expected topic counts under fixed topics.

The update is collapsed variational Bayes (CVB0). It uses no random numbers and looks at one document
at a time, so the answer is the same on every call, in any batch.
"""

from typing import NamedTuple

import numpy as np

from topickin.compiling import kernel
from topickin.parallel import run_all
from topickin.vectors import (
    LANES,
    aligned_zeros,
    at,
    largest,
    load,
    multiply_add,
    padded,
    splat,
    store,
    total,
)

_MOST_PASSES = 30
_SETTLED = 1e-5  # squared change of the mixture in one pass
_WORDS_PER_TASK = 20_000


class Bags(NamedTuple):
    """Documents as distinct words, in ascending order."""

    starts: np.ndarray
    words: np.ndarray
    amounts: np.ndarray
    """The word's whole weight in the document."""
    singles: np.ndarray
    """The weight of one of its tokens: a token must not vote for its own topic."""


def make_bags(starts: np.ndarray, words: np.ndarray, weights: np.ndarray | None = None) -> Bags:
    """Merge the repeats among each document's tokens."""
    documents = np.arange(len(starts) - 1, dtype=np.int64).repeat(np.diff(starts))
    keys = documents << 32 | words
    order = None if weights is None else np.argsort(keys, kind="stable")
    keys = np.sort(keys) if order is None else keys[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    repeats = np.diff(firsts, append=len(keys)).astype(np.float32)
    amounts = repeats if weights is None or not len(keys) else np.add.reduceat(weights[order], firsts)
    return Bags(
        np.searchsorted(firsts, starts - starts[0]),
        keys[firsts].astype(np.uint32),
        amounts,
        amounts / repeats,
    )


def widen(by_topic: np.ndarray) -> np.ndarray:
    """A float32 copy whose last axis is padded with zeros to whole vectors."""
    wide = aligned_zeros((*by_topic.shape[:-1], padded(by_topic.shape[-1])), np.float32)
    wide[..., : by_topic.shape[-1]] = by_topic
    return wide


def fold_in(bags: Bags, word_fit: np.ndarray, alpha: np.ndarray, threads: int = 1) -> np.ndarray:
    """Expected counts, documents x topics. `word_fit` is `widen` of p(word | topic), words x topics."""
    prior, starts = widen(alpha), bags.starts
    counts = aligned_zeros((len(starts) - 1, len(prior)), np.float32)
    cuts = np.unique(
        np.r_[0, np.searchsorted(starts, np.arange(0, starts[-1], _WORDS_PER_TASK)), len(counts)]
    )

    def fold_some(task: int) -> None:
        first, end = cuts[task], cuts[task + 1]
        its_starts = starts[first : end + 1]
        shares = aligned_zeros((np.diff(its_starts).max() + 2, len(prior)), np.float32)
        _fold(its_starts, *bags[1:], word_fit, prior, shares, counts[first:end])

    run_all(fold_some, range(len(cuts) - 1), threads)
    return counts[:, : len(alpha)]


@kernel
def _fold(
    starts: np.ndarray,
    words: np.ndarray,
    amounts: np.ndarray,
    singles: np.ndarray,
    word_fit: np.ndarray,
    alpha: np.ndarray,
    shares: np.ndarray,
    all_counts: np.ndarray,
) -> None:
    width, zero = len(alpha), splat(np.float32(0))
    weighed, before = at(shares, 0), at(shares, width)
    for document in range(len(all_counts)):
        counts, first, size = (
            at(all_counts, document * width),
            starts[document],
            starts[document + 1] - starts[document],
        )
        length = np.float32(0)
        for index in range(size):
            length += amounts[first + index]
            for k in range(0, width, LANES):
                store(shares, (index + 2) * width + k, zero)
        for turn in range(_MOST_PASSES):
            for k in range(0, width, LANES):
                store(before, k, load(counts, k))
            # In the first pass no word sees another, so that their order cannot tip the document.
            seen = counts if turn else before
            for index in range(size):
                fit, share = at(word_fit, words[first + index] * width), at(shares, (index + 2) * width)
                own, mass = splat(-singles[first + index]), zero
                for k in range(0, width, LANES):
                    others = multiply_add(own, load(share, k), load(seen, k))
                    weight = (largest(others, zero) + load(alpha, k)) * load(fit, k)
                    store(weighed, k, weight)
                    mass = mass + weight
                scale, amount = splat(np.float32(1) / total(mass)), splat(amounts[first + index])
                for k in range(0, width, LANES):
                    new = load(weighed, k) * scale
                    store(counts, k, multiply_add(amount, new - load(share, k), load(counts, k)))
                    store(share, k, new)
            moved = zero
            for k in range(0, width, LANES):
                store(counts, k, largest(load(counts, k), zero))
                step = load(counts, k) - load(before, k)
                moved = multiply_add(step, step, moved)
            if total(moved) <= _SETTLED * length * length or (size == 1 and length == singles[first]):
                break
