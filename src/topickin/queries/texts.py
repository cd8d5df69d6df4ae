"""Moved to `search`, `word` and `query_text`."""

from topickin.queries.query_text import QUERY_PRIOR, query_bag, query_profile
from topickin.queries.search import search
from topickin.queries.word import word

__all__ = ["QUERY_PRIOR", "query_bag", "query_profile", "search", "word"]
