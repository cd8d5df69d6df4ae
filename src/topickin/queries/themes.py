"""The query `themes`: the few broad subjects above the topics."""

import numpy as np

from topickin.lda.posterior import topic_shares
from topickin.queries.answer import Answer, rounded
from topickin.queries.topic_labels import theme_counts, theme_names, topic_themes, visible_themes, word_lists
from topickin.queries.topic_tables import visible_topics
from topickin.queries.view import View


def themes(view: View) -> Answer:
    """A row for each theme: its share of the tokens, its topics from the largest down, and its words."""
    shares, topics, shown = topic_shares(view.shown), visible_topics(view), visible_themes(view)
    topics = topics[np.argsort(-shares[topics], kind="stable")]
    members = [topics[topic_themes(view)[topics] == theme] for theme in shown]
    words = word_lists(view, theme_counts(view))
    return Answer(
        {
            "theme": shown.astype(np.int64) + 1,
            "name": [theme_names(view)[theme] for theme in shown],
            "share": rounded(np.array([shares[its].sum() for its in members])),
            "topics": [", ".join(map(str, its + 1)) for its in members],
            "words": [words[theme] for theme in shown],
        }
    )
