"""A question to the JSON of its answer, by the same queries as the Python API."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from pydantic_core import to_json

from topickin import notes
from topickin.errors import UsageError
from topickin.model import infer_tables
from topickin.queries import recommend as recommending
from topickin.queries import relate as relating
from topickin.queries import similar as comparing
from topickin.queries import texts
from topickin.queries import topics as listing
from topickin.queries.answer import Answer, joined
from topickin.queries.view import View
from topickin.service import schemas

Asked = TypeVar("Asked", bound=schemas.Question)

_request_notes: ContextVar[list[str] | None] = ContextVar("request_notes", default=None)


def answer(query: Callable[[View, Asked], Answer], view: View, asked: Asked) -> bytes:
    remarks: list[str] = []
    outside = _request_notes.set(remarks)
    try:
        table = query(view, asked)
    finally:
        _request_notes.reset(outside)
    table.columns.pop("query", None)  # a long text or history would be repeated in every row
    return to_json({"rows": table.records(), "notes": remarks})


def _divert_note(record: logging.LogRecord) -> bool:
    """A note about a request belongs in its answer. In the log it would be a flood, and private."""
    if (remarks := _request_notes.get()) is not None:
        remarks.append(record.getMessage())
    return remarks is None


notes.logger.addFilter(_divert_note)


def similar(view: View, asked: schemas.Similar) -> Answer:
    return next(comparing.similar(view, [asked.item], asked.n, asked.by, asked.where))


def recommend(view: View, asked: schemas.Recommend) -> Answer:
    options = asked.n, asked.where, asked.explain, asked.blend
    if asked.user is not None and asked.history is None:
        return next(recommending.recommend(view, [asked.user], *options))
    if asked.history is not None and asked.user is None:
        return recommending.recommend_for_history(view, asked.history, *options)
    raise UsageError("Give either user or history.")


def search(view: View, asked: schemas.Search) -> Answer:
    return texts.search(view, asked.text, asked.n, asked.where)


def relate(view: View, asked: schemas.Relate) -> Answer:
    return relating.relate(view, asked.first, asked.second)


def word(view: View, asked: schemas.Word) -> Answer:
    return texts.word(view, [asked.word], asked.n)


def topics(view: View, asked: schemas.Topics) -> Answer:
    most = max(10, schemas.MAX_TOPIC_ROWS // view.trained.topics)
    if asked.n > most:
        raise UsageError(f"With {view.trained.topics:,} topics, n is at most {most}. For more, use export.")
    return listing.topics(view, asked.n, asked.kind)


def infer(view: View, asked: schemas.Infer) -> Answer:
    if (asked.texts is None) == (asked.documents is None):
        raise UsageError("Give either texts or documents.")
    return joined(list(infer_tables(view, asked.texts or asked.documents, {})))
