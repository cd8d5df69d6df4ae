"""The commands that ask about a model's topics, words and texts."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import topickin
from topickin.cli.options import (
    Data,
    Everyone,
    Ids,
    Json,
    ModelFile,
    Text,
    Threads,
    options_of,
)
from topickin.cli.printers import printer, show_all
from topickin.model import Model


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


def themes(model_file: ModelFile, json: Json = False) -> None:
    """Show the few broad subjects above the topics.

    \b
    Example:
      topickin themes games.tk
    """
    show_all(printer(json).table, topickin.load(model_file).stream("themes"))


@options_of(Model.prevalence)
def prevalence(model_file: ModelFile, json: Json = False, **options: Any) -> None:
    """Show the topics' shares by group or period.

    \b
    Example:
      topickin prevalence apps.tk --by category --themes
      topickin prevalence games.tk --by time --every week
    """
    show_all(printer(json).table, topickin.load(model_file).stream("prevalence", **options))


def compare(
    old: Annotated[str, Argument(metavar="OLD", help="A model file.")],
    new: Annotated[str, Argument(metavar="NEW", help="A later model of the same sort of data.")],
    json: Json = False,
) -> None:
    """Show what moved between two models.

    \b
    Example:
      topickin compare march.tk april.tk
    """
    show_all(printer(json).table, topickin.load(old).stream("compare", new=new))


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
        "it is empty",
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


@options_of(Model.relate)
def relate(
    model_file: ModelFile, first: Text = None, second: Text = None, json: Json = False, **options: Any
) -> None:
    """Show how close two texts are, and why.

    \b
    Example:
      topickin relate apps.tk "用狙击枪瞄准敌人" "投掷手雷解救人质"
      topickin relate apps.tk --pairs pairs.tsv
    """
    show_all(
        printer(json).table, topickin.load(model_file).stream("relate", first=first, second=second, **options)
    )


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
    show_all(
        printer(json).mixtures,
        topickin.load(model_file, threads).stream(
            "infer", data=data if data == "-" else Path(data), **options
        ),
    )
