"""The commands that run the sampler: train, update, import and evaluate."""

import os
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import topickin
from topickin.cli.guard import tell
from topickin.cli.options import (
    EVERY_OPTION,
    ITEM_TABLE,
    READING_MORE,
    Data,
    Json,
    ModelFile,
    NewModelFile,
    Threads,
    comma_separated,
    printer,
    taking,
    topic_count,
)
from topickin.cli.progress import progress_bar
from topickin.errors import UsageError
from topickin.io.outputs import check_writable
from topickin.notes import counted

if TYPE_CHECKING:
    from topickin.model import Model

_REMOVING = "Ids with commas between them, or a file of ids, one a line. May repeat."


@taking(*EVERY_OPTION)
def train(
    data: Data,
    output: NewModelFile,
    topics: Annotated[str, Option("-k", "--topics", metavar="N|auto", help="The number of topics.")] = "auto",
    resume: Annotated[bool, Option("--resume", help="Go on from the checkpoint beside -o.")] = False,
    threads: Threads = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    **options: Any,
) -> None:
    """Train a model on a log, on texts, or on both.

    \b
    Example:
      topickin train installs.tsv --items apps.tsv -o games.tk
      topickin train apps.tsv --text description --where "stars > 3" -o apps.tk
      topickin train installs.tsv --items apps.tsv --text description -o both.tk
    """
    from topickin.parallel import share_one_heap

    share_one_heap()
    try:
        with progress_bar() as progress:
            model = topickin.train(
                data,
                output=output,
                topics=topic_count(topics),
                resume=resume,
                threads=threads,
                scheduler=scheduler,
                progress=progress,
                **options,
            )
    except KeyboardInterrupt as interrupt:
        from topickin.storage.archive import checkpoint_beside

        if os.path.isfile(checkpoint := checkpoint_beside(output)):  # noqa: PTH113 (it never raises)
            interrupt.add_note(f"To go on from {checkpoint}, repeat the command with --resume.")
        else:
            interrupt.add_note("Sampling had not begun, so there is no checkpoint.")
        raise
    _tell_saved(model, output)


@taking(*READING_MORE)
def update(
    model_file: ModelFile,
    new: Annotated[
        str | None, Argument(metavar="[NEW]", help="New rows, in any form that train reads.")
    ] = None,
    output: Annotated[
        str | None, Option("-o", "--output", metavar="MODEL", help="Default: replace MODEL.")
    ] = None,
    remove_items: Annotated[list[str] | None, Option(metavar="IDS|FILE", help=_REMOVING)] = None,
    remove_users: Annotated[list[str] | None, Option(metavar="IDS|FILE", help="Likewise for users.")] = None,
    keep_repeats: Annotated[
        bool, Option("--keep-repeats", help="Count again the pairs that the model already holds.")
    ] = False,
    sweeps: Annotated[int | None, Option(metavar="N", help="Default: chosen from how much is new.")] = None,
    threads: Threads = None,
    **reading: Any,
) -> None:
    """Add rows, refresh the item table, or remove ids.

    Topics keep their numbers. Training's --where and --min-users go on applying, unless given anew.

    \b
    Example:
      topickin update games.tk today.tsv --items apps.tsv
      topickin update games.tk --remove-users u0001,u0002 -o smaller.tk
    """
    from topickin.cli.ids import listed_ids
    from topickin.data.id_map import IdMap

    changes = remove_items or remove_users or reading.keys() & {"items", "where", "min_users"}
    if new is None and sweeps is None and not changes:
        raise UsageError("There is nothing to update. Give NEW, --items, --remove-items or --remove-users.")
    model, output = topickin.load(model_file, threads), model_file if output is None else output
    check_writable(output, (new, *_input_files(reading), *(remove_items or ()), *(remove_users or ())))
    corpus = model.view.corpus
    with progress_bar() as progress:
        model = model.update(
            new,
            remove_items=listed_ids(remove_items, corpus.item_ids),
            remove_users=listed_ids(remove_users, corpus.user_ids or IdMap()),
            keep_repeats=keep_repeats,
            sweeps=sweeps,
            progress=progress,
            **reading,
        )
    model.save(output)
    _tell_saved(model, output)


@taking(*ITEM_TABLE, "encoding", "blend")
def import_lda(
    folder: Annotated[str, Argument(metavar="FOLDER", help="The output folder of lda.")],
    output: NewModelFile,
    alpha: Annotated[float | None, Option(metavar="X", help="The -a of that run.")] = None,
    beta: Annotated[
        float | None, Option(metavar="X", help="The -b of that run. Left out, each is fitted.")
    ] = None,
    users: Annotated[
        str | None, Option(metavar="KIND", help="After -t 2, the kind of token that holds users.")
    ] = None,
    threads: Threads = None,
    **options: Any,
) -> None:
    """Turn the files of lda into a model.

    They may come from this package's lda or from the C program.

    \b
    Example:
      topickin import ./output --items apps.tsv -o games.tk
    """
    check_writable(output, _input_files(options))
    with progress_bar() as progress:
        model = topickin.import_lda(
            folder, alpha=alpha, beta=beta, users=users, threads=threads, progress=progress, **options
        )
    model.save(output)
    _tell_saved(model, output)


@taking(*EVERY_OPTION)
def evaluate(
    data: Data,
    topics: Annotated[
        list[str] | None,
        Option("-k", "--topics", metavar="N,N...", help="Numbers of topics to compare. Default: auto."),
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="COLUMN", help="Score neighbours against this category or tag column.")
    ] = None,
    split: Annotated[
        Literal["random", "time"], Option(metavar="random|time", help="Hold out random or the latest rows.")
    ] = "random",
    split_column: Annotated[str | None, Option(metavar="COLUMN", help="The times of --split time.")] = None,
    threads: Threads = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Score topickin beside other methods on held-out data.

    \b
    Example:
      topickin evaluate installs.tsv -k 8,16
      topickin evaluate apps.tsv --text description --labels category
    """
    counts = [topic_count(count) for count in comma_separated(topics or []) or ["auto"]]
    with progress_bar() as progress:
        scores = topickin.evaluate(
            data,
            labels=labels,
            split=split,
            split_column=split_column,
            topics=counts[0] if len(counts) == 1 else counts,
            threads=threads,
            progress=progress,
            **options,
        )
    printer(json).scores(scores.to_dict(as_series=False))


def _input_files(reading: dict[str, Any]) -> list[str | None]:
    return [reading.get(name) for name in ("items", "words", "vocab")]


def _tell_saved(model: "Model", path: str) -> None:
    facts = model.info()
    sizes = (
        counted(facts[f"{noun}s"], noun) for noun in ("user", "item", "topic", "sweep") if f"{noun}s" in facts
    )
    tell(f"Saved {path}: {', '.join(sizes)}.")
