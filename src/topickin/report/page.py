"""One HTML file: a model's contents, with the chart library, the script and the style inlined."""

import hashlib
import json
import re
from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from string import Template

from topickin.io.files import PathLike
from topickin.io.outputs import FileKind, replacing
from topickin.queries.view import View
from topickin.report.contents import contents
from topickin.report.scope import Scope
from topickin.report.vega import vega_script
from topickin.storage.public import MIN_USERS

REPORT = FileKind.starting("a report", rb"<!doctype html>.{0,2000}<title>topickin report</title>")

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)
_EXPORT = re.compile("^export ", re.MULTILINE)


def write_report(
    view: View,
    path: PathLike,
    by: str | Sequence[str] | None = None,
    min_users: int = MIN_USERS,
    title: str = "",
) -> None:
    with replacing(path, private=False) as file:
        file.write(render_report(view, by, min_users, title).encode())


def render_report(
    view: View, by: str | Sequence[str] | None = None, min_users: int = MIN_USERS, title: str = ""
) -> str:
    """A page that makes no request. Its policy lets only its own scripts and style run."""
    shown = contents(Scope(view, min_users), by) | {"title": title}
    data = json.dumps(shown, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    parts = {"library": vega_script(), "script": _linked("main.js", set()), "style": _asset("report.css")}
    return Template(_asset("report.html")).substitute(
        parts | {f"{name}_hash": _digest(text) for name, text in parts.items()},
        data=data.replace("<", "\\u003c"),  # no name can end the element that holds it
    )


def _linked(module: str, seen: set[str]) -> str:
    """A script module after those that it imports. They share a scope, as inline modules cannot import."""
    if module in seen:
        return ""
    seen.add(module)
    source = _asset(module)
    imported = "".join(_linked(name, seen) for name in _IMPORT.findall(source))
    return imported + _EXPORT.sub("", _IMPORT.sub("", source))


def _asset(name: str) -> str:
    return (files("topickin.report") / "assets" / name).read_text("utf-8")


def _digest(text: str) -> str:
    return "sha256-" + b64encode(hashlib.sha256(text.encode()).digest()).decode()
