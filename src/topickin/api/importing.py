"""`topickin.import_lda`."""

import pathlib
from dataclasses import replace
from typing import TYPE_CHECKING

from topickin.api.options import Progress, options_from, thread_count
from topickin.api.origin import Origin
from topickin.api.parameters import Column, Path, Table, public
from topickin.model import Model
from topickin.progress import Monitor, run_monitored

if TYPE_CHECKING:
    from topickin.storage.schema import Trained


@public
def import_lda(
    folder: Path,
    *,
    alpha: float | None = None,
    beta: float | None = None,
    users: str | None = None,
    blend: bool = True,
    encoding: str | None = None,
    items: Table = None,
    items_sep: str | None = None,
    items_encoding: str | None = None,
    items_header: bool | None = None,
    id: Column | None = None,
    name: Column | None = None,
    package: Column | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Model:
    """Make a model of the final state that `lda`, ours or the C program, left in a folder.

    The options that are not listed here are those of `train`.

    Args:
        folder: The output folder of that run.
        alpha: The -a of that run. Left out, it is fitted to the state.
        beta: Its -b, likewise.
        users: After -t 2, the kind of token that holds users, whose ids are private. A kind with a usual
            name, such as user or uid, is found without it.

    Example:
        >>> topickin.import_lda("output", alpha=0.2, beta=0.01, items="apps.tsv")
        <topickin.Model: log, 156 items, 8 topics>
    """
    arguments = locals()
    from topickin.data.recipe import ReadOptions
    from topickin.lda.options import TrainOptions

    reading, training = options_from(arguments, ReadOptions), options_from(arguments, TrainOptions)
    cores = thread_count(threads)
    if items is None:
        reading.refuse(("id", "name", "package"), "needs `items`")

    def job(monitor: Monitor) -> "Trained":
        from topickin.data.reading.lda_output import read_lda_output
        from topickin.data.reading.read import read_item_table
        from topickin.training.snapshots import adopt

        monitor.report("Reading")
        corpus, assignments, topics = read_lda_output(folder, encoding, users)
        corpus = replace(corpus, items=read_item_table(reading, corpus.item_ids))
        return adopt(corpus, assignments, replace(training, topics=topics), cores, monitor)

    return Model(run_monitored(job, progress), cores, origin_of_import(folder, items))


def origin_of_import(folder: Path, items: Table) -> Origin:
    """The folder may hold the model too, so only the files that are read count as inputs."""
    final_files = (pathlib.Path(folder, f"f_{name}_topic").absolute() for name in ("token", "word", "doc"))
    return Origin(tuple(final_files)).reading({"items": items})
