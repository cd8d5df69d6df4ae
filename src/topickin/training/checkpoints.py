"""Checkpoints: a run's state on disk, tied to its input and options."""

import time
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from topickin.data.corpus import Corpus
from topickin.data.scattered import pieces_of
from topickin.errors import ModelFileError
from topickin.lda.backend import states_of
from topickin.lda.options import TrainOptions
from topickin.lda.run import Run, State
from topickin.notes import note
from topickin.storage.archive import read_archive, write_archive
from topickin.stored import stored

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 30.0
_PAUSE_PER_WRITE = 20  # writing takes at most a twentieth of the time


@stored("checkpoint")
@dataclass(frozen=True, eq=False)
class Checkpoint:
    fingerprint: int
    """A checksum of the corpus and the options."""
    state: State | None = None
    """None before the first sweep."""
    states: Iterable[np.ndarray] = ()
    """The topics of each chain's shards. They are written and read one at a time."""
    topic_trials: tuple[tuple[int, float], ...] = ()


class Checkpoints:
    """Reads and writes one run's checkpoint file. Without a path it does nothing."""

    def __init__(self, path: Path | None, corpus: Corpus, options: TrainOptions) -> None:
        self._path, self._fingerprint = path, 0 if path is None else _fingerprint(corpus, options)
        self._pause, self._due = _FIRST_PAUSE, time.monotonic() + _FIRST_PAUSE

    def begin(self, resume: bool) -> Checkpoint:
        """The checkpoint to start from. A matching one is used even unasked: the result is the same."""
        found = None
        if self._path is not None and self._path.exists():
            try:
                found = self.read()
            except ModelFileError:
                if resume:
                    raise
        if found is not None:
            note(f"Resuming from sweep {found.state.sweep if found.state else 0:,} of {self._path}.")
            return found
        if resume:
            note(f"There is no checkpoint at {self._path}, so training starts from the beginning.")
        return self._write(Checkpoint(self._fingerprint))

    def read(self) -> Checkpoint:
        if self._path is None:
            return Checkpoint(self._fingerprint)
        checkpoint = read_archive(self._path, Checkpoint)
        if checkpoint.fingerprint != self._fingerprint:
            raise ModelFileError(
                f"{self._path} belongs to a run with other data or options.\n"
                "Repeat that run's command with `resume=True`, or leave `resume` out to start afresh."
            )
        return checkpoint

    def save_if_due(self, run: Run, topic_trials: tuple[tuple[int, float], ...], now: bool = False) -> None:
        """Write a checkpoint if enough time has passed since the last, or if `now`."""
        began = time.monotonic()
        if self._path is not None and (now or began >= self._due):
            states = states_of(run.backend, len(run.state.priors))
            self._write(Checkpoint(self._fingerprint, run.state, states, topic_trials))
            self._pause, ended = min(2 * self._pause, _LONGEST_PAUSE), time.monotonic()
            self._due = ended + max(self._pause, _PAUSE_PER_WRITE * (ended - began))

    def _write(self, checkpoint: Checkpoint) -> Checkpoint:
        if self._path is not None:
            write_archive(self._path, checkpoint)
        return checkpoint


def _fingerprint(corpus: Corpus, options: TrainOptions) -> int:
    digest = zlib.crc32(repr(options).encode())
    for array in (corpus.modality_starts, corpus.indptr, corpus.words, corpus.values, corpus.times):
        for piece in () if array is None else pieces_of(array):
            digest = zlib.crc32(np.ascontiguousarray(piece).data, digest)
    return digest
