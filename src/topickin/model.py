"""`topickin.Model` and `topickin.load`.

Each method imports its work when it runs, so that `--help` loads no NumPy and a query loads no sampler.
The examples use the files of `topickin demo -o .`, with `model = topickin.load("demo.tk")`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, Literal

from topickin.api.options import (
    Format,
    Progress,
    as_ids,
    as_unseen,
    histories_from,
    read_options,
    rules_from,
    thread_count,
)
from topickin.api.origin import Origin
from topickin.api.parameters import (
    Arguments,
    Caps,
    Column,
    Columns,
    Condition,
    Ids,
    IdSource,
    Path,
    Table,
    Texts,
    Topics,
    Words,
    public,
)
from topickin.errors import UsageError
from topickin.progress import Monitor, run_monitored

if TYPE_CHECKING:
    import polars as pl

    from topickin.queries.answer import Answer
    from topickin.report.figures import Figure
    from topickin.storage.schema import Trained

Answers = Iterator["Answer"]
"""A query's rows, in one or more pieces of a bounded size."""

_QUERIES: dict[str, Callable[..., Answers]] = {}


def query(method: Callable[Arguments, Answers]) -> Callable[Arguments, "pl.DataFrame"]:
    """Declare a query. Its method gives one Polars frame, and `Model.stream` gives the pieces."""
    checked = _QUERIES[method.__name__] = public(method)

    @wraps(method)
    def as_frame(*positional: Arguments.args, **named: Arguments.kwargs) -> "pl.DataFrame":
        import polars as pl

        frames = [piece.to_polars() for piece in checked(*positional, **named)]
        return frames[0] if len(frames) == 1 else pl.concat(frames)

    return as_frame


class Model:
    """A trained topic model, from `train`, `load` or `import_lda`. No method changes it.

    Queries give Polars frames. Topics count from 1. An unknown id raises `UnknownIdError`, and a query that
    has no meaning for the model raises `UsageError`.

    Example:
        >>> topickin.load("demo.tk")
        <topickin.Model: collective, 160 items, 8 topics>
    """

    def __init__(self, trained: "Trained", threads: int | None = None, origin: Origin | None = None) -> None:
        from topickin.queries.view import View

        self.view, self.origin = View(trained, thread_count(threads)), origin or Origin()

    def __repr__(self) -> str:
        facts = self.info()
        return f"<topickin.Model: {facts['model']}, {facts['items']:,} items, {facts['topics']:,} topics>"

    def _repr_html_(self) -> str:
        from topickin.report.notebook import summary_html

        return summary_html(self.view)

    def __reduce__(self) -> tuple[type, tuple["Trained"]]:
        return Model, (self.view.trained,)

    def info(self) -> dict[str, Any]:
        """Sizes, options, convergence, and what was chosen from the data.

        Example:
            >>> model.info()["users"]
            3000
        """
        from topickin.queries.info import info

        return info(self.view.trained)

    def stream(self, query: str, **options: Any) -> Answers:
        """Answer a query piece by piece, so that lists for millions of users are never all in memory.

        Args:
            query: The name of a method that gives a frame.
            **options: That method's arguments.

        Returns:
            Pieces of the frame. Each has `to_polars()`, and `records()` for plain dicts.

        Example:
            >>> sum(len(piece) for piece in model.stream("recommend", n=2))
            6000
        """
        if query not in _QUERIES:
            raise UsageError(f"`query` is one of {', '.join(_QUERIES)}, not {query!r}.")
        return _QUERIES[query](self, **options)

    # Lists of items

    @query
    def similar(
        self,
        ids: Ids | None = None,
        n: int = 10,
        *,
        by: Literal["alike", "also", "dot", "l1"] = "alike",
        where: Condition | None = None,
        exclude: IdSource | None = None,
        candidates: IdSource | None = None,
        max_per: Caps | None = None,
        diversity: float = 0.0,
    ) -> Answers:
        """List the items nearest to some items.

        Args:
            ids: The items to answer for. None is all of them.
            n: The length of each list.
            by: alike is items of the same sort, and also is what an item's users also have. dot and l1
                compare topic shares in plain LDA's last sample.

        Rules:
            where: List only such items, as in "stars > 3". It knows each item's users and first_time too.
            exclude: Never list these items: ids with commas between them, or a file with one id a line.
            candidates: List only these items, and score every one.
            max_per: At most N items with one value of an item column.
            diversity: From 0 to 1: how far to trade score for variety of topics.

        Returns:
            `query, rank, item, name, score`, then `package` if there is one.

        Example:
            >>> model.similar("10001", n=3, where="stars > 4")["rank"].to_list()
            [1, 2, 3]
        """
        rules = rules_from(locals(), self.view.corpus.item_ids)
        from topickin.queries.similar import similar

        return similar(self.view, as_ids(ids), n, by, rules)

    @query
    def recommend(
        self,
        users: Ids | None = None,
        n: int = 10,
        *,
        history: Ids | None = None,
        weights: Annotated[Iterable[float], "X,X"] | None = None,
        histories: Table = None,
        fallback: bool = False,
        explain: bool = False,
        blend: bool = True,
        include_owned: bool = False,
        where: Condition | None = None,
        exclude: IdSource | None = None,
        candidates: IdSource | None = None,
        max_per: Caps | None = None,
        diversity: float = 0.0,
        format: Literal["pairs", "sequences"] | None = None,
        sep: str | None = None,
        encoding: str | None = None,
        header: bool | None = None,
        user: Column | None = None,
        item: Column | None = None,
        time: Column | None = None,
        time_format: str | None = None,
        weight: Column | None = None,
        rows: Condition | None = None,
    ) -> Answers:
        """List what some users, or someone with a history, would take next.

        `n` and the rules are as in `similar`. The reading options, for `histories`, are those of `train`.

        Args:
            users: The users to answer for. None, without a history, is all of them.
            history: Answer for someone who has these items, oldest first. With a user, they follow that
                user's stored items.
            weights: One for each item of `history`. 0 only keeps it out of the list; below 0 is a return.
            histories: Answer for each user of this log.
            fallback: Give an unknown user, or a history with no known item, the list of popular.
            explain: Add the topics, the user's own items and the reason behind each result.
            blend: Off, the topics alone score the items.

        Rules:
            include_owned: Let items that the user has come again.

        Returns:
            The columns of `similar`. `explain` adds `topics, because, reason`, and `fallback` adds `source`.

        Example:
            >>> model.recommend(["u0001", "stranger"], n=1, fallback=True)["source"].to_list()
            ['personal', 'popular']
            >>> len(model.recommend(history=["10001", "10002"], max_per={"category": 1}, n=4))
            4
        """
        arguments = locals()
        from topickin.queries.recommend import recommend_for

        rules, asked = rules_from(arguments, self.view.corpus.item_ids), histories_from(arguments, self.view)
        return recommend_for(self.view, asked, n, rules, explain=explain, blend=blend, source=fallback)

    @query
    def popular(
        self,
        n: int = 10,
        *,
        topic: int | None = None,
        where: Condition | None = None,
        exclude: IdSource | None = None,
        candidates: IdSource | None = None,
        max_per: Caps | None = None,
        diversity: float = 0.0,
    ) -> Answers:
        """List what someone unknown would take next. Where the log has times, it follows the trend.

        `n`, the rules and the columns are as in `similar`.

        Args:
            topic: List only this topic's items.

        Example:
            >>> len(model.popular(5, topic=1))
            5
        """
        rules = rules_from(locals(), self.view.corpus.item_ids)
        from topickin.queries.popular import popular

        yield popular(self.view, n, topic, rules)

    # Texts

    @query
    def search(
        self,
        text: str,
        n: int = 10,
        *,
        where: Condition | None = None,
        exclude: IdSource | None = None,
        candidates: IdSource | None = None,
        max_per: Caps | None = None,
        diversity: float = 0.0,
    ) -> Answers:
        """List the items that match a text, in its words or in meaning.

        `n` and the rules are as in `similar`.

        Args:
            text: The text to search for.

        Returns:
            The columns of `similar`, then `snippet`.

        Example:
            >>> len(model.search("sniper rifle", n=5))
            5
        """
        rules = rules_from(locals(), self.view.corpus.item_ids)
        from topickin.queries.search import search

        yield search(self.view, text, n, rules)

    @query
    def relate(
        self, first: Texts | None = None, second: Texts | None = None, *, pairs: Table = None
    ) -> Answers:
        """Say how close two texts are, and which topics and words link them.

        Args:
            first: A text, or a list of texts.
            second: Another text, or a list as long. One text is compared with each of a list.
            pairs: A table with two texts in each row, in place of those.

        Returns:
            `score, percentile, topics, words, topic_names, theme`, with a row for each pair. `percentile` is
            the share of the model's passages, as long as the second text, that are no closer to the first.

        Example:
            >>> model.relate("用狙击枪瞄准敌人", "投掷手雷解救人质")["percentile"][0] > 80
            True
        """
        from topickin.queries.relate import read_pairs, relate

        if pairs is not None and first is None and second is None:
            first, second = read_pairs(pairs)
        elif pairs is not None or first is None or second is None:
            raise UsageError("Give either two texts or `pairs`.")
        yield relate(self.view, *(each if isinstance(each, str) else list(each) for each in (first, second)))

    @query
    def word(self, words: Ids, n: int = 10) -> Answers:
        """Show some words' main topics, and the top `n` items under each.

        Args:
            words: In a log, a word is an item's id.

        Returns:
            `word, topic, share, rank, item, name, score`; `package` if there is one; then `topic_name`.

        Example:
            >>> model.word("dragon", n=1)["share"][0] > 0.5
            True
        """
        from topickin.queries.word import word

        yield word(self.view, as_ids(words) or (), n)

    # Topics

    @query
    def topics(self, n: int = 10, *, kind: str | None = None) -> Answers:
        """Show each topic's top `n` words and items.

        Args:
            kind: Only the words of this text column, or only the items: item.

        Returns:
            `topic, rank, word, name, probability`; `kind` where there is text; `peak, start, end` for
            topics over time; then `topic_name`.

        Example:
            >>> len(model.topics(3, kind="description"))
            24
        """
        from topickin.queries.topics import topics

        yield topics(self.view, n, kind)

    @query
    def topic_summary(self) -> Answers:
        """Describe each topic in one row.

        Returns:
            `topic, share`; `stability` with several chains; `peak, start, end` for topics over time; then
            `name, theme, words, coherence`.

        Example:
            >>> round(model.topic_summary()["share"].sum(), 3)
            1.0
        """
        from topickin.queries.topics import topic_summary

        yield topic_summary(self.view)

    @query
    def themes(self) -> Answers:
        """Show the few broad subjects above the topics.

        Returns:
            `theme, name, share, topics, words`.

        Example:
            >>> round(model.themes()["share"].sum(), 3)
            1.0
        """
        from topickin.queries.themes import themes

        yield themes(self.view)

    @query
    def prevalence(
        self,
        by: Annotated[str, "COLUMN"],
        *,
        every: Literal["day", "week", "month", "quarter", "year", "decade"] | None = None,
        themes: bool = False,
        min_users: int = 1,
    ) -> Answers:
        """Show the topics' shares by group or by period, with 95% confidence intervals.

        Args:
            by: A column of the items, or time for the model's own times.
            every: The period of a time. Default: the shortest that gives at most 100 groups.
            themes: Give the shares of themes, not of topics.
            min_users: In a log, leave out groups with fewer users.

        Returns:
            `group, topic, name, share, low, high, documents`.

        Example:
            >>> model.prevalence("category")["group"].n_unique()
            8
        """
        from topickin.queries.prevalence import prevalence

        yield prevalence(self.view, by, every, themes, min_users)

    @query
    def compare(self, new: "Path | Model") -> Answers:
        """Show what moved: each topic's match in a newer model, and the topics that came and went.

        Args:
            new: The newer model, or its file.

        Returns:
            `status, old_topic, new_topic, name, similarity, shared_words, old_share, new_share,
            neighbours_kept`. The first row, of the status all, sums up the others.

        Example:
            >>> model.compare("demo.tk")["status"].unique(maintain_order=True).to_list()
            ['all', 'kept']
        """
        from topickin.queries.compare import compare

        yield compare(self.view, as_model(new, self.view.threads).view)

    @query
    def mixtures(self, ids: Ids | None = None, *, top: int | None = None) -> Answers:
        """Show the topic mixtures of the model's documents: users in a log, else items.

        Args:
            ids: The documents to answer for. None is all of them.
            top: Only each document's main topics, at most this many, with a row for each.

        Returns:
            `id, topic_1, topic_2, ...`, summing to 1. With `top`: `id, rank, topic, name, share`.

        Example:
            >>> model.mixtures(["10001", "10002"]).shape
            (2, 9)
        """
        from topickin.queries.mixtures import mixtures

        return mixtures(self.view, as_ids(ids), top)

    @query
    def infer(
        self,
        data: Any,
        *,
        top: int | None = None,
        format: Format | None = None,
        vocab: Words | None = None,
        sep: str | None = None,
        encoding: str | None = None,
        header: bool | None = None,
        user: Column | None = None,
        item: Column | None = None,
        id: Column | None = None,
        name: Column | None = None,
        package: Column | None = None,
        text: Columns | None = None,
        tags: Columns | None = None,
        time: Column | None = None,
        time_format: str | None = None,
        weight: Column | None = None,
        items: Table = None,
        items_sep: str | None = None,
        items_encoding: str | None = None,
        items_header: bool | None = None,
        words: Table = None,
        rows: Condition | None = None,
        where: Condition | None = None,
        min_users: int | None = None,
    ) -> Answers:
        """Show the topic mixtures of unseen documents or users, in the columns of `mixtures`.

        The data is read as the model's own was. The reading options are those of `train`, and override that.

        Args:
            data: Anything that `train` reads, or one text.
            top: Only each document's main topics, at most this many, with a row for each.

        Example:
            >>> model.infer(["slay the dragon", "用狙击枪瞄准敌人"]).shape
            (2, 9)
        """
        arguments = locals()
        from topickin.data.reading.new_data import read_unseen
        from topickin.queries.mixtures import infer

        unseen = read_unseen(as_unseen(data), self.view.corpus, read_options(arguments, self.view.threads))
        return infer(self.view, unseen, top)

    # New models

    @public
    def update(
        self,
        data: Any = None,
        *,
        remove_items: IdSource | None = None,
        remove_users: IdSource | None = None,
        remove_rows: Table = None,
        missing_ok: bool = False,
        keep_repeats: bool = False,
        sweeps: int | None = None,
        progress: Progress | None = None,
        format: Format | None = None,
        vocab: Words | None = None,
        sep: str | None = None,
        encoding: str | None = None,
        header: bool | None = None,
        user: Column | None = None,
        item: Column | None = None,
        id: Column | None = None,
        name: Column | None = None,
        package: Column | None = None,
        text: Columns | None = None,
        tags: Columns | None = None,
        time: Column | None = None,
        time_format: str | None = None,
        weight: Column | None = None,
        items: Table = None,
        items_sep: str | None = None,
        items_encoding: str | None = None,
        items_header: bool | None = None,
        words: Table = None,
        rows: Condition | None = None,
        where: Condition | None = None,
        min_users: int | None = None,
    ) -> "Model":
        """Give a new model with more rows, with a fresh item table, or without some ids.

        Topics keep their numbers. The data is read and filtered as the model's own was. The reading options
        are those of `train`, and override that.

        Args:
            data: New rows or documents, in any form that `train` reads.
            remove_items: Items to forget: ids with commas between them, or a file with one id a line.
            remove_users: Users to forget, likewise.
            remove_rows: Pairs to forget, such as uninstalls: a log in the layout of the model's own.
            missing_ok: Go on although an id or a pair to remove is not in the model.
            keep_repeats: Count again the rows that the model already holds.
            sweeps: Default: chosen from how much is new.

        Example:
            >>> model.update(remove_users="u0001").info()["users"]
            2999
        """
        arguments = locals()

        reading = read_options(arguments, self.view.threads)

        def job(monitor: Monitor) -> "Trained":
            from topickin.training.updating import update_model

            return update_model(
                self.view.trained,
                data,
                reading,
                remove_items=remove_items,
                remove_users=remove_users,
                remove_rows=remove_rows,
                missing_ok=missing_ok,
                keep_repeats=keep_repeats,
                sweeps=sweeps,
                threads=self.view.threads,
                monitor=monitor,
            )

        return Model(run_monitored(job, progress), self.view.threads, self.origin.reading(arguments))

    @public
    def edit(
        self,
        *,
        name: Annotated[str | Mapping[Any, str] | Iterable[str], "N=NAME"] | None = None,
        names: Table = None,
        merge: Topics | None = None,
        hide: Topics | None = None,
        show: Topics | None = None,
    ) -> "Model":
        """Give a new model with topics named, merged or hidden. Nothing is trained, and no number changes.

        Args:
            name: Name a topic, as in "7=Card games", or a theme, as in "theme 2=Games". An empty name brings
                the label back.
            names: A table of such, with the columns topic and name. The report saves one.
            merge: Topics that become one, under the number of the first.
            hide: Topics that leave the lists of topics, and no longer count in comparisons.
            show: Topics that come back, from being hidden or merged.

        Example:
            >>> edited = model.edit(name={1: "Favourites"}, merge=[2, 3], hide=8)
            >>> edited.topic_summary()["topic"].to_list(), edited.topic_summary()["name"][0]
            ([1, 2, 4, 5, 6, 7], 'Favourites')
        """
        from topickin.training.editing import edit

        edited = edit(self.view.trained, name=name, names=names, merge=merge, hide=hide, show=show)
        return Model(edited, self.view.threads, self.origin.reading({"names": names}))

    # Files

    @public
    def save(self, path: Path, *, force: bool = False) -> None:
        """Write the model to one file, whole or not at all.

        Args:
            path: The file to write. A new one is private, and a replaced one keeps its permissions.
            force: Replace a file of another kind, or this model's own file if it has changed since loading.

        Example:
            >>> model.save("copy.tk")
        """
        self.origin.save(self.view.trained, path, force)

    @public
    def export(
        self,
        to: Literal["hive", "parquet", "csv", "vectors", "norm-csv", "public"],
        path: Path,
        *,
        n: int = 10,
        users: bool = False,
        any_topics: bool = False,
        dimensions: int = 128,
        min_users: int = 5,
        force: bool = False,
    ) -> None:
        """Write tables for other programs, or a public model.

        Args:
            to: hive, parquet and csv are folders of tables, and vectors is one for a vector database.
                norm-csv is the file of the C program's neighbour script. public is a model with
                nothing about users.
            path: The folder or file to write.
            n: The length of each list.
            users: Add the users' mixtures or vectors, which are private.
            any_topics: Allow norm-csv with other than 50 topics.
            dimensions: The length of each vector.
            min_users: A public model leaves out what rests on fewer users.
            force: Replace a file of another kind.

        Example:
            >>> model.export("parquet", "tables", n=5)
        """
        from topickin.export.formats import export

        export(
            self.view,
            to,
            path,
            n,
            users,
            any_topics,
            dimensions=dimensions,
            min_users=min_users,
            force=force,
            inputs=self.origin.files,
        )

    @public
    def report(
        self,
        path: Path,
        *,
        by: Annotated[str | Iterable[str], "COLUMN"] | None = None,
        min_users: int = 5,
        title: str = "",
        force: bool = False,
    ) -> None:
        """Write one HTML page that explores the model offline.

        Args:
            path: The file to write.
            by: The item columns that give the groups and periods. Default: the times, and columns whose
                values repeat.
            min_users: Leave out what rests on fewer users.
            title: The page's heading.
            force: Replace a file of another kind.

        Example:
            >>> model.report("report.html", by="category")
        """
        from topickin.io.outputs import check_writable
        from topickin.report.page import REPORT, write_report

        check_writable(path, self.origin.files, kind=REPORT, force=force)
        write_report(self.view, path, by if isinstance(by, str | None) else list(by), min_users, title)

    @public
    def plot(
        self,
        chart: Literal["themes", "topic", "time", "groups", "items", "words", "convergence"] = "themes",
        *,
        topics: int | Iterable[int] | None = None,
        by: str | None = None,
        min_users: int = 5,
    ) -> "Figure":
        """Give one of the report's charts. A notebook shows it, and it has `save`, `data` and `spec`.

        Args:
            chart: The map of themes, one topic's words, shares over time or by group, a heat map of items or
                of words, or the likelihood by sweep.
            topics: The topics to show. Default: the themes, or the largest topics.
            by: The item column that gives the groups or periods.
            min_users: Leave out what rests on fewer users.

        Example:
            >>> model.plot("groups", topics=[1, 2], by="category").save("groups.svg")
        """
        from topickin.report.figures import figure

        return figure(
            self.view, chart, list(topics) if isinstance(topics, Iterable) else topics, by, min_users
        )

    def pyldavis_inputs(self) -> dict[str, Any]:
        """The arguments of `pyLDAvis.prepare(**inputs)`, with topics in this model's order.

        Example:
            >>> len(model.pyldavis_inputs()["topic_term_dists"])
            8
        """
        from topickin.export.pyldavis import pyldavis_inputs

        return pyldavis_inputs(self.view)


@public
def load(path: Path, threads: int | None = None) -> Model:
    """Open a saved model. A damaged file, or one from a newer release, raises `ModelFileError`.

    Args:
        path: The model's file.
        threads: How many cores its queries may use. Default: all.

    Example:
        >>> model = topickin.load("demo.tk")
    """
    from topickin.storage.archive import read_archive
    from topickin.storage.schema import Trained

    origin = Origin.of_file(path)  # before reading, so that a change in between is noticed
    return Model(read_archive(path, Trained), threads, origin)


def as_model(given: Path | Model, threads: int) -> Model:
    """An argument that may be a model or the file of one."""
    return given if isinstance(given, Model) else load(given, threads)
