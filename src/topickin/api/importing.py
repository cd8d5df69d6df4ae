"""`topickin.import_lda`."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

from topickin.api.options import read_options, thread_count
from topickin.io.outputs import PathLike
from topickin.lda.options import TrainOptions
from topickin.model import Model
from topickin.progress import Step, Watch, run_watched
from topickin.storage.schema import Trained

_OF_THE_ITEM_TABLE = ("items_sep", "items_encoding", "items_header", "id", "name", "package")
_ACCEPTED = ("encoding", "items", "tag_sep", *_OF_THE_ITEM_TABLE)


def import_lda(
    folder: PathLike,
    *,
    alpha: float | None = None,
    beta: float | None = None,
    users: str | None = None,
    blend: bool = True,
    threads: int | None = None,
    progress: Callable[[Step], None] | None = None,
    **reading: Any,
) -> Model:
    """A model of the final state that `lda`, ours or the C program, left in a folder.

    Args:
        alpha, beta: The priors of that run. One that is left out is fitted to the state.
        users: After `-t 2`, the kind of token that holds users, whose ids are private. A kind with a usual
            name, such as `user` or `uid`, is found without it.
        blend: Whether to fit direct evidence into the scores, as `train` does.
        **reading: `items` and the options of that table, and the files' `encoding`.
    """
    options, cores = read_options(reading), thread_count(threads)
    options.refuse(
        tuple(field.name for field in fields(options) if field.name not in _ACCEPTED),
        "has no meaning for an import, which takes the state as it is",
    )
    if options.items is None:
        options.refuse(_OF_THE_ITEM_TABLE, "needs --items")
    training = TrainOptions(alpha=alpha, beta=beta, blend=blend)

    def job(watch: Watch) -> Trained:
        from topickin.data.reading.lda_output import read_lda_output
        from topickin.data.reading.read import read_item_table
        from topickin.training.snapshots import adopt

        watch.report("Reading")
        corpus, assignments, topics = read_lda_output(folder, options.encoding, users)
        corpus = replace(corpus, items=read_item_table(options, corpus.item_ids))
        return adopt(corpus, assignments, replace(training, topics=topics), cores, watch)

    return Model(run_watched(job, progress), cores)
