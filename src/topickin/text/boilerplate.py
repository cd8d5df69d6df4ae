"""Boilerplate: the words of release notes, disclaimers and other sentences that unrelated texts repeat."""

import numpy as np

from topickin.text.tokens import TokenStream

_FEWEST_TEXTS = 100
_LEAST_COPIES = 3
_LEAST_SPREAD, _LEAST_HOLDERS = 0.02, 10
"""The least share, and number, of texts that hold a word of boilerplate."""
_LEAST_HEADING_SPREAD = 0.25
_SEED_SHARE, _BOILERPLATE_SHARE = 1 / 3, 1 / 2
_MOST_SIMILARITY = 1.5
"""Texts that hold a word of boilerplate are at most this much more alike than any two texts."""
_SHORT_CLAUSE = 3


def find_boilerplate(stream: TokenStream, is_content: np.ndarray) -> np.ndarray:
    """A mask of the words that are mostly used in repeated clauses or their variants, by unrelated texts."""
    content, (clauses, is_first) = is_content[stream.numbers], stream.clauses()
    sizes = np.bincount(clauses, content & is_first)
    stream, clauses = stream.keep(content), clauses[content]
    texts, none = len(np.unique(stream.rows)), np.zeros(len(stream.words), bool)
    if texts < _FEWEST_TEXTS:
        return none
    is_repeated = np.bincount(_distinct(clauses, stream.rows)[0])[clauses] >= _LEAST_COPIES
    if np.mean(is_repeated & (sizes[clauses] <= _SHORT_CLAUSE)) > 1 / 2:  # lists of keywords, not prose
        return none
    is_repeated &= sizes[clauses] > 1
    words, rows = _distinct(stream.numbers, stream.rows)
    holders = np.bincount(words, minlength=len(none))
    is_spread, uses = holders >= max(_LEAST_HOLDERS, _LEAST_SPREAD * texts), stream.counts()

    def mostly_among(tokens: np.ndarray, share: float) -> np.ndarray:
        return np.bincount(stream.numbers[tokens], minlength=len(none)) > share * uses

    def unrelated(candidates: np.ndarray) -> np.ndarray:
        weights = np.log(texts / np.maximum(holders, 1)) * (holders > 1) * ~candidates
        return _held_by_unrelated_texts(words, rows, weights, candidates & is_spread)

    # A heading comes once in a text. Any other word that so many texts hold would often come twice.
    share = np.minimum(holders / texts, 0.99)
    by_chance = -texts * np.log1p(-share) - holders
    is_heading = (share >= _LEAST_HEADING_SPREAD) & (uses - holders < by_chance / 3)
    seeds = unrelated(mostly_among(is_repeated, _SEED_SHARE) | is_heading)
    if not seeds.any():
        return none
    is_variant = np.bincount(clauses, seeds[stream.numbers])[clauses] > 0
    return unrelated(mostly_among(is_repeated | is_variant, _BOILERPLATE_SHARE))


def _distinct(firsts: np.ndarray, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    keys = np.sort(firsts.astype(np.int64) << 32 | seconds)
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return keys >> 32, keys & 2**32 - 1


def _held_by_unrelated_texts(
    words: np.ndarray, rows: np.ndarray, weights: np.ndarray, candidates: np.ndarray
) -> np.ndarray:
    """Those of the `candidates` whose texts have a low mean cosine. Text `rows[i]` holds `words[i]`."""
    if not candidates.any():
        return candidates
    from scipy.sparse import csr_array

    norms = np.sqrt(np.bincount(rows, weights[words] ** 2))
    vectors = csr_array(
        (weights[words] / np.maximum(norms, 1e-30)[rows], (rows, words)), (len(norms), len(weights))
    )

    def mean_cosine(texts: np.ndarray) -> float:
        texts = texts[norms[texts] > 0]
        pairs = len(texts) * (len(texts) - 1)
        return (np.square(vectors[texts].sum(axis=0)).sum() - len(texts)) / pairs if pairs else np.inf

    most, found = _MOST_SIMILARITY * mean_cosine(np.arange(len(norms))), candidates.copy()
    for word in np.flatnonzero(candidates):
        found[word] = mean_cosine(rows[slice(*np.searchsorted(words, [word, word + 1]))]) < most
    return found
