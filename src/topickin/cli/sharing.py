"""The commands that put a model to work elsewhere: export, report and serve."""

from typing import Annotated, Any

from typer import Option

import topickin
from topickin.cli.guard import tell
from topickin.cli.options import ModelFile, Threads, options_of
from topickin.errors import UsageError
from topickin.model import Model


@options_of(Model.export, "path")
def export(
    model_file: ModelFile,
    output: Annotated[str, Option("-o", "--output", metavar="PATH", help="The folder or file to write.")],
    threads: Threads = None,
    **options: Any,
) -> None:
    """Write tables for Hive or Excel, vectors, or a public model.

    \b
    Example:
      topickin export games.tk --to csv -o tables
      topickin export games.tk --to public -o public.tk
    """
    topickin.load(model_file, threads).export(path=output, **options)
    tell(f"Wrote {output}.")


@options_of(Model.report, "path")
def report(
    model_file: ModelFile,
    output: Annotated[str, Option("-o", "--output", metavar="FILE", help="The HTML file to write.")],
    **options: Any,
) -> None:
    """Write a page that explores the model offline.

    \b
    Example:
      topickin report games.tk -o report.html
      topickin report apps.tk --by category -o report.html
    """
    topickin.load(model_file).report(output, **options)
    tell(f"Wrote {output}.")


def serve(
    model_file: ModelFile,
    host: Annotated[str, Option(metavar="ADDRESS", help="Any other address needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8000,
    token: Annotated[
        str | None,
        Option("--token", metavar="SECRET", envvar="TOPICKIN_TOKEN", help="What each request must bear."),
    ] = None,
    workers: Annotated[int, Option(metavar="N", min=1, max=256, help="Processes, each with the model.")] = 1,
) -> None:
    """Answer queries over HTTP.

    The report is at /. When MODEL is replaced, the service switches over.

    \b
    Example:
      topickin serve games.tk --port 8000
    """
    try:
        from topickin.service.running import serve
    except ModuleNotFoundError as error:
        raise UsageError(
            f'serve needs {error.name}. Install topickin with its extra: pip install ".[serve]"'
        ) from error
    serve(model_file, host, port, token, tell, workers)
