"""The query `search`: the items that best match a text."""

from topickin.data.bag_of_words import tfidf
from topickin.lda.options import checked
from topickin.queries.answer import Answer, Lookup
from topickin.queries.item_vectors import neighbour_index, word_idf
from topickin.queries.query_text import query_bag, query_profile
from topickin.queries.view import View, allowed_items


def search(view: View, text: str, n: int = 10, where: str | None = None) -> Answer:
    """The items closest to a text."""
    view.require_words("search")
    n, bag = checked("n", n), query_bag(view, text)
    ranked = neighbour_index(view).of_text(
        query_profile(view, bag), tfidf(bag, word_idf(view)), n, allowed_items(view, where)
    )
    return view.lists(Lookup.of_query(text), ranked)
