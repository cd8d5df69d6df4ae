"""The model in use, and the switch to a new one when its file is replaced."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from pydantic import ValidationError

from topickin.errors import TopickinError
from topickin.io.outputs import PathLike
from topickin.model import load
from topickin.queries.topics import word_labels
from topickin.queries.view import View
from topickin.report.page import render_report
from topickin.service import answers, schemas

logger = logging.getLogger("topickin.service")

_REMEMBERED_LISTS = 8_192
_MOST_QUICK_ITEMS, _MOST_QUICK_N = 50_000, 50


class Loaded:
    """One model, ready to answer. A request holds it from start to end, so a switch disturbs none."""

    def __init__(self, path: PathLike) -> None:
        self.view = load(path, threads=1).view
        self.time = datetime.now(UTC).isoformat(timespec="milliseconds")
        self.quick_similar = lru_cache(_REMEMBERED_LISTS)(partial(_quick_similar, self.view))
        self._report: str | None = None
        self._rendering = threading.Lock()
        self._warm()

    def report(self) -> str:
        with self._rendering:
            self._report = self._report or render_report(self.view)
            return self._report

    def _warm(self) -> None:
        """Build the tables and compile the kernels that the first requests would wait for."""
        item, word = self.view.corpus.item_ids[0], word_labels(self.view.corpus)[0]
        questions: list[tuple[Callable[..., Any], schemas.Question]] = [
            (answers.similar, schemas.Similar.model_construct(item=item)),
            (answers.recommend, schemas.Recommend.model_construct(history=[item], explain=True)),
            (answers.search, schemas.Search.model_construct(text=word)),
            (answers.relate, schemas.Relate.model_construct(first=word, second=word)),
            (answers.topics, schemas.Topics()),
            (answers.infer, schemas.Infer.model_construct(documents=[[word]])),
        ]
        with suppress(TopickinError):
            user = self.view.user_ids[0]
            questions.append((answers.recommend, schemas.Recommend.model_construct(user=user)))
        for query, asked in questions:
            with suppress(TopickinError):  # not every query has a meaning for every model
                answers.answer(query, self.view, asked)


def _quick_similar(view: View, query: bytes) -> bytes | None:
    """The answer, if it takes less time than handing it to a thread. Errors are left to the route."""
    with suppress(ValidationError, TopickinError):
        asked = schemas.Similar.model_validate(
            dict(parse_qsl(query.decode("latin-1"), keep_blank_values=True))
        )
        is_small = asked.n <= _MOST_QUICK_N and len(view.corpus.item_ids) <= _MOST_QUICK_ITEMS
        if is_small and asked.by == "alike" and asked.where is None:
            return answers.answer(answers.similar, view, asked)
    return None


class Keeper:
    """Holds the newest usable model of a file."""

    def __init__(self, path: PathLike) -> None:
        self._path = Path(path)
        self._seen = self._stamp()
        self.current = Loaded(path)
        self.is_stale = False

    def refresh(self) -> None:
        if (stamp := self._stamp()) == self._seen:
            return
        self._seen = stamp
        try:
            self.current = Loaded(self._path)
        except Exception as error:  # whatever is wrong with the new file, the old model still answers
            self.is_stale = True
            logger.warning("Keeping the model in use. %s", error)
        else:
            self.is_stale = False
            logger.warning("Switched to the new %s.", self._path)

    @contextmanager
    def watching(self, seconds: float) -> Iterator[None]:
        """Refresh in the background, so often, until the block ends."""
        done = threading.Event()

        def watch() -> None:
            while not done.wait(seconds):
                self.refresh()

        threading.Thread(target=watch, name="topickin-reload", daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
