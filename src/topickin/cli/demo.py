"""`topickin demo`: the whole job on a made-up app store."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import topickin
from topickin.cli.progress import progress_bar
from topickin.errors import OutputError
from topickin.io.outputs import check_writable, replacing

if TYPE_CHECKING:
    from topickin.cli.terminal import TerminalPrinter
    from topickin.model import Model
    from topickin.queries.answer import Answer

_FILES = ("installs.tsv", "apps.tsv", "demo.tk")
_TOPICS = 8
_SHOWN = 4


def demo(
    output: Annotated[
        str | None,
        Option("-o", "--output", metavar="FOLDER", help=f"Also write {', '.join(_FILES)} there."),
    ] = None,
) -> None:
    """Show the whole job on a made-up app store.

    \b
    Example:
      topickin demo
      topickin demo -o store
    """
    from topickin.cli.terminal import TerminalPrinter
    from topickin.demo_store import make_store

    paths = None if output is None else _free_paths(Path(output))
    log, apps = make_store()
    with progress_bar() as progress:
        model = topickin.train(log, items=apps, text="description", topics=_TOPICS, progress=progress)
    if paths is not None:  # before anything is shown: `| head` ends the command
        for table, path in zip((log, apps), paths, strict=False):
            with replacing(path, private=False) as file:
                file.write(table.write_csv(separator="\t", quote_style="never").encode())
        model.save(paths[-1])

    screen = TerminalPrinter()
    screen.console.print(
        f"This app store is made up: {len(apps):,} games described in English and Chinese, "
        f"and {len(log):,} installs by {log['user_id'].n_unique():,} users.\n"
    )
    _heading(
        screen,
        "Train on both",
        f"train installs.tsv --items apps.tsv --text description -k {_TOPICS} -o demo.tk",
    )
    _tour(screen, model, game=apps.sort("users", "item_id").row(-1, named=True), user=log["user_id"][0])
    if paths is None:
        screen.console.print("To keep these files and try the commands yourself: topickin demo -o store")
    else:
        screen.console.print(f"Wrote {', '.join(map(str, paths))}.", soft_wrap=True)


def _tour(screen: "TerminalPrinter", model: "Model", game: dict[str, object], user: str) -> None:
    from topickin.demo_store import EXAMPLE_TEXTS, EXAMPLE_WORD

    def ask(query: str, **options: object) -> "Answer":
        return next(model.stream(query, **options))

    item, (first, second) = str(game["item_id"]), EXAMPLE_TEXTS
    _heading(screen, "The topics that it found", f"topics demo.tk -n {_SHOWN}")
    screen.topics(ask("topics", n=_SHOWN), model.stream("topic_summary"))
    _heading(screen, f"Games like {game['name']}", f"similar demo.tk {item} -n {_SHOWN}")
    screen.single_list(ask("similar", ids=item, n=_SHOWN))
    _heading(screen, "New games for a user, and why", f"recommend demo.tk {user} -n {_SHOWN} --explain")
    screen.single_list(ask("recommend", users=user, n=_SHOWN, explain=True))
    _heading(screen, "From a word, through its topics, to games", f"word demo.tk {EXAMPLE_WORD} -n {_SHOWN}")
    screen.word(ask("word", words=EXAMPLE_WORD, n=_SHOWN))
    _heading(screen, "Games for any text", f"search demo.tk {first} -n {_SHOWN}")
    screen.single_list(ask("search", text=first, n=_SHOWN))
    _heading(screen, "Two texts that share no word", f"relate demo.tk {first} {second}")
    screen.table(ask("relate", first=first, second=second))


def _heading(screen: "TerminalPrinter", title: str, command: str) -> None:
    screen.console.print(title, style="bold")
    screen.console.print(f"$ topickin {command}\n", style="green", soft_wrap=True)


def _free_paths(folder: Path) -> list[Path]:
    paths = [folder / name for name in _FILES]
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        if path.exists():
            raise OutputError(f"{path} already exists. Give another folder, or remove it.")
        check_writable(path)
    return paths
