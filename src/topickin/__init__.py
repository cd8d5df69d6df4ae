"""Fast LDA topic models, and the recommendations built on them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from topickin.errors import (
    ClusterError,
    DataError,
    ModelFileError,
    OutputError,
    TopickinError,
    UnknownIdError,
    UsageError,
)

if TYPE_CHECKING:
    from topickin.api.evaluating import evaluate
    from topickin.api.importing import import_lda
    from topickin.api.training import train
    from topickin.model import Model, load
    from topickin.storage.lock import locked

__all__ = [
    "ClusterError",
    "DataError",
    "Model",
    "ModelFileError",
    "OutputError",
    "TopickinError",
    "UnknownIdError",
    "UsageError",
    "evaluate",
    "import_lda",
    "load",
    "locked",
    "train",
]

_HOMES = {
    "Model": "model",
    "load": "model",
    "locked": "storage.lock",
    "train": "api.training",
    "evaluate": "api.evaluating",
    "import_lda": "api.importing",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `topickin --help` loads no NumPy and a query loads no sampler.
    if name not in _HOMES:
        raise AttributeError(f"module 'topickin' has no attribute {name!r}")
    return getattr(import_module(f"topickin.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
