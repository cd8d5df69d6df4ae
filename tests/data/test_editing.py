import numpy as np
import pytest
from small_corpora import collective_of, columns_of, contents, corpus_of, log_of, table_of, vocabulary_of

from topickin.data.subsets import keep_documents, keep_tokens, keep_words
from topickin.data.vocabulary import choose_vocabulary
from topickin.errors import DataError

TABLE = table_of(["A", "B", "C"], stars=[1, 2, 3])
MIDDLE_OUT = np.array([True, False, True])


def test_values_and_times_follow_their_tokens():
    corpus = log_of({"1": "a", "2": "", "3": "bc"}, values=np.float32([1, 2, 3]), times=np.arange(3.0))
    kept = keep_tokens(corpus, MIDDLE_OUT)
    assert contents(kept) == {"1": ["a"], "2": [], "3": ["c"]}
    assert (kept.values.tolist(), kept.times.tolist()) == ([1, 3], [0, 2])


def test_the_table_follows_the_items():
    log = keep_words(log_of({"1": "abc", "2": "cb"}, items=TABLE), MIDDLE_OUT)
    text = keep_documents(corpus_of({"a": "xy", "b": "z", "c": "y"}, items=TABLE), MIDDLE_OUT)
    assert contents(log) == {"1": ["a", "c"], "2": ["c"]}
    assert contents(text) == {"a": ["x", "y"], "c": ["y"]}
    for corpus in (log, text):
        assert list(corpus.items.names) == ["A", "C"]
        assert columns_of(corpus) == {"stars": [1, 3]}


def documents_with_a_rare_and_a_common_word(count):
    documents = {str(n): ["common", *(f"w{(n + step) % 20}" for step in range(4))] for n in range(count)}
    documents["0"] += ["rare", "rare"]
    return documents


@pytest.mark.parametrize(
    ("count", "min_docs", "lost"),
    [(10, None, set()), (200, None, {"rare", "common"}), (200, 1, set()), (20, 2, {"rare"})],
)
def test_frequency_filters(count, min_docs, lost, caplog):
    corpus = corpus_of(documents_with_a_rare_and_a_common_word(count))
    kept = choose_vocabulary(corpus, min_docs)
    assert set(vocabulary_of(corpus)) - set(vocabulary_of(kept)) == lost
    assert len(caplog.records) == bool(lost)


@pytest.mark.parametrize("words", [lambda n: [f"only{n}"], lambda n: ["tank", "farm"]])
def test_default_filters_never_gut_a_corpus(words):
    corpus = corpus_of({str(n): words(n) for n in range(200)})
    assert contents(choose_vocabulary(corpus, None)) == contents(corpus)


def test_users_are_not_filtered():
    corpus = collective_of({"a": ["u1", "tank", "rare"], "b": ["u2", "tank"]})
    assert contents(choose_vocabulary(corpus, 2)) == {"a": ["u1", "tank"], "b": ["u2", "tank"]}


def test_a_filter_that_leaves_nothing():
    with pytest.raises(DataError, match="Lower `min_docs`"):
        choose_vocabulary(corpus_of({"a": "xy"}), 5)
