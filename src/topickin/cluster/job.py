"""Training on a cluster: connect, read, and go on from the checkpoint whenever a worker is lost."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import numpy as np

from topickin.cluster.backend import DaskBackend
from topickin.cluster.workers import WorkerLostError, Workers
from topickin.data.corpus import Corpus
from topickin.data.reading.read import read_corpus
from topickin.data.recipe import ReadOptions
from topickin.data.scattered import Scattered, pieces_of, scattered, with_arrays
from topickin.errors import ClusterError, OutputError, UsageError
from topickin.io.files import rereadable
from topickin.lda.budget import check_memory
from topickin.lda.gibbs.plan import Plan
from topickin.lda.options import TrainOptions
from topickin.notes import note
from topickin.progress import Monitor
from topickin.storage.archive import checkpoint_beside, write_archive
from topickin.storage.schema import Trained
from topickin.training.like import train_like
from topickin.training.trainer import Trainer

_SECONDS_TO_CONNECT = 10
_MOST_LOSSES = 10


def train_on_cluster(
    scheduler: Any,
    data: Any,
    reading: ReadOptions,
    options: TrainOptions,
    threads: int,
    monitor: Monitor,
    output: Path | None,
    resume: bool,
    like: Trained | None = None,
) -> Trained:
    """Train, and save to `output` piece by piece. The tokens of the model that is returned are on disk."""
    with ExitStack() as stack:
        client = stack.enter_context(_connect(scheduler)) if isinstance(scheduler, str) else scheduler
        stack.enter_context(client.as_current())  # actors talk through the current client
        checkpoint = checkpoint_beside(output or Path(stack.enter_context(TemporaryDirectory())) / "model")
        reading = replace(reading, items=rereadable(reading.items), words=rereadable(reading.words))
        corpus = None
        for _ in range(_MOST_LOSSES):
            backend = DaskBackend(workers := Workers(client))
            try:
                if corpus is None or isinstance(corpus.words, Scattered):  # a pipe cannot be read again
                    corpus = read_corpus(data, reading, workers)
                check = partial(_check_memory, workers)
                trainer = Trainer(
                    scattered(corpus, workers), options, threads, monitor, backend.create_backend, check
                )
                model = (
                    trainer.train(checkpoint, resume)
                    if like is None
                    else train_like(trainer, like, checkpoint, resume)
                )
                if output is not None:
                    write_archive(output, model)
                return _with_tokens_on_disk(model, output and output.parent)
            except WorkerLostError:
                note("A worker was lost.")
            finally:
                backend.close()
    raise ClusterError(
        f"Workers died {_MOST_LOSSES} times. Check their logs and memory, then use `resume=True`."
    )


def _check_memory(workers: Workers, corpus: Corpus, plan: Plan, chains: int) -> None:
    """Check the client, which samples no token, and then the worker with the least memory."""
    check_memory(corpus, plan, chains, share=0)
    check_memory(corpus, plan, chains, 1 / min(len(workers), plan.grid), workers.least_memory())


def _with_tokens_on_disk(model: Trained, folder: Path | None) -> Trained:
    """Move the scattered arrays to memory-mapped files, so that the model outlives the cluster."""

    def mapped(array: Any) -> np.ndarray:
        with TemporaryFile(dir=folder) as file:
            for piece in pieces_of(array):
                file.write(piece.data)
            file.flush()
            return np.asarray(np.memmap(file, array.dtype))

    try:
        chains = tuple(replace(chain, assignments=mapped(chain.assignments)) for chain in model.chains)
        return replace(model, corpus=with_arrays(model.corpus, mapped), chains=chains)
    except OSError as error:
        saved = "" if folder is None else " The model itself is saved."
        raise OutputError(f"Cannot write a temporary file: {error.strerror}.{saved}") from error


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError(
            '`scheduler` needs Dask. In topickin\'s folder, run: pip install ".[cluster]"'
        ) from None
    if not address.strip():  # given no address, Dask would start a cluster of its own
        raise UsageError("`scheduler` needs an address, such as tcp://127.0.0.1:8786.")
    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
