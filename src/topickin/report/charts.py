"""Each chart as a Vega-Lite specification without its rows. The page and Python's figures share them.

In every chart, `name` is the name of a topic or theme, `heading` that name with its number, `colour` a place
in the palette, and `href` the address of a view. `usermeta.columns` lists the fields of the chart's numbers.
"""

from typing import Any

from topickin.report.style import PALETTE

Spec = dict[str, Any]

_PERCENT = ".2~p"
_COLOUR = {"field": "colour", "scale": {"domain": list(range(len(PALETTE)))}, "legend": None}
_LINK: Spec = {"href": {"field": "href"}}
_ROW = {"field": "row", "type": "ordinal", "axis": None}
_DATES = {
    "year": "%Y",
    **dict.fromkeys(("quarter", "month"), "%b %Y"),
    **dict.fromkeys(("week", "date"), "%-d %b %Y"),
    "hours": " ",
}
_SHARE_AXIS = {
    "format": "~%",
    "tickCount": 4,
    "title": None,
    "domain": False,
    "ticks": False,
    "labelPadding": 6,
}


def theme_map() -> Spec:
    """Tiles from `layout.map_tiles`. A topic's has the `lines` of its name at a `size`, and of `examples`."""
    inside = {"dx": 5, "baseline": "top", "limit": {"expr": "(datum.x2 - datum.x) * width - 5"}}
    below_name = {"expr": "9 + length(datum.lines) * (datum.size + 2)"}
    is_topic, is_theme = {"filter": "datum.theme"}, {"filter": "!datum.theme"}
    return _chart(
        ["topic", "name", "theme", "share"],
        encoding={"x": _number("x", scale={"domain": [0, 1]}, axis=None), "y": _number("y", scale=None)},
        layer=[
            _layer(
                _text(dy=-12, fontWeight=600, limit={"expr": "(datum.x2 - datum.x) * width - 38"}),
                [is_theme],
                text={"field": "name"},
                **_tooltip("name", share=_PERCENT),
                **_LINK,
            ),
            _layer(
                _text(dy=-12, align="right", style="quiet"),
                [is_theme],
                x=_number("x2"),
                text=_number("share", format=_PERCENT),
            ),
            _layer(
                {"type": "rect", "style": "tile", "fillOpacity": 0.34, "cornerRadius": 2},
                [is_topic],
                x2={"field": "x2"},
                y2={"field": "y2"},
                fill=_COLOUR,
                **_tooltip("name", topic=None, theme=None, share=_PERCENT),
                **_LINK,
            ),
            _layer(
                _text(dy=5, fontSize={"expr": "datum.size"}, **inside),
                [{"filter": "length(datum.lines || [])"}],
                text={"field": "lines"},
            ),
            _layer(
                _text(dy=below_name, fontSize=11, opacity=0.68, **inside),
                [{"filter": "length(datum.examples || [])"}],
                text={"field": "examples"},
            ),
        ],
    )


def bars() -> Spec:
    """A ranked list: `label` and `note` are written over a bar of length `value`."""
    left, right = {"value": 0}, {"value": "width"}
    bar = {"type": "bar", "fillOpacity": 0.3, "cornerRadius": 3, "height": {"band": 0.88}}
    return _chart(
        ["label", "count", "total"],
        height={"step": 27},
        encoding={"y": _ROW},
        layer=[
            _layer(bar, x=_number("value", axis=None, scale={"nice": False}), fill=_COLOUR),
            _layer(
                _text(dx=8, limit={"expr": "width - 24 - 6.5 * length(datum.note)"}),
                x=left,
                text={"field": "label"},
                **_tooltip("label"),
                **_LINK,
            ),
            _layer(_text(dx=-8, align="right", style="quiet"), x=right, text={"field": "note"}),
        ],
    )


def timeline(dated: bool, narrow: bool, compared: bool) -> Spec:
    """Shares over time, with their intervals. Lines that are `compared` get a legend."""
    legend = {"title": None, "columns": 1 if narrow else 4, "labelLimit": 300, "symbolType": "stroke"}
    by_label = {"field": "heading", "sort": None, "legend": legend | {"symbolOpacity": 1}}
    line = {"type": "line", "strokeWidth": 2, "strokeJoin": "round"}
    return _chart(
        ["period", "topic", "name", "share", "low", "high"],
        height=300 if compared else 170,
        encoding={
            "x": _time_axis(dated, narrow),
            "color": by_label if compared else _COLOUR,
        },
        layer=[
            _layer(
                {"type": "area", "fillOpacity": 0.09 if compared else 0.13},
                y=_number("low"),
                y2={"field": "high"},
            ),
            _layer(line, y=_number("share", axis=_SHARE_AXIS)),
            _layer(
                {"type": "circle", "size": 220, "opacity": 0},
                y=_number("share"),
                **_tooltip("name", period=None, share=_PERCENT, low=_PERCENT, high=_PERCENT),
                href={"field": "groupHref"},
            ),
        ],
    )


def theme_stream(dated: bool, narrow: bool) -> Spec:
    """The themes' shares over time, stacked from the largest up. A label stands where there is most room."""
    legend = {"title": None, "columns": 2 if narrow else 4, "labelLimit": 128 if narrow else 250}
    axis = _SHARE_AXIS | {"grid": False}
    stacked = {"stack": "share", "groupby": ["time"], "sort": [{"field": "colour"}], "as": ["from", "to"]}
    extent = [{"op": op, "field": "time", "as": op} for op in ("min", "max")]
    roomiest = [{"field": field, "order": "descending"} for field in ("room", "share")]
    thickest = [
        {"joinaggregate": extent},
        {"window": [{"op": "min", "field": "share", "as": "room"}], "groupby": ["topic"], "frame": [-1, 1]},
        {"filter": "abs(2 * datum.time - datum.min - datum.max) < 0.8 * (datum.max - datum.min)"},
        {"window": [{"op": "row_number", "as": "rank"}], "groupby": ["topic"], "sort": roomiest},
        {"filter": "datum.rank == 1 && datum.room > 0.045"},
        *_calculated({"middle": "(datum.from + datum.to) / 2"}),
    ]
    bands = _layer(
        {"type": "area", "style": "tile", "strokeWidth": 0.5, "fillOpacity": 0.5},
        y=_number("to", axis=axis, scale={"domain": [0, 1]}),
        y2={"field": "from"},
        fill={"field": "name", "sort": None, "legend": legend | {"symbolOpacity": 0.6}},
        **_tooltip("name"),
        **_LINK,
    )
    names = _layer(
        _text(align="center", fontSize=12, limit=220), thickest, y=_number("middle"), text={"field": "name"}
    )
    return _chart(
        ["period", "topic", "name", "share"],
        height=280 if narrow else 400,
        transform=[stacked],
        encoding={"x": _time_axis(dated, narrow)},
        layer=[bands] if narrow else [bands, names],
    )


def intervals(narrow: bool) -> Spec:
    """A dot for a share and a line for its interval, in a row for each group."""
    names = {"title": None, "labelLimit": 130 if narrow else 190, "ticks": False, "domain": False}
    return _chart(
        ["group", "topic", "name", "share", "low", "high", "documents"],
        height={"step": 24},
        encoding={
            "y": {"field": "group", "sort": None, "axis": names | {"grid": True, "labelPadding": 8}},
            "color": _COLOUR,
            **_tooltip("group", share=_PERCENT, low=_PERCENT, high=_PERCENT, documents=","),
        },
        layer=[
            _layer(
                {"type": "rule", "strokeWidth": 3, "opacity": 0.4}, x=_number("low"), x2={"field": "high"}
            ),
            _layer(
                {"type": "circle", "size": 110, "opacity": 1}, x=_number("share", axis=_SHARE_AXIS), **_LINK
            ),
        ],
    )


def heat_map(narrow: bool) -> Spec:
    """Rows of items, words or groups against columns of topics. A root scale keeps small shares in sight."""
    legend = {"title": None, "format": "~%", "tickCount": 4, "labelOverlap": "greedy", "labelSeparation": 6}
    legend |= {"gradientLength": 180 if narrow else 260, "gradientThickness": 8}
    scale = {"type": "sqrt", "range": "heatmap", "zero": True, "interpolate": "rgb"}
    column = {"field": "column", "type": "ordinal", "axis": None}
    heading = _text(angle=270 if narrow else 302, dx=6, fontSize=12, limit=140)
    layers = [
        _layer(
            {"type": "rect", "style": "cell_outline"},
            x=column,
            y=_ROW,
            fill=_number("share", scale=scale, legend=legend),
            **_tooltip("label", name=None, share=_PERCENT),
        ),
        _layer(
            heading,
            [{"filter": "datum.row == 0"}],
            x=column,
            y={"value": 0},
            text={"field": "heading"},
            href={"field": "topicHref"},
            **_tooltip("name"),
        ),
        _layer(
            _text(align="right", dx=-8, fontSize=12),
            [{"filter": "datum.column == 0"}],
            x={"value": 0},
            y=_ROW,
            text={"field": "short" if narrow else "long"},
            **_tooltip("label"),
            **_LINK,
        ),
    ]
    if not narrow:
        percents = [
            {"joinaggregate": [{"op": "max", "field": "share", "as": "most"}]},
            {"filter": "datum.share > datum.most / 50"},
            *_calculated({"isSmall": "datum.most < 0.0995 || datum.share < 0.0095"}),
            *_calculated({"percent": "format(100 * datum.share, datum.isSmall ? '.1f' : '.0f')"}),
        ]
        value = {"field": "percent"}
        layers.append(_layer(_text(align="center", fontSize=11), percents, x=column, y=_ROW, text=value))
    padding = {"left": 1, "top": 1, "bottom": 1, "right": 1 if narrow else 24}  # for the last slanted heading
    return _chart(["label", "topic", "name", "share"], height={"step": 21}, padding=padding, layer=layers)


def flow() -> Spec:
    """Word to topics to items. A row is a band through `xs` and `ys`, with a `label` at `x` and `y`."""
    weight, room = {"expr": "datum.item ? 400 : 600"}, {"expr": "datum.room"}
    return _chart(
        ["word", "topic", "name", "item", "share"],
        layer=[
            _layer(
                {"type": "line", "interpolate": "basis", "opacity": 0.45, "order": False},
                [{"flatten": ["xs", "ys"]}],
                x=_number("xs", scale=None),
                y=_number("ys", scale=None),
                strokeWidth=_number("thickness", scale=None),
                detail={"field": "row"},
                color=_COLOUR,
            ),
            _layer(
                _text(fontWeight=weight, limit=room),
                x=_number("x", scale=None),
                y=_number("y", scale=None),
                text={"field": "label"},
                **_tooltip("label"),
                **_LINK,
            ),
        ],
    ) | {"autosize": "none"}


def convergence() -> Spec:
    """The log-likelihood per token, by sweep."""
    return _chart(
        ["sweep", "log_likelihood"],
        height=220,
        mark={"type": "line", "strokeWidth": 2, "point": {"size": 16}},
        encoding={
            "x": _number("sweep", axis={"grid": False, "tickCount": 5}),
            "y": _number("log_likelihood", scale={"zero": False}, axis={"title": None, "tickCount": 5}),
            **_tooltip("sweep", log_likelihood=".4f"),
        },
    )


def _chart(columns: list[str], **parts: Any) -> Spec:
    return {"autosize": {"type": "fit-x", "contains": "padding"}, "usermeta": {"columns": columns}, **parts}


def _layer(mark: Spec, transform: list[Any] | None = None, **encoding: Any) -> Spec:
    return {"mark": mark, "transform": transform or [], "encoding": encoding}


def _calculated(formulas: dict[str, str]) -> list[Spec]:
    return [{"calculate": formula, "as": field} for field, formula in formulas.items()]


def _text(**properties: Any) -> Spec:
    return {"type": "text", "align": "left", "baseline": "middle", **properties}


def _number(field: str, **properties: Any) -> Spec:
    return {"field": field, "type": "quantitative", **properties}


def _time_axis(dated: bool, narrow: bool) -> Spec:
    axis = {
        "title": None,
        "grid": False,
        "tickCount": 3 if narrow else 8,
        "labelOverlap": True,
        "labelSeparation": 8,
    }
    if dated:
        return {
            "field": "time",
            "type": "temporal",
            "scale": {"type": "utc"},
            "axis": axis | {"format": _DATES},
        }
    return _number("time", scale={"zero": False, "nice": False}, axis=axis | {"format": "~f"})


def _tooltip(heading: str, **formats: str | None) -> Spec:
    """A heading, then a line for each field. A field without a format is text."""
    lines = [_number(name, format=form) if form else {"field": name} for name, form in formats.items()]
    return {"tooltip": [{"field": heading, "title": "title"}, *lines]}
