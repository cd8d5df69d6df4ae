"""Kernels that format the lines of `lda`'s files into a byte buffer.

Each starts at a row, stops before the first row that might not fit, and returns that row and the bytes used.
Label `i` is `text[label_starts[i]:label_starts[i + 1]]` and ends in a tab. Positions are unsigned, which
spares Numba's test for a negative index.
"""

import numpy as np

from topickin.compiling import inlined, kernel
from topickin.simd import prefetch

NUMBER_BYTES = 11
"""The most that a count or a topic takes, with its separator."""

_ROWS_AHEAD = 16
_TAB, _LINE_FEED, _ZERO = b"\t\n0"
_ONE, _TEN = np.uint64(1), np.uint64(10)


@kernel
def count_lines(
    text: np.ndarray,
    label_starts: np.ndarray,
    starts: np.ndarray,
    topics: np.ndarray,
    counts: np.ndarray,
    first: int,
    out: np.ndarray,
) -> tuple[int, np.int64]:
    """Each row's label, then how often each topic is in its run of `topics`. `counts` is K zeros."""
    at = np.uint64(0)
    for row in range(first, len(starts) - 1):
        if np.int64(at) + label_starts[row + 1] - label_starts[row] + NUMBER_BYTES * len(counts) > len(out):
            return row, np.int64(at)
        at = _put_text(out, at, text, label_starts[row], label_starts[row + 1])
        own = topics[starts[row] : starts[row + 1]]
        if len(own) < 10:  # most users: every count is one digit, so each has a fixed place
            cells = out[np.int64(at) :]
            for topic in range(len(counts)):
                cells[2 * topic] = _ZERO
                cells[2 * topic + 1] = _TAB
            for token in range(len(own)):
                cells[2 * own[token]] += 1
            at += np.uint64(2 * len(counts))
        else:
            for token in range(len(own)):
                counts[own[token]] += 1
            for topic in range(len(counts)):
                at = _put_number(out, at, np.uint64(counts[topic]))
                counts[topic] = 0
        out[at - _ONE] = _LINE_FEED
    return len(starts) - 1, np.int64(at)


@kernel
def token_lines(
    text: np.ndarray,
    label_starts: np.ndarray,
    labels: np.ndarray,
    topics: np.ndarray,
    longest_line: int,
    first: int,
    out: np.ndarray,
) -> tuple[int, np.int64]:
    """The labels that each row of `labels` numbers, then its topic counted from 1."""
    at = np.uint64(0)
    for row in range(first, len(topics)):
        if np.int64(at) + longest_line > len(out):
            return row, np.int64(at)
        if row + 2 * _ROWS_AHEAD < len(topics):  # in an unsorted log, each document's id is a cache miss
            prefetch(label_starts, np.int64(labels[row + 2 * _ROWS_AHEAD, 0]))
            prefetch(text, label_starts[labels[row + _ROWS_AHEAD, 0]])
        for column in range(labels.shape[1]):
            label = np.uint64(labels[row, column])
            at = _put_text(out, at, text, label_starts[label], label_starts[label + _ONE])
        at = _put_number(out, at, np.uint64(topics[row]) + _ONE)
        out[at - _ONE] = _LINE_FEED
    return len(topics), np.int64(at)


@inlined
def _put_text(out: np.ndarray, at: np.uint64, text: np.ndarray, start: int, end: int) -> np.uint64:
    source = np.uint64(start)
    while source < np.uint64(end):
        out[at] = text[source]
        at += _ONE
        source += _ONE
    return at


@inlined
def _put_number(out: np.ndarray, at: np.uint64, number: np.uint64) -> np.uint64:
    """The digits, and a tab."""
    end, rest = at + _ONE, number
    while rest >= _TEN:
        end, rest = end + _ONE, rest // _TEN
    place = end
    while place > at:
        place -= _ONE
        out[place] = np.uint64(_ZERO) + number % _TEN
        number //= _TEN
    out[end] = _TAB
    return end + _ONE
