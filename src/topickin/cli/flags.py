"""The library names options as Python's parameters. Here its sentences are reworded for the command line."""

import re
from collections.abc import Container

_PARAMETER = re.compile(r"`([a-z_]+)(?:=([^`]*))?`")
_QUOTED_WORD = re.compile(r"""(["'])([\w-]+)\1""")


def flag_of(parameter: str) -> str:
    return "-n" if parameter == "n" else f"--{parameter.replace('_', '-')}"


def with_flags(message: str, known: Container[str] | None) -> str:
    """`min_docs=1` becomes --min-docs 1. Given the `known` flags, other text in backticks is left alone."""

    def reworded(mention: re.Match[str]) -> str:
        flag, value = flag_of(mention[1]), mention[2]
        if known is not None and flag not in known:
            return mention[0]
        if value in (None, "True", "False"):
            return f"--no-{flag[2:]}" if value == "False" else flag
        word = _QUOTED_WORD.fullmatch(value)
        return f"{flag} {word[2] if word else value}"

    return _PARAMETER.sub(reworded, message)
