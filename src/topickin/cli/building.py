"""The commands that make or change a model, and the one that scores it."""

import os
from typing import Annotated, Any

from typer import Argument, Option

import topickin
from topickin.api.importing import origin_of_import
from topickin.api.origin import Origin
from topickin.cli.guard import tell
from topickin.cli.options import (
    ChangedModelFile,
    Data,
    Force,
    Json,
    ModelFile,
    NewModelFile,
    Threads,
    comma_separated,
    options_of,
    topic_count,
)
from topickin.cli.printers import printer
from topickin.cli.progress import progress_bar
from topickin.errors import UsageError
from topickin.model import Model
from topickin.notes import counted

_CHANGES = {"items", "words", "where", "min_users", "sweeps", "remove_items", "remove_users", "remove_rows"}


@options_of(topickin.train)
def train(
    data: Data,
    output: NewModelFile,
    topics: Annotated[str, Option("-k", "--topics", metavar="N|auto", help="The number of topics.")] = "auto",
    **options: Any,
) -> None:
    """Train a model on a log, on texts, or on both.

    \b
    Example:
      topickin train installs.tsv --items apps.tsv -o games.tk
      topickin train apps.tsv --text description --where "stars > 3" -o apps.tk
      topickin train installs.tsv --items apps.tsv --text description -o both.tk
    """
    from topickin.machine import share_one_heap

    share_one_heap()
    try:
        with progress_bar() as progress:
            model = topickin.train(
                data, output=output, topics=topic_count(topics), progress=progress, **options
            )
    except KeyboardInterrupt as interrupt:
        from topickin.storage.archive import checkpoint_beside

        if os.path.isfile(checkpoint := checkpoint_beside(output)):  # noqa: PTH113 (it never raises)
            interrupt.add_note(f"To go on from {checkpoint}, repeat the command with --resume.")
        else:
            interrupt.add_note("Sampling had not begun, so there is no checkpoint.")
        raise
    _tell_saved(model, output)


@options_of(Model.update, "data")
def update(
    model_file: ModelFile,
    new: Annotated[
        str | None, Argument(metavar="[NEW]", help="New rows, in any form that train reads.")
    ] = None,
    output: ChangedModelFile = None,
    force: Force = False,
    threads: Threads = None,
    **options: Any,
) -> None:
    """Add rows, refresh the item table, or remove ids.

    Topics keep their numbers. Training's --where and --min-users go on applying, unless given anew.

    \b
    Example:
      topickin update games.tk today.tsv --items apps.tsv
      topickin update games.tk --remove-users u0001,u0002 -o smaller.tk
    """
    if new is None and not options.keys() & _CHANGES:
        raise UsageError("There is nothing to update. Give NEW, --items, or something to remove.")
    if output is None:
        output = model_file
    else:
        Origin().reading({"data": new, **options}).check(output, force)
    with topickin.locked(output):
        with progress_bar() as progress:
            model = topickin.load(model_file, threads).update(new, progress=progress, **options)
        model.save(output, force=force)
    _tell_saved(model, output)


@options_of(Model.edit)
def edit(
    model_file: ModelFile, output: ChangedModelFile = None, force: Force = False, **options: Any
) -> None:
    """Name, merge or hide topics.

    Other topics keep their numbers, and the edits survive update.

    \b
    Example:
      topickin edit games.tk --name 7=棋牌 --merge 3,9 --hide 12
      topickin edit games.tk --names names.csv -o named.tk
    """
    output = model_file if output is None else output
    with topickin.locked(output):
        topickin.load(model_file).edit(**options).save(output, force=force)
    tell(f"Saved {output}.")


@options_of(topickin.import_lda)
def import_lda(
    folder: Annotated[str, Argument(metavar="FOLDER", help="The output folder of lda.")],
    output: NewModelFile,
    force: Force = False,
    **options: Any,
) -> None:
    """Turn the files of lda into a model.

    They may come from this package's lda or from the C program.

    \b
    Example:
      topickin import ./output --items apps.tsv -o games.tk
    """
    origin_of_import(folder, options.get("items")).check(output, force)
    with progress_bar() as progress:
        model = topickin.import_lda(folder, progress=progress, **options)
    model.save(output, force=force)
    _tell_saved(model, output)


@options_of(topickin.evaluate)
def evaluate(
    data: Data,
    topics: Annotated[
        list[str] | None,
        Option("-k", "--topics", metavar="N,N...", help="Numbers of topics to compare. Default: auto."),
    ] = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Score topickin beside other methods on held-out data.

    With two saved models, the exit status is 1 if the second is clearly worse.

    \b
    Example:
      topickin evaluate installs.tsv -k 8,16
      topickin evaluate apps.tsv --text description --labels category
      topickin evaluate today.tsv --model live.tk --model new.tk
    """
    counts = [topic_count(count) for count in comma_separated(topics or []) or ["auto"]]
    with progress_bar() as progress:
        scores = topickin.evaluate(data, topics=counts, progress=progress, **options)
    columns = scores.to_dict(as_series=False)
    printer(json).scores(columns)
    if "worse" in columns.get("verdict", ()):
        tell(f"{options['model'][1]} is clearly worse than {options['model'][0]}.")
        raise SystemExit(1)


def _tell_saved(model: Model, path: str) -> None:
    facts = model.info()
    sizes = (
        counted(facts[f"{noun}s"], noun) for noun in ("user", "item", "topic", "sweep") if f"{noun}s" in facts
    )
    tell(f"Saved {path}: {', '.join(sizes)}.")
