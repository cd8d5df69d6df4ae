"""A model's summary for a notebook: a table with no script, in the notebook's own colours."""

from html import escape

import numpy as np

from topickin.data.corpus import word_rows
from topickin.lda.posterior import topic_shares
from topickin.notes import counted
from topickin.queries.info import info
from topickin.queries.topic_tables import top_items
from topickin.queries.topics import top_words, word_labels
from topickin.queries.view import View

_TOPICS, _WORDS, _ITEMS = 20, 8, 4


def summary_html(view: View) -> str:
    """The sizes, and the largest topics with their words and items."""
    corpus, facts, shares = view.corpus, info(view.trained), topic_shares(view.shown)
    largest = np.argsort(-shares, kind="stable")[:_TOPICS]
    columns = {
        "topic": [str(topic + 1) for topic in largest],
        "share": [f"{share:.1%}" for share in shares[largest]],
    }
    if not corpus.is_log:
        words, labels = top_words(view, next(iter(word_rows(corpus))), _WORDS), word_labels(corpus)
        columns["words"] = [", ".join(labels.take(words.row(topic)[0])) for topic in largest]
    columns["items"] = ["; ".join(view.titles(top_items(view, _ITEMS).row(topic)[0])) for topic in largest]

    sizes = [counted(facts[f"{noun}s"], noun) for noun in ("topic", "item", "user") if facts.get(f"{noun}s")]
    rows = "".join(_row("td", cells) for cells in zip(*columns.values(), strict=True))
    cut = f"These are the {_TOPICS} largest topics. " if len(shares) > _TOPICS else ""
    return (
        # The classes keep MathJax from reading a name with dollar signs as a formula.
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><b>topickin {facts['model']} model</b>: {', '.join(sizes)}</p>"
        f"<table><thead>{_row('th', tuple(columns))}</thead><tbody>{rows}</tbody></table>"
        f'<p>{cut}To explore the model, call <code>report("report.html")</code>.</p></div>'
    )


def _row(tag: str, cells: tuple[str, ...]) -> str:
    inner = "".join(f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in cells)
    return f"<tr>{inner}</tr>"
