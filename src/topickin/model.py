"""`topickin.Model` and `topickin.load`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from topickin.api.options import read_options, thread_count
from topickin.errors import UsageError
from topickin.io.outputs import PathLike
from topickin.lda.options import checked
from topickin.progress import Step, Watch, run_watched
from topickin.queries import info, mixtures, recommend, relate, similar, texts, topics
from topickin.queries.answer import Answer
from topickin.queries.view import View
from topickin.storage.archive import read_archive, write_archive
from topickin.storage.schema import Trained

if TYPE_CHECKING:
    import polars as pl

Ids = str | int | Iterable[str | int]
"""One id or several. Ids are text; a number stands for its digits."""


class Model:
    """A trained topic model. Queries give Polars frames and never change it.

    An unknown id raises `UnknownIdError`. A query that has no meaning for the model raises `UsageError`.
    """

    def __init__(self, trained: Trained, threads: int | None = None) -> None:
        self.view = View(trained, thread_count(threads))

    def __repr__(self) -> str:
        facts = self.info()
        return f"<topickin.Model: {facts['model']}, {facts['items']:,} items, {facts['topics']:,} topics>"

    def __reduce__(self) -> tuple[type, tuple[Trained]]:
        return Model, (self.view.trained,)

    def save(self, path: PathLike) -> None:
        """Write the model to one file, whole or not at all."""
        write_archive(path, self.view.trained)

    def info(self) -> dict[str, Any]:
        """Sizes, options, convergence, and what was chosen from the data."""
        return info.info(self.view.trained)

    def topics(self, n: int = 10, *, kind: str | None = None) -> pl.DataFrame:
        """Each topic's top `n` words and items. `kind` keeps one text column's words, or `"item"`."""
        return topics.topics(self.view, n, kind).to_polars()

    def topic_summary(self) -> pl.DataFrame:
        """A row for each topic: its share, its stability over chains, and its peak and span in time."""
        return topics.topic_summary(self.view).to_polars()

    def mixtures(self, ids: Ids | None = None) -> pl.DataFrame:
        """The topic mixtures of some documents, or of all: users in a log, else items."""
        return _frame(mixtures.mixtures(self.view, _listed(ids)))

    def word(self, words: Ids, n: int = 10) -> pl.DataFrame:
        """Each word's main topics, and under each its top `n` items."""
        return texts.word(self.view, _listed(words) or (), n).to_polars()

    def similar(
        self, ids: Ids | None = None, n: int = 10, *, by: similar.Measure = "alike", where: str | None = None
    ) -> pl.DataFrame:
        """The `n` nearest items to some items, or to all. `where` restricts the candidates."""
        return _frame(similar.similar(self.view, _listed(ids), n, by, where))

    def recommend(
        self,
        users: Ids | None = None,
        n: int = 10,
        *,
        history: Ids | None = None,
        where: str | None = None,
        explain: bool = False,
        blend: bool = True,
    ) -> pl.DataFrame:
        """Up to `n` new items for some users, for all, or for someone who has the items of `history`.

        `explain` adds the topics and the user's own items behind each. `blend=False` scores by topics alone.
        """
        if history is None:
            return _frame(recommend.recommend(self.view, _listed(users), n, where, explain, blend))
        if users is not None:
            raise UsageError("Give users or a history, not both.")
        return recommend.recommend_for_history(
            self.view, _listed(history) or (), n, where, explain, blend
        ).to_polars()

    def search(self, text: str, n: int = 10, *, where: str | None = None) -> pl.DataFrame:
        """The `n` items closest to any text."""
        return texts.search(self.view, text, n, where).to_polars()

    def relate(self, first: str, second: str) -> pl.DataFrame:
        """How close two texts are, and the topics and words that link them."""
        return relate.relate(self.view, first, second).to_polars()

    def infer(self, data: Any, **reading: Any) -> pl.DataFrame:
        """The mixtures of unseen documents or users, given in any form that `train` reads."""
        return _frame(infer_tables(self.view, data, reading))

    def export(
        self, to: str, path: PathLike, *, n: int = 10, users: bool = False, any_topics: bool = False
    ) -> None:
        """Write the model as `csv`, `parquet`, `hive`, `norm-csv` or `public`.

        `n` is the length of each list. `users` adds the users' mixtures, which are private.
        `any_topics` allows `norm-csv` with other than 50 topics.
        """
        from topickin.export.formats import export

        export(self.view, to, path, n, users, any_topics)

    def report(self, path: PathLike) -> None:
        """Write one HTML file that explores the model offline."""
        from topickin.report.page import write_report

        write_report(self.view, path)

    def pyldavis_inputs(self) -> dict[str, Any]:
        """The arguments of `pyLDAvis.prepare(**inputs)`, with topics in this model's order."""
        from topickin.export.pyldavis import pyldavis_inputs

        return pyldavis_inputs(self.view)

    def _repr_html_(self) -> str:
        from topickin.report.notebook import summary_html

        return summary_html(self.view)

    def update(
        self,
        data: Any = None,
        *,
        remove_items: Ids = (),
        remove_users: Ids = (),
        keep_repeats: bool = False,
        sweeps: int | None = None,
        progress: Callable[[Step], None] | None = None,
        **reading: Any,
    ) -> Model:
        """A new model with more rows, a fresh item table (`items=`), or without some ids.

        Topics keep their numbers. A pair that the model already holds is skipped, unless `keep_repeats`.
        Training's `where` and `min_users` go on applying; given here, they replace the model's.
        """
        options, old = read_options(reading), self.view.trained
        if old.is_public:
            raise UsageError(
                "A public model holds no sampler state, so it cannot be updated. Update the full one."
            )
        options.refuse(
            ("min_docs", "stop_words", "dictionary"), "is fixed by training, so an update takes none"
        )
        gone = _listed(remove_items) or (), _listed(remove_users) or ()
        sweeps = None if sweeps is None else checked("sweeps", sweeps)

        def job(watch: Watch) -> Trained:
            from topickin.data.updating.revision import revise
            from topickin.training.updating import update

            watch.report("Reading")
            corpus, origins = revise(old.corpus, data, options, keep_repeats, *gone)
            return update(old, corpus, origins, sweeps, self.view.threads, watch)

        return Model(run_watched(job, progress), self.view.threads)


def load(path: PathLike, threads: int | None = None) -> Model:
    """Open a saved model. A damaged file, or one from a newer release, raises `ModelFileError`."""
    return Model(read_archive(path, Trained), threads)


def infer_tables(view: View, data: Any, reading: dict[str, Any]) -> Iterator[Answer]:
    from topickin.data.reading.read import read_like

    return mixtures.infer(
        view, read_like(data, view.corpus.modalities, view.corpus.time_format, read_options(reading))
    )


def _listed(ids: Ids | None) -> list[str] | None:
    if ids is None:
        return None
    return [str(ids)] if isinstance(ids, str) or not isinstance(ids, Iterable) else [str(one) for one in ids]


def _frame(tables: Iterator[Answer]) -> pl.DataFrame:
    import polars as pl

    frames = [table.to_polars() for table in tables]
    return frames[0] if len(frames) == 1 else pl.concat(frames)
