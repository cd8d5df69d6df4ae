"""Topic coherence (NPMI), and the choice of the chain whose topics users see."""

from collections.abc import Sequence

import numpy as np

from topickin.data.bag_of_words import word_bags
from topickin.data.corpus import Corpus, word_rows
from topickin.data.scattered import collected
from topickin.data.sparse_rows import SparseRows
from topickin.data.subsets import sample_documents
from topickin.data.top_k import column_leaders
from topickin.lda.posterior import Estimate

TOP_WORDS = 10
COHERENCE_TOKENS = 3_000_000
"""A larger corpus is sampled down to about this size."""

_LIKELIHOOD_TOLERANCE = 0.05  # log-likelihood per token; a chain that is further behind is stuck


def rank_chains(corpus: Corpus, chains: Sequence[Estimate], likelihoods: Sequence[float]) -> list[int]:
    """The chains' indices, likeliest first. For text, the most coherent of the likely chains leads."""
    order = sorted(range(len(chains)), key=lambda chain: -likelihoods[chain])
    likely = [chain for chain in order if likelihoods[chain] > max(likelihoods) - _LIKELIHOOD_TOLERANCE]
    if corpus.is_log or len(likely) < 2:
        return order
    bags = word_bags(collected(sample_documents(corpus, COHERENCE_TOKENS, np.random.default_rng(0))))

    def coherence(chain: int) -> float:
        scores = npmi(top_words_of(corpus, chains[chain]), bags)
        return round(float(scores.mean()), 6)  # a last digit must not choose differently on another machine

    shown = max(likely, key=coherence)
    return [shown, *(chain for chain in order if chain != shown)]


def top_words_of(corpus: Corpus, chain: Estimate) -> SparseRows:
    """Topics x words: each topic's `TOP_WORDS` most probable words of the first modality but users."""
    table_rows = next(iter(word_rows(corpus).values()))
    return column_leaders(chain.word_counts.take(table_rows), TOP_WORDS)


def npmi(top_words: SparseRows, documents: SparseRows) -> np.ndarray:
    """For each topic, the mean normalised pointwise mutual information of its pairs of words.

    A pair scores 1 if its words are always in the same documents, 0 if they are independent and -1 if
    they never meet. A topic with no pair scores 0.
    """
    total = max(1, np.count_nonzero(documents.sizes))
    wanted = np.zeros(documents.width, bool)
    wanted[top_words.columns] = True
    documents_of_word = documents.keep(wanted[documents.columns]).transposed()
    scores, contains = np.zeros(len(top_words)), np.zeros((top_words.sizes.max(), len(documents)), bool)
    for topic in np.flatnonzero(top_words.sizes > 1).tolist():
        postings = documents_of_word.take(top_words.row(topic)[0])
        cells = postings.entry_rows(), postings.columns
        contains[cells] = True
        together = [
            contains[: len(postings)].take(postings.row(word)[0], axis=1).sum(axis=1)
            for word in range(len(postings))
        ]
        contains[cells] = False
        scores[topic] = _pair_scores(np.array(together) / total).mean()
    return scores


def _pair_scores(together: np.ndarray) -> np.ndarray:
    """The NPMI of each pair, from words x words shares of the documents that hold both."""
    first, second = np.triu_indices(len(together), 1)
    both, by_chance = together[first, second], together[first, first] * together[second, second]
    scores = np.where(both > 0, 1.0, -1.0)
    between = (both > 0) & (both < 1)
    scores[between] = np.log(by_chance[between] / both[between]) / np.log(both[between])
    return scores
