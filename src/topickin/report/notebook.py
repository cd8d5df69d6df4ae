"""A model's themes for a notebook: a table with no script, in the notebook's own colours."""

from html import escape

from topickin.notes import counted
from topickin.queries.info import info
from topickin.queries.themes import themes
from topickin.queries.topic_labels import topic_names
from topickin.queries.view import View
from topickin.report.style import PALETTE

_TOPICS = 4
_CELL = 'style="text-align:left;vertical-align:top"'


def summary_html(view: View) -> str:
    """The model's sizes, and a row for each theme, with its largest topics."""
    facts, rows = info(view.trained), sorted(themes(view).records(), key=lambda theme: -theme["share"])
    sizes = [counted(facts[f"{noun}s"], noun) for noun in ("topic", "item", "user") if facts.get(f"{noun}s")]
    lines = []
    for at, theme in enumerate(rows):
        width, colour = 80 * theme["share"] / rows[0]["share"], PALETTE[at % len(PALETTE)]
        bar = f'<span style="display:inline-block;width:{width:.0f}px;height:9px;background:{colour}"></span>'
        name = f"<b>{escape(theme['name'])}</b>"
        share = f'<span style="white-space:nowrap">{bar} {theme["share"]:.1%}</span>'
        lines.append(_row("td", str(theme["theme"]), name, share, _largest_topics(view, theme["topics"])))
    return (
        # The classes keep MathJax from reading a name with dollar signs as a formula.
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><b>topickin {facts['model']} model</b>: {', '.join(sizes)}</p>"
        f"<table><thead>{_row('th', 'theme', 'name', 'share', 'largest topics')}</thead>"
        f"<tbody>{''.join(lines)}</tbody></table>"
        '<p>See more with <code>plot()</code> or <code>report("report.html")</code>.</p></div>'
    )


def _largest_topics(view: View, listed: str) -> str:
    numbers = listed.split(", ")
    shown = [
        f"<small>{number}</small>&nbsp;{escape(topic_names(view)[int(number) - 1])}"
        for number in numbers[:_TOPICS]
    ]
    more = [f"and {len(numbers) - _TOPICS} more"] if len(numbers) > _TOPICS else []
    return " · ".join(shown + more)


def _row(tag: str, *cells: str) -> str:
    return "<tr>" + "".join(f"<{tag} {_CELL}>{cell}</{tag}>" for cell in cells) + "</tr>"
