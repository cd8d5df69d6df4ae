"""One HTML file: the model's contents, with the script and the style inlined."""

import hashlib
import json
from base64 import b64encode
from importlib.resources import files
from string import Template

from topickin.io.outputs import PathLike, replacing
from topickin.queries.view import View
from topickin.report.contents import contents

_SCRIPTS = ("elements", "model", "topics", "details", "search", "charts", "main")


def write_report(view: View, path: PathLike) -> None:
    with replacing(path) as file:
        file.write(render_report(view).encode())


def render_report(view: View) -> str:
    """A page that makes no request. Its policy lets only its own script and style run."""
    script = '"use strict";\n' + "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    style = _asset("report.css")
    data = json.dumps(contents(view), ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return Template(_asset("report.html")).substitute(
        script=script,
        script_hash=_digest(script),
        style=style,
        style_hash=_digest(style),
        data=data.replace("<", "\\u003c"),  # no name can end the element that holds it
    )


def _asset(name: str) -> str:
    return (files("topickin.report") / "assets" / name).read_text("utf-8")


def _digest(text: str) -> str:
    return "sha256-" + b64encode(hashlib.sha256(text.encode()).digest()).decode()
