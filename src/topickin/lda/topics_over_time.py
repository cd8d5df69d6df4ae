"""Topics over time (Wang and McCallum, 2006): each topic's Beta density over equal bins of time."""

import numpy as np

from topickin.data.corpus import Corpus
from topickin.data.scattered import added, by_pieces

TIME_BINS = 512
_CENTRES = (np.arange(TIME_BINS) + 0.5) / TIME_BINS  # strictly inside (0, 1)
_MARGIN = 0.01  # an end of the span is often a whole year of data, and Beta is extreme at its ends
_LEAST_VARIANCE = 1e-4
_BANDWIDTH = 0.35  # of a topic's standard deviation: two busy periods stay two
_DEEPEST_LOG = -12.0  # words can still carry a token to a topic that is out of its time


def unit_times(times: np.ndarray, span: tuple[float, float]) -> np.ndarray:
    """Times mapped from the data's span into (0, 1), where the Beta density lives."""
    first, last = span[0] / 2, span[1] / 2  # the difference of halves cannot overflow
    if first == last:
        return np.full(len(times), 0.5)
    return _MARGIN + (1 - 2 * _MARGIN) * np.clip((times / 2 - first) / (last - first), 0, 1)


def real_times(units: np.ndarray, span: tuple[float, float]) -> np.ndarray:
    """The inverse of `unit_times`."""
    first, last = span
    return 2 * (first / 2 + (last / 2 - first / 2) * np.clip((units - _MARGIN) / (1 - 2 * _MARGIN), 0, 1))


@by_pieces()
def time_bins(times: np.ndarray, span: tuple[float, float]) -> np.ndarray:
    """The bin of each time, below `TIME_BINS`."""
    return (unit_times(times, span) * TIME_BINS).astype(np.uint32)


def choose_temper(corpus: Corpus) -> float:
    """The power on the density. A time that a document's words all share must not count once per word."""
    return (_count_stamps(corpus) / len(corpus.words)) ** (1 / 4)


@by_pieces(added)
def _count_stamps(corpus: Corpus) -> int:
    assert corpus.topic_times is not None
    new_stamp = np.diff(corpus.topic_times, prepend=np.nan) != 0
    new_stamp[corpus.indptr[:-1][corpus.lengths > 0]] = True
    return int(np.count_nonzero(new_stamp))


def fit_shapes(weight_by_bin: np.ndarray) -> np.ndarray:
    """Topics x 2 Beta parameters from bins x topics weights, by moments. An empty topic is uniform."""
    mass = weight_by_bin + 1e-9
    mass /= mass.sum(axis=0)
    mean = (mass * _CENTRES[:, None]).sum(axis=0)
    variance = np.maximum((mass * (_CENTRES[:, None] - mean) ** 2).sum(axis=0), _LEAST_VARIANCE)
    strength = np.maximum(mean * (1 - mean) / variance - 1, 0.01)
    return np.column_stack([mean * strength, (1 - mean) * strength])


def find_peaks(weight_by_bin: np.ndarray) -> np.ndarray:
    """Each topic's busiest time in (0, 1): the mode of its smoothed column of bins x topics weights."""
    from scipy.ndimage import gaussian_filter1d  # slow to import, and only models with times need it

    peaks, bins = np.full(weight_by_bin.shape[1], 0.5), np.arange(TIME_BINS)
    for topic in np.flatnonzero(weight_by_bin.any(axis=0)):
        weights = weight_by_bin[:, topic].astype(float)
        deviation = np.sqrt(np.average((bins - np.average(bins, weights=weights)) ** 2, weights=weights))
        smoothed = gaussian_filter1d(weights, max(_BANDWIDTH * deviation, 1), mode="constant")
        peaks[topic] = _CENTRES[np.where(weights > 0, smoothed, 0).astype(np.float32).argmax()]
    return peaks


def densities(shapes: np.ndarray, temper: float) -> np.ndarray:
    """Bins x topics: the tempered densities, relative to each bin's likeliest topic."""
    from scipy.special import betaln

    a, b = shapes.T
    t = _CENTRES[:, None]
    logs = temper * ((a - 1) * np.log(t) + (b - 1) * np.log1p(-t) - betaln(a, b))
    return np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), _DEEPEST_LOG))
