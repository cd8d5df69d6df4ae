"""The commands that ask a model. Each hands a query's tables to a printer, so none needs Polars."""

from functools import partial
from typing import Annotated, Any, Literal

from typer import Argument, Option

import topickin
from topickin.cli.guard import tell
from topickin.cli.options import (
    READING_MORE,
    Candidates,
    Count,
    Data,
    Json,
    ModelFile,
    Threads,
    comma_separated,
    printer,
    taking,
)
from topickin.errors import UsageError

Ids = Annotated[
    list[str] | None, Argument(metavar="[ID]...", help="With none, ids are read from standard input.")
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


def topics(
    model_file: ModelFile,
    n: Count = 10,
    kind: Annotated[
        str | None, Option("--kind", metavar="NAME", help="Only this text column's words, or: item.")
    ] = None,
    summary: Annotated[
        bool, Option("--summary", help="Only a row for each topic: its share, stability and time.")
    ] = False,
    json: Json = False,
) -> None:
    """Show each topic's words and items.

    \b
    Example:
      topickin topics games.tk -n 5
    """
    from topickin.queries.topics import topic_summary, topics

    view = topickin.load(model_file).view
    if summary:
        printer(json).table(topic_summary(view))
    else:
        printer(json).topics(topics(view, n, kind), partial(topic_summary, view))


def mixtures(
    model_file: ModelFile,
    ids: Ids = None,
    every: Everyone = False,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Show the topics of users in a log, else of items.

    \b
    Example:
      topickin mixtures games.tk u0001
      topickin mixtures apps.tk --all > mixtures.tsv
    """
    from topickin.cli.answering import answer_ids
    from topickin.queries.mixtures import mixtures

    view = topickin.load(model_file, threads).view
    noun = "user" if view.corpus.is_log else "item"
    answer_ids(partial(mixtures, view), printer(json).mixtures, ids, every, view, noun)


def word(
    model_file: ModelFile,
    words: Annotated[list[str], Argument(metavar="WORD...", help="In a log, a word is an item's id.")],
    n: Count = 10,
    json: Json = False,
) -> None:
    """Show a word's topics, and the items under each.

    \b
    Example:
      topickin word apps.tk dragon -n 3
    """
    from topickin.cli.answering import answer_words
    from topickin.queries.texts import word

    view = topickin.load(model_file).view
    answer_words(lambda one: word(view, [one], n), printer(json).word, words)


def similar(
    model_file: ModelFile,
    ids: Ids = None,
    every: Everyone = False,
    n: Count = 10,
    by: Annotated[
        Literal["alike", "also", "dot", "l1"],
        Option(
            metavar="alike|also|dot|l1",
            help="alike: items of the same sort. also: what the item's users also have. dot, l1: plain LDA.",
        ),
    ] = "alike",
    where: Candidates = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """List the items nearest to an item.

    \b
    Example:
      topickin similar games.tk 10001 --where "stars > 4"
      topickin similar games.tk --all --by also > neighbours.tsv
    """
    from topickin.cli.answering import answer_ids
    from topickin.queries.similar import similar

    view = topickin.load(model_file, threads).view
    query = partial(similar, view, n=n, by=by, where=where)
    why = f"it is empty, or has nothing in common with any other item{_kept_by(where)}"
    answer_ids(query, printer(json).table, ids, every, view, "item", why)


def recommend(
    model_file: ModelFile,
    users: Annotated[
        list[str] | None, Argument(metavar="[USER]...", help="With none, users are read from standard input.")
    ] = None,
    every: Everyone = False,
    history: Annotated[
        list[str] | None, Option(metavar="ID,ID", help="Answer for someone who has these items.")
    ] = None,
    n: Count = 10,
    where: Candidates = None,
    explain: Annotated[
        bool, Option("--explain", help="Add the topics and the user's own items behind each result.")
    ] = False,
    blend: Annotated[bool, Option(help="--no-blend scores by topics alone.")] = True,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """List new items for a user or a history.

    \b
    Example:
      topickin recommend games.tk u0001 --explain
      topickin recommend games.tk --history 10001,10002
    """
    from topickin.cli.answering import answer_ids
    from topickin.queries.recommend import recommend, recommend_for_history

    if history and (users or every):
        raise UsageError("Give users, --all or --history, and only one of them.")
    view = topickin.load(model_file, threads).view
    settings: dict[str, Any] = {"n": n, "where": where, "explain": explain, "blend": blend}
    why = f"the user already has every related item{_kept_by(where)}"
    if not history:
        answer_ids(partial(recommend, view, **settings), printer(json).table, users, every, view, "user", why)
        return
    is_whole = view.corpus.item_ids.positions(history) >= 0  # an id may hold a comma
    items = [
        item
        for value, whole in zip(history, is_whole, strict=True)
        for item in ([value] if whole else comma_separated([value]))
    ]
    table = recommend_for_history(view, items, **settings)
    printer(json).single_list(table)
    if not len(table):
        tell(f"No results: {why}.")


def search(
    model_file: ModelFile, text: Text, n: Count = 10, where: Candidates = None, json: Json = False
) -> None:
    """List the items closest to any text.

    \b
    Example:
      topickin search apps.tk "fight a dragon" -n 5
    """
    from topickin.queries.texts import search

    table = search(topickin.load(model_file).view, text, n, where)
    printer(json).single_list(table)
    if not len(table):
        tell(f"No results: the text has nothing in common with any item{_kept_by(where)}.")


def relate(model_file: ModelFile, first: Text, second: Text, json: Json = False) -> None:
    """Show how close two texts are, and why.

    percentile is the share of the model's documents that are further from the first text than the second is.

    \b
    Example:
      topickin relate apps.tk "用狙击枪瞄准敌人" "投掷手雷解救人质"
    """
    from topickin.queries.relate import relate

    printer(json).table(relate(topickin.load(model_file).view, first, second))


@taking(*READING_MORE)
def infer(
    model_file: ModelFile, data: Data, threads: Threads = None, json: Json = False, **reading: Any
) -> None:
    """Show the topics of unseen documents or users.

    The model is not changed.

    \b
    Example:
      topickin infer apps.tk new-apps.tsv --text description
    """
    from topickin.model import infer_tables

    output = printer(json)
    for table in infer_tables(topickin.load(model_file, threads).view, data, reading):
        output.mixtures(table)


def _kept_by(where: str | None) -> str:
    return "" if where is None else " that --where keeps"
