"""Picking a varied list from a longer ranking: caps on groups of items, and a penalty for near repeats."""

import numpy as np

from topickin.compiling import kernel
from topickin.data.sparse_rows import SparseRows

WINDOW = 100
"""Diversity reorders a ranking within stretches of this length, so no pick depends on the list's length."""

_REPEAT_COST = 6.0  # at a diversity of 0.3, a twin of a pick needs 13 times the score of an unrelated item


def varied(
    ranked: SparseRows,
    n: int,
    groups: np.ndarray,
    caps: np.ndarray,
    profiles: SparseRows,
    diversity: float,
    seeds: np.ndarray | None = None,
) -> SparseRows:
    """Pick up to `n` entries of each row of `ranked`, greedily. They keep their scores.

    Args:
        ranked: Queries x items, best first.
        n: The length of a list.
        groups: Items x rules: the item's group under each rule, as an index of `caps`.
        caps: The most items that a list may hold of each group.
        profiles: Items x topics, of unit length and with sorted columns. Unused without `diversity`.
        diversity: Maximal marginal relevance: the next pick has the highest `(1 - diversity) * log(score) -
            diversity * 6 * cosine ** 2`, with the cosine to the nearest earlier pick. The logarithm makes
            the scale of the scores irrelevant, and the square spares items that are only loosely related.
        seeds: For each query an item that counts as picked already.
    """
    picks = np.full((len(ranked), min(n, int(ranked.sizes.max(initial=0)))), -1, np.int64)
    seeds = np.full(len(ranked), -1, np.int64) if seeds is None else seeds.astype(np.int64)
    gains = (1 - diversity) * np.log(np.maximum(ranked.values, 1e-30, dtype=np.float64))
    scratch = np.empty(WINDOW, np.float64), np.empty(WINDOW, np.int64)
    _pick(
        ranked.indptr, ranked.columns, gains, groups, caps.copy(), profiles.arrays, float(diversity), seeds,
        *scratch, picks,
    )  # fmt: skip
    entries = picks[picks >= 0]
    indptr = np.r_[0, np.count_nonzero(picks >= 0, axis=1).cumsum()]
    return SparseRows(indptr, ranked.columns[entries], ranked.values[entries], ranked.width)


@kernel
def _pick(
    indptr: np.ndarray,
    items: np.ndarray,
    gains: np.ndarray,
    groups: np.ndarray,
    room: np.ndarray,
    profiles: tuple[np.ndarray, np.ndarray, np.ndarray],
    diversity: float,
    seeds: np.ndarray,
    penalties: np.ndarray,
    compared: np.ndarray,
    picks: np.ndarray,
) -> None:
    """A place's penalty only grows, so it is brought up to date only while that place could still win."""
    for query in range(len(picks)):
        count = 0
        for start in range(indptr[query], indptr[query + 1], WINDOW):
            size, first = min(WINDOW, indptr[query + 1] - start), max(0, count - WINDOW)
            penalties[:], compared[:] = 0, first - (seeds[query] >= 0)
            while count < picks.shape[1]:
                best, best_value = -1, -np.inf
                for place in range(size):
                    item, gain = items[start + place], gains[start + place]
                    if gain <= best_value:
                        break
                    if gain - penalties[place] <= best_value or not _has_room(groups, room, item):
                        continue
                    while diversity and compared[place] < count and gain - penalties[place] > best_value:
                        at = compared[place]
                        other = seeds[query] if at < first else np.int64(items[picks[query, at]])
                        cosine = _product(profiles, np.int64(item), other)
                        penalties[place] = max(penalties[place], diversity * _REPEAT_COST * cosine**2)
                        compared[place] += 1
                    if gain - penalties[place] > best_value:
                        best, best_value = place, gain - penalties[place]
                if best < 0:
                    break
                picks[query, count], penalties[best] = start + best, np.inf
                count += 1
                for rule in range(groups.shape[1]):
                    room[groups[items[start + best], rule]] -= 1
        for at in range(count):
            for rule in range(groups.shape[1]):
                room[groups[items[picks[query, at]], rule]] += 1


@kernel
def _has_room(groups: np.ndarray, room: np.ndarray, item: int) -> bool:
    has_room = True
    for rule in range(groups.shape[1]):
        has_room &= room[groups[item, rule]] > 0
    return has_room


@kernel
def _product(rows: tuple[np.ndarray, np.ndarray, np.ndarray], first: np.int64, second: np.int64) -> float:
    indptr, columns, values = rows
    a, b, total = indptr[first], indptr[second], 0.0
    while a < indptr[first + 1] and b < indptr[second + 1]:
        left, right = columns[a], columns[b]
        total += values[a] * values[b] * (left == right)
        a += left <= right
        b += right <= left
    return total
