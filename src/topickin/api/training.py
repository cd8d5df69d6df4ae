"""`topickin.train`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from topickin.api.options import split_options, thread_count
from topickin.errors import UsageError
from topickin.io.outputs import PathLike, check_writable
from topickin.model import Model
from topickin.progress import Step, Watch, run_watched
from topickin.storage.archive import checkpoint_beside
from topickin.storage.schema import Trained


def train(
    data: Any,
    *,
    output: PathLike | None = None,
    resume: bool = False,
    threads: int | None = None,
    scheduler: Any = None,
    progress: Callable[[Step], None] | None = None,
    **options: Any,
) -> Model:
    """Train a model on a log, on texts, or on both.

    Args:
        data: A path, "-" for standard input, a Polars or pandas frame, a list of texts or of token lists,
            or a SciPy matrix of counts.
        output: Where to save the model. Checkpoints are kept beside it while training runs.
        resume: Go on from the checkpoint beside `output`.
        threads: All cores by default. The result never depends on it.
        scheduler: A Dask scheduler's address, or a `distributed.Client`.
        progress: Called with a `Step` after each sweep.
        **options: The options of `topickin train`, with `_` for `-`: `topics`, `items`, `text`, `where`...

    Example:
        >>> model = train([["tank", "gun"], ["gun", "plane"], ["doll", "dress"]], topics=2)
        >>> model.info()["topics"]
        2
    """
    reading, training = split_options(options)
    cores = thread_count(threads)
    if resume and output is None:
        raise UsageError("resume needs output: the checkpoint is kept beside it.")
    if output is not None:
        check_writable(output, inputs=(data, reading.items, reading.words, reading.vocab))
    path = None if output is None else Path(output)

    def job(watch: Watch) -> Trained:
        from topickin.data.reading.read import read_corpus
        from topickin.training.trainer import Trainer

        watch.report("Reading")
        if scheduler is not None:
            from topickin.cluster.job import train_on_cluster

            return train_on_cluster(scheduler, data, reading, training, cores, watch, path, resume)
        trainer = Trainer(read_corpus(data, reading), training, cores, watch)
        return trainer.train(path and checkpoint_beside(path), resume)

    model = Model(run_watched(job, progress), cores)
    if path is not None:
        if scheduler is None:  # a cluster has saved it, from its workers
            model.save(path)
        checkpoint_beside(path).unlink(missing_ok=True)
    return model
