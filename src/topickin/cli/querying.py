"""The commands that ask a model. Each prints the pieces of `Model.stream`, so none needs Polars."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import topickin
from topickin.cli.guard import tell
from topickin.cli.options import Data, Json, ModelFile, Threads, comma_separated, options_of
from topickin.cli.printers import printer
from topickin.errors import UsageError
from topickin.model import Answers, Model

if TYPE_CHECKING:
    from topickin.queries.answer import Answer

Ids = Annotated[
    list[str] | None, Argument(metavar="[ID]...", help="With none, ids are read from standard input.")
]
Users = Annotated[
    list[str] | None, Argument(metavar="[USER]...", help="With none, users are read from standard input.")
]
Everyone = Annotated[bool, Option("--all", help="Answer for every id.")]
Text = Annotated[str, Argument(metavar="TEXT", help="Any text, in quotes.")]


def info(model_file: ModelFile, json: Json = False) -> None:
    """Show sizes, options and convergence.

    \b
    Example:
      topickin info games.tk
    """
    printer(json).facts(topickin.load(model_file).info())


@options_of(Model.topics)
def topics(
    model_file: ModelFile,
    summary: Annotated[bool, Option("--summary", help="Only a row for each topic.")] = False,
    json: Json = False,
    **options: Any,
) -> None:
    """Show each topic's words and items.

    \b
    Example:
      topickin topics games.tk -n 5
    """
    model = topickin.load(model_file)
    if summary:
        printer(json).table(*model.stream("topic_summary"))
    else:
        printer(json).topics(next(model.stream("topics", **options)), model.stream("topic_summary"))


@options_of(Model.mixtures)
def mixtures(
    model_file: ModelFile,
    ids: Ids = None,
    every: Everyone = False,
    threads: Threads = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Show the topics of users in a log, else of items.

    \b
    Example:
      topickin mixtures games.tk u0001
      topickin mixtures apps.tk --all > mixtures.tsv
    """
    from topickin.cli.answering import answer_ids

    model = topickin.load(model_file, threads)
    noun = "user" if model.view.corpus.is_log else "item"
    answer_ids(
        lambda some: model.stream("mixtures", ids=some, **options),
        printer(json).mixtures,
        ids,
        every,
        model.view,
        noun,
    )


@options_of(Model.word)
def word(
    model_file: ModelFile,
    words: Annotated[list[str], Argument(metavar="WORD...", help="In a log, a word is an item's id.")],
    json: Json = False,
    **options: Any,
) -> None:
    """Show a word's topics, and the items under each.

    \b
    Example:
      topickin word apps.tk dragon -n 3
    """
    from topickin.cli.answering import answer_words

    model = topickin.load(model_file)
    answer_words(lambda one: next(model.stream("word", words=one, **options)), printer(json).word, words)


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
        _show(output.single_list, ask(users or None), why)
    elif "histories" in options:
        _show(output.table, ask(users or None), why)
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
    _show(printer(json).single_list, model.stream("popular", **_with_ids(model, options)), why)


@options_of(Model.search)
def search(model_file: ModelFile, text: Text, json: Json = False, **options: Any) -> None:
    """List the items closest to any text.

    \b
    Example:
      topickin search apps.tk "fight a dragon" -n 5
    """
    why = f"the text has nothing in common with any item{_kept_by(options)}"
    _show(printer(json).single_list, topickin.load(model_file).stream("search", text=text, **options), why)


def relate(model_file: ModelFile, first: Text, second: Text, json: Json = False) -> None:
    """Show how close two texts are, and why.

    \b
    Example:
      topickin relate apps.tk "用狙击枪瞄准敌人" "投掷手雷解救人质"
    """
    _show(printer(json).table, topickin.load(model_file).stream("relate", first=first, second=second))


@options_of(Model.infer)
def infer(
    model_file: ModelFile, data: Data, threads: Threads = None, json: Json = False, **options: Any
) -> None:
    """Show the topics of unseen documents or users.

    The model is not changed.

    \b
    Example:
      topickin infer apps.tk new-apps.tsv --text description
    """
    _show(
        printer(json).mixtures,
        topickin.load(model_file, threads).stream(
            "infer", data=data if data == "-" else Path(data), **options
        ),
    )


def _show(show: Callable[["Answer"], None], pieces: Answers, why_empty: str | None = None) -> None:
    rows = 0
    for piece in pieces:
        show(piece)
        rows += len(piece)
    if why_empty and not rows:
        tell(f"No results: {why_empty}.")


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
