"""Errors that users can act on. Each message names the cause and the remedy.

A message or a note names an option by its Python parameter, in backticks: `min_docs`, `min_docs=1`,
`format="tokens"` or `header=True`. The command line rewords these as flags.
"""


class TopickinError(Exception):
    """The base of every error that topickin raises on purpose."""

    exit_status = 1


class UsageError(TopickinError, ValueError):
    """A wrong call: an option out of range, or a query that has no meaning for this model."""

    exit_status = 2


class DataError(TopickinError, ValueError):
    """Input that cannot be read, or that holds nothing to work on."""


class ModelFileError(DataError):
    """A model or checkpoint that is missing, damaged or from a newer release."""


class UnknownIdError(DataError):
    """An item, user or word that the model does not hold."""


class OutputError(TopickinError):
    """A result that cannot be written."""


class ClusterError(TopickinError):
    """A cluster that cannot be reached, or that keeps losing its workers."""
