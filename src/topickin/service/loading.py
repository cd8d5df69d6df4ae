"""The model in use, and the switch to a new one when its file is replaced."""

import hashlib
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from topickin.api.origin import file_stamp
from topickin.errors import TopickinError
from topickin.io.outputs import PathLike
from topickin.model import load
from topickin.queries.topics import word_labels
from topickin.report.page import render_report
from topickin.service import schemas
from topickin.service.routes import answer

logger = logging.getLogger("topickin.service")


class Loaded:
    """One model, ready to answer. A request holds it from start to end, so a switch disturbs none."""

    def __init__(self, path: PathLike) -> None:
        self.model = load(path, threads=1)
        self.time = datetime.now(UTC)
        with Path(path).open("rb") as file:
            self.checksum = hashlib.file_digest(file, "sha256").hexdigest()
        self._report: str | None = None
        self._rendering = threading.Lock()
        self._warm()

    def report(self) -> str:
        with self._rendering:
            self._report = self._report or render_report(self.model.view)
            return self._report

    def _warm(self) -> None:
        """Build the tables and compile the kernels that the first requests would wait for."""
        view = self.model.view
        item, word = view.corpus.item_ids[0], word_labels(view.corpus)[0]
        questions = [
            schemas.Similar.model_construct(item=item),
            schemas.Recommend.model_construct(history=[item], explain=True),
            schemas.Search.model_construct(text=word),
            schemas.Relate.model_construct(first=word, second=word),
            schemas.Popular(),
            schemas.Topics(),
            schemas.Infer.model_construct(documents=[[word]]),
        ]
        with suppress(TopickinError):
            questions.append(schemas.Recommend.model_construct(user=view.user_ids[0]))
        for asked in questions:
            with suppress(TopickinError):  # not every query has a meaning for every model
                answer(self.model, asked)


class ModelFile:
    """Holds the newest usable model of a file."""

    def __init__(self, path: PathLike) -> None:
        self._path = Path(path)
        self._seen = file_stamp(self._path)
        self.current = Loaded(path)
        self.is_stale = False

    def refresh(self) -> None:
        if (stamp := file_stamp(self._path)) == self._seen:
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
