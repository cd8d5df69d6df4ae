"""`topickin.train`."""

import pathlib
from typing import TYPE_CHECKING, Annotated, Any, Literal

from topickin.api.options import Format, Progress, Weighting, options_from, read_options, thread_count
from topickin.api.origin import Origin
from topickin.api.parameters import Column, Columns, Condition, Path, Table, Words, public
from topickin.errors import UsageError
from topickin.model import Model, as_model
from topickin.progress import Monitor, run_monitored

if TYPE_CHECKING:
    from topickin.storage.schema import Trained


@public
def train(
    data: Any,
    *,
    output: Path | None = None,
    force: bool = False,
    resume: bool = False,
    threads: int | None = None,
    scheduler: Annotated[Any, "ADDRESS"] = None,
    progress: Progress | None = None,
    like: Annotated[Path | Model, "MODEL"] | None = None,
    topics: int | Literal["auto"] | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    sweeps: int | None = None,
    chains: int | None = None,
    seed: int = 0,
    grid: int | None = None,
    weighting: Weighting | None = None,
    blend: bool = True,
    seeds: Table = None,
    format: Format | None = None,
    vocab: Words | None = None,
    sep: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    user: Column | None = None,
    item: Column | None = None,
    id: Column | None = None,
    name: Column | None = None,
    package: Column | None = None,
    text: Columns | None = None,
    tags: Columns | None = None,
    time: Column | None = None,
    time_format: str | None = None,
    weight: Column | None = None,
    items: Table = None,
    items_sep: str | None = None,
    items_encoding: str | None = None,
    items_header: bool | None = None,
    words: Table = None,
    rows: Condition | None = None,
    where: Condition | None = None,
    min_users: int | None = None,
    tag_sep: str = "|",
    stop_words: Words | None = None,
    dictionary: Words | None = None,
    stem: bool = True,
    min_docs: int | None = None,
    max_docs: float | None = None,
) -> Model:
    """Train a model on a log, on texts, or on both.

    Args:
        data: A path, "-" for standard input, a Polars or pandas frame, a list of texts or of token lists,
            or a SciPy matrix of counts.
        output: Where to save the model. A checkpoint is kept beside it while training runs.
        force: Replace a file of another kind.
        resume: Go on from the checkpoint beside `output`.
        threads: Default: all cores. The result never depends on it.
        scheduler: Train on the Dask cluster at this address.
        progress: Called after each sweep with `(stage, sweeps_done, sweeps, tokens_per_sweep)`.

    Training:
        like: An earlier model. Topics keep its numbers, names and edits, and by default their count.
        topics: The number of topics. Default: chosen on held-out data.
        alpha: The Dirichlet prior of the mixtures. Given, it stays fixed; left out, it is fitted.
        beta: The Dirichlet prior of the topics' words, likewise.
        sweeps: Run exactly this many sweeps. Default: until converged.
        chains: How many chains to average over. Default: chosen from the size of the data.
        seed: The same input and seed give the same model.
        grid: Blocks a side, for parallel sweeps. With the seed it decides the result.
        weighting: How repeats or weights become token weights. Default: log with `weight`, else none.
        blend: Fit the signals that score lists beside the topics.
        seeds: Rows of a name and a word or item. Each name becomes a topic that gathers round its words.

    Reading:
        format: Default: pairs, or text with `text`. A line of sequences is a user, then that
            user's items from first to last, and a line of tokens is a document's id and its words.
        vocab: The words of `format="ldac"` or of a matrix, one a line.
        sep: The separator, where it cannot be told from the file.
        encoding: Such as gbk or utf-16. Default: utf-8.
        header: Whether the first row holds headings. Default: told from the file.

    Columns, by name or by number from 1:
        user: A log's users.
        item: A log's items.
        id: The ids of a text or item table. Default: the first column.
        name: The items' names. Default: a usual heading.
        package: The items' package names. Default: a usual heading.
        text: Text to model. Each further column is another kind of word.
        tags: Tags to model, each kept whole. There may be several such columns.
        time: Each row's time. Naming it also fits topics over time. Default for a log: a usual heading,
            which recommendations use; none ignores it.
        time_format: A strftime pattern, for dates that cannot be told.
        weight: Each row's weight. In a log, 0 is no like, and a negative weight cancels the pair.

    The item table:
        items: Names and other columns of the items.
        items_sep: Its separator.
        items_encoding: Its encoding.
        items_header: Whether it has headings.

    Words:
        words: Rows of an item, a word and perhaps a count: a further kind of word.
        tag_sep: What separates tags.
        stop_words: More words to leave out, one a line.
        dictionary: Words to keep whole, one a line.
        stem: Count the inflections of an English word as one word.

    Filters:
        rows: The rows of a log to learn from, as in "rating >= 4". The others still count as items that
            the user has.
        where: Keep only such items, as in "stars > 3 and downloads > 100".
        min_users: Drop items with fewer users.
        min_docs: Drop words that are in fewer documents. Default: chosen from the size of the data.
        max_docs: Drop words that are in more than this share of documents; 1 keeps them all.

    Example:
        >>> model = topickin.train("installs.tsv", items="apps.tsv", topics=8, sweeps=30)
        >>> model
        <topickin.Model: log, 156 items, 8 topics>
    """
    arguments = locals()
    from topickin.lda.options import TrainOptions
    from topickin.storage.archive import checkpoint_beside
    from topickin.storage.lock import locked

    origin, path = Origin().reading(arguments), None if output is None else pathlib.Path(output)
    if path is not None:
        origin.check(path, force)
    cores = thread_count(threads)
    reading, training = read_options(arguments, cores), options_from(arguments, TrainOptions)
    if resume and output is None:
        raise UsageError("`resume` needs `output`: the checkpoint is kept beside it.")

    def job(monitor: Monitor) -> "Trained":
        from topickin.data.reading.read import read_corpus
        from topickin.training.like import train_like
        from topickin.training.trainer import Trainer

        monitor.report("Reading")
        earlier = None if like is None else as_model(like, cores).view.trained
        if scheduler is not None:
            from topickin.cluster.job import train_on_cluster

            return train_on_cluster(scheduler, data, reading, training, cores, monitor, path, resume, earlier)
        trainer = Trainer(read_corpus(data, reading), training, cores, monitor)
        checkpoint = path and checkpoint_beside(path)
        return (
            trainer.train(checkpoint, resume)
            if earlier is None
            else train_like(trainer, earlier, checkpoint, resume)
        )

    if path is None:
        return Model(run_monitored(job, progress), cores, origin)
    with locked(path):  # an update that comes meanwhile waits, and then changes the new model
        model = Model(run_monitored(job, progress), cores, origin)
        if scheduler is None:  # a cluster has saved it, from its workers
            model.save(path, force=force)
        checkpoint_beside(path).unlink(missing_ok=True)
    return model
