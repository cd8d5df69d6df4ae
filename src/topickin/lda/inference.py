"""Folding in: a document's expected topic counts under fixed topics.

The update is collapsed variational Bayes (CVB0). It uses no random numbers and looks at one document
at a time, so the answer is the same on every call, in any batch.
"""

import numpy as np

from topickin.compiling import kernel
from topickin.data.arrays import aligned_zeros
from topickin.data.sparse_rows import SparseRows
from topickin.simd import LANES, at, largest, load, multiply_add, padded, splat, store, total

_MOST_PASSES = 30
_TOLERANCE = 1e-5  # squared change of the mixture in one pass


def pad_topics(by_topic: np.ndarray, width: int | None = None) -> np.ndarray:
    """An aligned float32 copy whose last axis is padded with zeros, to `width` or to whole SIMD vectors."""
    wide = aligned_zeros((*by_topic.shape[:-1], width or padded(by_topic.shape[-1])), np.float32)
    wide[..., : by_topic.shape[-1]] = by_topic
    return wide


def fold_in(bags: SparseRows, phi: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Expected counts, documents x topics. `phi` is `pad_topics` of p(word | topic), words x topics.

    A token must not vote for its own topic, so one unit of a word's weight is left out of its update.
    """
    prior = pad_topics(alpha)
    counts = aligned_zeros((len(bags), len(prior)), np.float32)
    shares = aligned_zeros((bags.sizes.max(initial=0) + 2, len(prior)), np.float32)
    fold_rows(*bags.arrays, phi, prior, shares, counts)
    return counts[:, : len(alpha)]


@kernel
def fold_rows(
    indptr: np.ndarray,
    words: np.ndarray,
    amounts: np.ndarray,
    phi: np.ndarray,
    alpha: np.ndarray,
    shares: np.ndarray,
    all_counts: np.ndarray,
) -> None:
    """The kernel of `fold_in`, on CSR arrays. It adds to `all_counts`, which must start at zero.

    `shares` is scratch: two working rows, then one for each word of the longest document.
    """
    width, zero = len(alpha), splat(np.float32(0))
    weighed, before = at(shares, 0), at(shares, width)
    for document in range(len(all_counts)):
        counts, first, size = (
            at(all_counts, document * width),
            indptr[document],
            indptr[document + 1] - indptr[document],
        )
        length = np.float32(0)
        for index in range(size):
            length += amounts[first + index]
            for k in range(0, width, LANES):
                store(shares, (index + 2) * width + k, zero)
        for iteration in range(_MOST_PASSES):
            for k in range(0, width, LANES):
                store(before, k, load(counts, k))
            # In the first pass no word sees another, so that their order cannot tip the document.
            seen = counts if iteration else before
            for index in range(size):
                word_phi, share = at(phi, words[first + index] * width), at(shares, (index + 2) * width)
                own, mass = splat(-min(amounts[first + index], np.float32(1))), zero
                for k in range(0, width, LANES):
                    others = multiply_add(own, load(share, k), load(seen, k))
                    weight = (largest(others, zero) + load(alpha, k)) * load(word_phi, k)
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
            if total(moved) <= _TOLERANCE * length * length or (size == 1 and length <= 1):
                break
