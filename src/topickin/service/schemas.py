"""What a request may hold and what an answer looks like: the service's limits and its OpenAPI schema.

A question declares only what differs over HTTP. Its other options are those of its method of `Model`.
"""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, StrictInt, create_model

from topickin.api.options import HISTORY_READING
from topickin.api.parameters import Parameter, parameters_of
from topickin.errors import UsageError
from topickin.model import Model
from topickin.storage.public import MIN_USERS

MAX_BODY_BYTES = 2**20
MAX_QUERY_BYTES = 2**15
MAX_N = 1_000
MAX_ROWS = 100_000
MAX_IDS = 1_000
MAX_DOCUMENTS = 100
_MOST_QUICK_N, _MOST_QUICK_ITEMS = 50, 50_000

Name = Annotated[str, Field(max_length=1_000)]
Id = Name | StrictInt
"""A whole number stands for its digits."""
Ids = Annotated[list[Id], Field(min_length=1, max_length=MAX_IDS)]
Text = Annotated[str, Field(max_length=20_000)]
Texts = Annotated[list[Text], Field(min_length=1, max_length=MAX_DOCUMENTS)]

_BY_NAME: dict[str, Any] = {
    "n": Annotated[int, Field(ge=1, le=MAX_N)],
    "where": Annotated[str, Field(max_length=10_000)],
    "max_per": Annotated[list[Name], Field(max_length=10)]
    | Annotated[dict[Name, int], Field(max_length=10)]
    | Name,
    "text": Text,
}


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt `where` must not pass as no filter

    query: ClassVar[str]
    """The method of `Model` that answers."""

    @property
    def is_batch(self) -> bool:
        """Whether the rows answer several queries, and so need their column `query`."""
        return False

    def arguments(self, model: Model) -> dict[str, Any]:
        """The arguments of that method."""
        return {name: value for name in self.model_fields_set if (value := getattr(self, name)) is not None}

    def is_quick(self, model: Model) -> bool:
        """Whether the answer takes less time than handing the question to a thread would."""
        return False


Asked = TypeVar("Asked", bound=type[Question])


def asks(method: Callable[..., Any], *left_out: str) -> Callable[[Asked], Asked]:
    """Give a question the parameters of a query as fields."""

    def extend(cls: Asked) -> Asked:
        parameters = parameters_of(method, Model.similar).values()
        fields: Any = {
            p.name: _field(p) for p in parameters if p.name not in (*left_out, *cls.__pydantic_fields__)
        }
        question: Any = create_model(cls.__name__, __base__=cls, __doc__=cls.__doc__, **fields)
        question.query = method.__name__
        return question

    return extend


def _field(parameter: Parameter) -> tuple[Any, Any]:
    if parameter.name in _BY_NAME:
        cls = _BY_NAME[parameter.name]
    elif parameter.choices:
        cls = Literal[parameter.choices]
    elif Iterable in parameter.types:  # always a list here: a request must never name a file
        cls = Ids
    else:
        cls = Name if parameter.types[0] is str else parameter.types[0]
    return cls | None if parameter.default is None else cls, Field(
        parameter.default, description=parameter.help
    )


def _is_plain(asked: Question, *fields: str) -> bool:
    """Whether it asks for a short list, and sets only these fields."""
    return vars(asked)["n"] <= _MOST_QUICK_N and asked.model_fields_set <= {"n", *fields}


def _renamed(arguments: dict[str, Any], **names: str) -> dict[str, Any]:
    return {names.get(name, name): value for name, value in arguments.items()}


@asks(Model.similar, "ids")
class Similar(Question):
    """The nearest items to an item."""

    item: Id

    def arguments(self, model: Model) -> dict[str, Any]:
        return _renamed(super().arguments(model), item="ids")

    def is_quick(self, model: Model) -> bool:
        return _is_plain(self, "item") and len(model.view.corpus.item_ids) <= _MOST_QUICK_ITEMS


@asks(Model.recommend, *HISTORY_READING)
class Recommend(Question):
    """New items for a `user`, for a `history`, or for both. `users` and `histories` ask for many at once."""

    user: Id | None = None
    users: Ids | None = None
    histories: Annotated[list[Ids], Field(min_length=1, max_length=MAX_IDS)] | None = None
    weights: Annotated[list[FiniteFloat], Field(max_length=MAX_IDS)] | None = None

    @property
    def is_batch(self) -> bool:
        return bool(self.users or self.histories)

    def arguments(self, model: Model) -> dict[str, Any]:
        is_single = self.user is not None or vars(self)["history"] is not None
        if is_single + bool(self.users) + bool(self.histories) != 1:
            raise UsageError("Give either user or history (or both), or users, or histories.")
        if len(self.users or self.histories or ()) * vars(self)["n"] > MAX_ROWS:
            raise UsageError(f"A batch gives at most {MAX_ROWS:,} rows. Lower n, or send fewer at a time.")
        return _renamed(super().arguments(model), user="users")

    def is_quick(self, model: Model) -> bool:
        return _is_plain(self, "user", "history", "fallback") and len(vars(self)["history"] or ()) <= 50


@asks(Model.popular)
class Popular(Question):
    """What someone unknown would take next."""


@asks(Model.search)
class Search(Question):
    """The items that match a text, in its words or in meaning."""


@asks(Model.relate, "pairs")
class Relate(Question):
    """How close two texts are, and the topics and words that link them. Lists give a row for each pair."""

    first: Text | Texts
    second: Text | Texts


@asks(Model.word, "words")
class Word(Question):
    """A word's main topics, and under each its top items."""

    word: Id

    def arguments(self, model: Model) -> dict[str, Any]:
        return _renamed(super().arguments(model), word="words")


@asks(Model.topics)
class Topics(Question):
    """Each topic's top words and items."""

    def arguments(self, model: Model) -> dict[str, Any]:
        topics = model.view.trained.topics
        if vars(self)["n"] > (most := max(10, MAX_ROWS // topics)):
            raise UsageError(f"With {topics:,} topics, n is at most {most}. For more, use export.")
        return super().arguments(model)


@asks(Model.topic_summary)
class TopicSummary(Question):
    """A row for each topic."""


@asks(Model.themes)
class Themes(Question):
    """The few broad subjects above the topics."""


@asks(Model.prevalence, "min_users")
class Prevalence(Question):
    """The topics' shares by group or period. Groups of very few users are left out."""

    def arguments(self, model: Model) -> dict[str, Any]:
        return super().arguments(model) | {"min_users": MIN_USERS}


@asks(Model.mixtures, "ids")
class Mixtures(Question):
    """The topic mixture of one of the model's documents: a user in a log, else an item."""

    id: Id

    def arguments(self, model: Model) -> dict[str, Any]:
        return _renamed(super().arguments(model), id="ids")


class Infer(Question):
    """The topic mixtures of unseen `texts`, or of `documents`: lists of words, or of a log's item ids."""

    query = "infer"

    texts: Texts | None = None
    documents: Annotated[list[Ids], Field(min_length=1, max_length=MAX_DOCUMENTS)] | None = None
    top: Annotated[int, Field(ge=1, le=MAX_N)] | None = None

    def arguments(self, model: Model) -> dict[str, Any]:
        if (self.texts is None) == (self.documents is None):
            raise UsageError("Give either texts or documents.")
        return {"data": self.texts or self.documents, "top": self.top}


class Rows(BaseModel):
    rows: list[dict[str, str | int | float | None]] = Field(
        description="The columns of the command of that name."
    )
    notes: list[str] = Field(description="Remarks, such as unknown words that were skipped.")


class Health(BaseModel):
    status: Literal["ok"]
    loaded: str = Field(description="When the model in use was loaded.")
    checksum: str = Field(description="The SHA-256 of its file.")
    stale: bool = Field(description="Whether the file was replaced by one that cannot be used.")
    items: int
    topics: int


class Refusal(BaseModel):
    error: str
