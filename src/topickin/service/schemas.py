"""What a request may hold and what an answer looks like: the service's limits and its OpenAPI schema."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from topickin.queries.similar import Measure

MAX_BODY_BYTES = 2**20
MAX_QUERY_BYTES = 2**15
MAX_N = 1_000
MAX_TOPIC_ROWS = 100_000
MAX_HISTORY = 1_000
MAX_DOCUMENTS = 100

Id = Annotated[str, Field(max_length=1_000)]
Text = Annotated[str, Field(max_length=20_000)]
Ids = Annotated[list[Id], Field(min_length=1, max_length=MAX_HISTORY)]
Length = Annotated[int, Field(ge=1, le=MAX_N, description="The length of each list.")]
Where = Annotated[
    str | None, Field(max_length=10_000, description="An SQL condition that the results must meet.")
]


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt `where` must not pass as no filter


class Similar(Question):
    item: Id
    n: Length = 10
    by: Measure = "alike"
    where: Where = None


class Recommend(Question):
    """Give `user` or `history`."""

    user: Id | None = None
    history: Ids | None = None
    n: Length = 10
    where: Where = None
    explain: bool = False
    blend: bool = True


class Search(Question):
    text: Text
    n: Length = 10
    where: Where = None


class Relate(Question):
    first: Text
    second: Text


class Word(Question):
    word: Id
    n: Length = 10


class Topics(Question):
    n: Length = 10
    kind: Id | None = None


class Infer(Question):
    """Give `texts`, or `documents` as lists of words. For a log, a document is a list of item ids."""

    texts: Annotated[list[Text], Field(min_length=1, max_length=MAX_DOCUMENTS)] | None = None
    documents: Annotated[list[Ids], Field(min_length=1, max_length=MAX_DOCUMENTS)] | None = None


class Answer(BaseModel):
    rows: list[dict[str, str | int | float]] = Field(description="The columns of the command of that name.")
    notes: list[str] = Field(description="Remarks, such as unknown words that were skipped.")


class Health(BaseModel):
    status: Literal["ok"]
    loaded: str = Field(description="When the model in use was loaded.")
    stale: bool = Field(description="Whether the file was replaced by one that cannot be used.")
    items: int
    topics: int


class Refusal(BaseModel):
    error: str
