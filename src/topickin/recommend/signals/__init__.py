"""The signals. To add one, write a subclass of `Signal` in a file of its own and list it here."""

from topickin.recommend.signals.base import Signal
from topickin.recommend.signals.ease import Ease
from topickin.recommend.signals.item_age import ItemAge
from topickin.recommend.signals.popularity import Popularity
from topickin.recommend.signals.random_walk import RandomWalk
from topickin.recommend.signals.recent_walk import RecentWalk
from topickin.recommend.signals.repeats import Repeats
from topickin.recommend.signals.sequence import Sequence
from topickin.recommend.signals.text import Text
from topickin.recommend.signals.topics import Topics
from topickin.recommend.signals.trend import Trend

SIGNALS: list[type[Signal]] = [
    Ease,
    Sequence,
    RandomWalk,
    RecentWalk,
    Trend,
    ItemAge,
    Repeats,
    Topics,
    Popularity,
    Text,
]
"""The slowest to fit come first, since they are fitted side by side."""
