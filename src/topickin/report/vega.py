"""The chart library, Vega, as the package vl-convert holds it: a script for the page, and a renderer."""

import os
import re
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from topickin.errors import OutputError
from topickin.io.outputs import replacing
from topickin.report.charts import Spec

FORMATS = (".svg", ".png", ".pdf")

_END = "\n// end\n"  # a cached script without it was cut short
_NOT_IN_XML = re.compile(r"[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]")


@cache
def vega_script() -> str:
    """Bundling it takes longer than all the rest of a report, so the user's cache folder keeps it."""
    with suppress(OSError, RuntimeError, UnicodeError):
        if (script := _cached_script().read_text("utf-8")).endswith(_END):
            return script
    import vl_convert

    script = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;") + _END
    with suppress(OSError, RuntimeError, OutputError):  # no home, or a full disk: bundle it again next time
        _cached_script().parent.mkdir(parents=True, exist_ok=True)
        with replacing(_cached_script()) as file:
            file.write(script.encode())
    return script


def rendered(spec: Spec, suffix: str) -> bytes:
    """A chart in one of `FORMATS`."""
    import vl_convert

    svg = _NOT_IN_XML.sub("", vl_convert.vegalite_to_svg(spec))
    if suffix == ".png":
        return vl_convert.svg_to_png(svg, scale=2)
    return vl_convert.svg_to_pdf(svg) if suffix == ".pdf" else svg.encode()


def _cached_script() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return folder / "topickin" / f"vega-{version('vl-convert-python')}.js"
