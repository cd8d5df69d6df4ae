"""The commands that list items. Each prints the pieces of `Model.stream`, so none needs Polars."""

from collections.abc import Sequence
from typing import Annotated, Any

from typer import Argument

import topickin
from topickin.cli.options import (
    Everyone,
    Ids,
    Json,
    ModelFile,
    Text,
    Threads,
    comma_separated,
    options_of,
)
from topickin.cli.printers import printer, show_all
from topickin.errors import UsageError
from topickin.model import Answers, Model

Users = Annotated[
    list[str] | None, Argument(metavar="[USER]...", help="With none, users are read from standard input.")
]


@options_of(Model.similar)
def similar(
    model_file: ModelFile,
    ids: Ids = None,
    every: Everyone = False,
    threads: Threads = None,
    json: Json = False,
    **options: Any,
) -> None:
    """List the items nearest to an item.

    \b
    Example:
      topickin similar games.tk 10001 --where "stars > 4"
      topickin similar games.tk --all --by also > neighbours.tsv
    """
    from topickin.cli.answering import answer_ids

    model = topickin.load(model_file, threads)
    options = _with_ids(model, options)
    why = f"it is empty, or has nothing in common with any other item{_kept_by(options)}"
    answer_ids(
        lambda some: model.stream("similar", ids=some, **options),
        printer(json).table,
        ids,
        every,
        model.view,
        "item",
        why,
    )


@options_of(Model.recommend)
def recommend(
    model_file: ModelFile,
    users: Users = None,
    every: Everyone = False,
    threads: Threads = None,
    json: Json = False,
    **options: Any,
) -> None:
    """List new items for a user or a history.

    \b
    Example:
      topickin recommend games.tk u0001 --explain
      topickin recommend games.tk --history 10001,10002
    """
    from topickin.cli.answering import answer_everybody, answer_ids

    model, output = topickin.load(model_file, threads), printer(json)
    options = _with_ids(model, options)
    why = f"the user already has every related item{_kept_by(options)}"

    def ask(some: Sequence[str] | None) -> Answers:
        return model.stream("recommend", users=some, **options)

    if every and (users or options.keys() & {"history", "histories"}):
        raise UsageError("Give users, --all, --history or --histories, and only one of them.")
    if "history" in options:
        show_all(output.single_list, ask(users or None), why)
    elif "histories" in options:
        show_all(output.table, ask(users or None), why)
    elif options.get("fallback") and not every:
        answer_everybody(ask, output.table, users)
    else:
        answer_ids(ask, output.table, users, every, model.view, "user", why)


@options_of(Model.popular)
def popular(model_file: ModelFile, json: Json = False, **options: Any) -> None:
    """List what someone unknown would take next.

    \b
    Example:
      topickin popular games.tk --where "stars > 4"
      topickin popular games.tk --topic 3
    """
    model = topickin.load(model_file)
    why = f"there is no such item{_kept_by(options)}"
    show_all(printer(json).single_list, model.stream("popular", **_with_ids(model, options)), why)


@options_of(Model.search)
def search(model_file: ModelFile, text: Text, json: Json = False, **options: Any) -> None:
    """List the items that match a text.

    \b
    Example:
      topickin search apps.tk "fight a dragon" -n 5
    """
    model = topickin.load(model_file)
    why = f"the text has nothing in common with any item{_kept_by(options)}"
    show_all(printer(json).single_list, model.stream("search", text=text, **_with_ids(model, options)), why)


def _kept_by(options: dict[str, Any]) -> str:
    rules = [f"--{name}" for name in ("where", "exclude", "candidates") if name in options]
    return f" that passes {' and '.join(rules)}" if rules else ""


def _with_ids(model: Model, options: dict[str, Any]) -> dict[str, Any]:
    """The options with their ids and weights as lists. A file is read once, however many queries follow."""
    from topickin.data.id_lists import listed_ids

    lists: dict[str, Any] = {
        name: listed_ids(options[name], model.view.corpus.item_ids, name, files=name != "history").ids
        for name in options.keys() & {"history", "exclude", "candidates"}
    }
    if "weights" in options:
        lists["weights"] = comma_separated(options["weights"])
    return options | lists
