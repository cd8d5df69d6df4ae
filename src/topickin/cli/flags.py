"""The library names options as Python's parameters. Here its messages are reworded for the command line."""

import re
from functools import cache

_PARAMETER = re.compile(r"`([a-z_]+)(?:=([^`]*))?`")


def with_flags(message: str) -> str:
    """`min_docs=1` becomes --min-docs 1. Other text in backticks is the user's, and stays."""
    return _PARAMETER.sub(_as_flag, message)


def _as_flag(mention: re.Match[str]) -> str:
    name, value = mention.groups()
    flag = "-n" if name == "n" else f"--{name.replace('_', '-')}"
    if flag not in _known_flags():
        return mention[0]
    if value in (None, "True"):
        return flag
    if value == "False":
        return f"--no-{flag[2:]}"
    return f"{flag} {value.strip(chr(34) + chr(39)) if re.fullmatch(r'.[-a-zA-Z0-9_]+.', value) else value}"


@cache
def _known_flags() -> set[str]:
    from importlib import import_module

    from typer.main import get_group

    commands = get_group(import_module("topickin.cli.app").app).commands.values()
    return {flag for command in commands for parameter in command.params for flag in parameter.opts}
