"""Training on a cluster: connect, read, and go on from the checkpoint whenever a worker is lost."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from topickin.cluster.crew import ClusterCrew, WorkerLostError
from topickin.cluster.reading import read_log_on
from topickin.errors import ClusterError, UsageError
from topickin.model.options import TrainOptions
from topickin.model.trained import Trained
from topickin.notes import note
from topickin.readers.options import ReadOptions
from topickin.readers.read import read_corpus
from topickin.training.trainer import Trainer
from topickin.training.watching import Watch

_SECONDS_TO_CONNECT, _SECONDS_FOR_A_WORKER = 10, 60
_MOST_LOSSES = 10


def train_on_cluster(
    scheduler: Any,
    data: Any,
    reading: ReadOptions,
    options: TrainOptions,
    threads: int,
    watch: Watch,
    checkpoint: Path | None,
    resume: bool,
) -> Trained:
    with ExitStack() as stack:
        client = stack.enter_context(_connect(scheduler)) if isinstance(scheduler, str) else scheduler
        stack.enter_context(client.as_current())  # actors talk through the current client
        checkpoint = checkpoint or Path(stack.enter_context(TemporaryDirectory())) / "checkpoint"
        crew = ClusterCrew(client)
        _wait_for_a_worker(client)
        corpus = read_corpus(data, reading, partial(read_log_on, client))
        trainer = Trainer(corpus, options, threads, watch, crew.hire)
        for _ in range(_MOST_LOSSES):
            try:
                return trainer.train(checkpoint, resume)
            except WorkerLostError:
                note("A worker was lost.")
            finally:
                crew.dismiss()
            _wait_for_a_worker(client)
    raise ClusterError(f"Workers died {_MOST_LOSSES} times. Check their logs and memory, then use --resume.")


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError(
            '--scheduler needs Dask. In topickin\'s folder, run: pip install ".[cluster]"'
        ) from None
    if not address.strip():  # given no address, Dask would start a cluster of its own
        raise UsageError("--scheduler needs an address, such as tcp://127.0.0.1:8786.")
    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(f"Cannot reach a Dask scheduler at {address}: {error}") from error


def _wait_for_a_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
    except TimeoutError:
        raise ClusterError(
            f"The cluster has had no worker for {_SECONDS_FOR_A_WORKER} s. Start one."
        ) from None
