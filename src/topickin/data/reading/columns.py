"""The old home of `gathering`."""

from topickin.data.reading.gathering import Coded, Gatherer

__all__ = ["Coded", "Gatherer"]
