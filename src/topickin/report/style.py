"""The colours and type of the charts, as Vega-Lite configurations."""

from typing import Any

PALETTE = (
    *("#4673d6", "#e8873a", "#35a06b", "#d9566b", "#9168cf", "#27a5b8", "#d1a720", "#d96fb5", "#7fa83a"),
    *("#a5714f", "#6f8fb3", "#c8502b", "#1f7f78", "#b04a9c", "#5d55b8", "#8f8a2e", "#58aef0", "#ef9a8a"),
    *("#6cc9a0", "#b79be0"),
)
"""Middle tones, which read on a light page and on a dark one. The largest theme has the first."""

_FONT = 'Inter, -apple-system, "Segoe UI", Roboto, Arial, "PingFang SC", "Noto Sans CJK SC", sans-serif'
_LIGHT = {"page": "#ffffff", "ink": "#1d2330", "quiet": "#626b7d", "line": "#e4e7ed", "heat": "#5b8be6"}
_DARK = {"page": "#14171e", "ink": "#e7eaf0", "quiet": "#9aa3b5", "line": "#2b303c", "heat": "#3d6fd6"}


def chart_config(dark: bool = False) -> dict[str, Any]:
    """The same colours as report.css has."""
    tones = _DARK if dark else _LIGHT
    labels = {"labelColor": tones["quiet"], "labelFontSize": 12}
    titles = {"titleColor": tones["quiet"], "titleFontSize": 12, "titleFontWeight": 400}
    lines = {"gridColor": tones["line"], "domainColor": tones["line"], "tickColor": tones["line"]}
    return {
        "font": _FONT,
        "background": tones["page"],
        "padding": 1,
        "aria": False,
        "view": {"stroke": None},
        "mark": {"color": PALETTE[0]},
        "text": {"color": tones["ink"], "fontSize": 13},
        "axis": labels | titles | lines,
        "legend": labels | titles | {"orient": "bottom"},
        "title": {"color": tones["ink"], "anchor": "start", "fontSize": 15, "offset": 14},
        "range": {"category": PALETTE, "heatmap": [tones["page"], tones["heat"]]},
        "style": {
            "quiet": {"fill": tones["quiet"], "fontSize": 12},
            "tile": {"stroke": tones["page"], "strokeWidth": 1.5},
            "cell_outline": {"stroke": tones["line"], "strokeWidth": 0.5},
        },
    }
