"""What a user has changed about the topics. Edits leave the sampler's state alone, so each can be undone."""

from dataclasses import dataclass, replace

import numpy as np

from topickin.data.sparse_rows import SparseRows
from topickin.lda.posterior import Estimate, Priors
from topickin.stored import stored


@stored("edits")
@dataclass(frozen=True)
class Edits:
    """Topics and themes count from 0 here, and each tuple is sorted."""

    names: tuple[tuple[int, str], ...] = ()
    theme_names: tuple[tuple[int, str], ...] = ()
    hidden: tuple[int, ...] = ()
    merges: tuple[tuple[int, int], ...] = ()
    """Each merged topic, with the topic that it is now part of. That one is not merged itself."""

    def merged_into(self, topics: int) -> np.ndarray:
        """For each topic, the one that it is shown as: itself, unless it was merged."""
        targets = np.arange(topics)
        for topic, target in self.merges:
            targets[topic] = target
        return targets

    def counted_as(self, topics: int) -> np.ndarray:
        """`merged_into`, with -1 for a hidden topic and for all that were merged into it."""
        targets = self.merged_into(topics)
        return np.where(np.isin(targets, self.hidden), -1, targets)

    def renumbered(self, new_of_old: np.ndarray) -> "Edits":
        """The edits of a model in which topic `t` is `new_of_old[t]`, or is gone if that is -1.

        Themes keep their numbers.
        """
        new = {old: int(topic) for old, topic in enumerate(new_of_old) if topic >= 0}
        return replace(
            self,
            names=tuple(sorted((new[topic], name) for topic, name in self.names if topic in new)),
            hidden=tuple(sorted(new[topic] for topic in self.hidden if topic in new)),
            merges=tuple(sorted((new[a], new[b]) for a, b in self.merges if a in new and b in new)),
        )


def merged_chain(chain: Estimate, edits: Edits) -> Estimate:
    """The chain with merged topics added up. The number of topics stays, so those merged away are empty."""
    if not edits.merges:
        return chain
    targets, documents = edits.merged_into(len(chain.priors.alpha)), chain.document_counts
    return Estimate(
        _merged_priors(chain, targets),
        regrouped(chain.word_counts, targets),
        None if documents is None else regrouped(documents, targets),
        None if chain.assignments is None else targets.astype(np.uint16)[chain.assignments],
    )


def _merged_priors(chain: Estimate, targets: np.ndarray) -> Priors:
    """Alphas add up. A density over time gets the moments of its parts together, and their highest peak."""
    priors = replace(chain.priors, alpha=np.bincount(targets, chain.priors.alpha, len(targets)))
    if priors.time_shapes is None:
        return priors
    shapes, sizes = priors.time_shapes.copy(), chain.word_counts.column_sums() + 1e-9
    peaks = None if priors.time_peaks is None else priors.time_peaks.copy()
    means = shapes[:, 0] / shapes.sum(axis=1)
    variances = means * (1 - means) / (shapes.sum(axis=1) + 1)
    for target in np.flatnonzero(np.bincount(targets) > 1):
        parts = np.flatnonzero(targets == target)
        mean = np.average(means[parts], weights=sizes[parts])
        variance = np.average(variances[parts] + (means[parts] - mean) ** 2, weights=sizes[parts])
        shapes[target] = np.array([mean, 1 - mean]) * (mean * (1 - mean) / variance - 1)
        if peaks is not None:
            peaks[target] = peaks[parts[(sizes[parts] / np.sqrt(variances[parts])).argmax()]]
    return replace(priors, time_shapes=shapes, time_peaks=peaks)


def regrouped(counts: SparseRows, groups: np.ndarray, width: int | None = None) -> SparseRows:
    """Add each column of `counts` to the column `groups[column]`, or drop it if that is -1."""
    kept = counts.keep(groups[counts.columns] >= 0)
    columns = groups[kept.columns].astype(np.uint32)
    return SparseRows.summed(kept.indptr, columns, kept.values, width or counts.width)
