"""The `topickin` command: its subcommands, and how their help is laid out."""

from collections import defaultdict
from functools import partial
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from topickin.cli import building, demo, listing, querying, sharing
from topickin.cli.guard import run_guarded
from topickin.cli.options import Command

_COMMANDS: dict[str, Command] = {
    "demo": demo.demo,
    "train": building.train,
    "update": building.update,
    "edit": building.edit,
    "import": building.import_lda,
    "info": querying.info,
    "topics": querying.topics,
    "themes": querying.themes,
    "prevalence": querying.prevalence,
    "compare": querying.compare,
    "mixtures": querying.mixtures,
    "word": querying.word,
    "similar": listing.similar,
    "recommend": listing.recommend,
    "popular": listing.popular,
    "search": listing.search,
    "relate": querying.relate,
    "infer": querying.infer,
    "evaluate": building.evaluate,
    "export": sharing.export,
    "report": sharing.report,
    "serve": sharing.serve,
}


class _GuardedGroup(TyperGroup):
    def invoke(self, ctx: Any) -> None:
        flags = {flag for command in self.commands.values() for one in command.params for flag in one.opts}
        run_guarded(partial(super().invoke, ctx), flags)


class _PanelledCommand(TyperCommand):
    """Plain help in titled groups. Typer's own panels need Rich, which is slow to load."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*(str(one.metavar) for one in self.params if isinstance(one, TyperArgument)), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        panels: dict[str, list[Any]] = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, TyperArgument):
                panels["Arguments"].append((parameter.metavar, parameter.help))
            elif isinstance(parameter, TyperOption):
                panels[parameter.rich_help_panel or "Options"].append(parameter.get_help_record(ctx))
        for title, records in panels.items():
            with formatter.section(title):
                formatter.write_dl(records)


app = typer.Typer(
    cls=_GuardedGroup,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _name, _command in _COMMANDS.items():
    app.command(_name, cls=_PanelledCommand)(_command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"topickin {version('topickin')}")
        raise typer.Exit


@app.callback()
def topickin(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Fast LDA topic models, and the recommendations built on them.

    \b
    Example:
      topickin demo
      topickin train installs.tsv --items apps.tsv -o apps.tk
      topickin similar apps.tk 10001
    """
