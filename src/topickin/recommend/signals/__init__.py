"""The signals. To add one, write a subclass of `Signal` in a file of its own and list it here."""

from topickin.recommend.signals.base import Signal
from topickin.recommend.signals.ease import Ease
from topickin.recommend.signals.popularity import Popularity
from topickin.recommend.signals.random_walk import RandomWalk
from topickin.recommend.signals.text import Text
from topickin.recommend.signals.topics import Topics

SIGNALS: list[type[Signal]] = [Ease, RandomWalk, Topics, Popularity, Text]
"""The slowest to fit come first, since they are fitted side by side."""
