"""A log reads the same from every layout of a corpus, and its cuts hold out the right rows."""

from dataclasses import replace

import numpy as np
import pytest

from topickin.data import splits
from topickin.data.corpus import Corpus, Modality
from topickin.data.id_map import IdMap
from topickin.data.interactions import Interactions

USERS, ITEMS = IdMap.of("ab"), IdMap.of("xyz")


def corpus_of(documents, modalities, indptr, words, times):
    return Corpus(
        documents, modalities, np.array(indptr), np.array(words, np.uint32), times=np.array(times, float)
    )


# a took z, x, z at the times 1, 2, 5; b took y, x at 3, 5.
PLAIN = corpus_of(USERS, (Modality("items", "items", ITEMS),), [0, 3, 5], [0, 2, 2, 1, 0], [2, 5, 1, 3, 5])
COLLECTIVE = corpus_of(
    ITEMS,
    (Modality("users", "users", USERS), Modality("text", "words", IdMap.of(["word"]))),
    [0, 3, 4, 6],
    [1, 0, 2, 1, 0, 0],
    [5, 2, 0, 3, 5, 1],
)


@pytest.mark.parametrize("corpus", [PLAIN, COLLECTIVE])
def test_each_users_rows_come_oldest_first(corpus):
    log = Interactions.of(corpus)
    assert (log.items.tolist(), log.times.tolist(), log.dated) == ([2, 0, 2, 1, 0], [1, 2, 5, 3, 5], True)
    assert log.matrix().dense().tolist() == [[1, 0, 2], [1, 1, 0]]
    assert log.is_first().tolist() == [True, True, False, True, True]
    assert log.take(np.array([1])).items.tolist() == [1, 0]
    assert corpus.times[log.token_mask(log.times == 5, corpus)].tolist() == [5, 5]


def test_the_dates_of_items_are_no_times_of_rows():
    assert Interactions.of(replace(PLAIN, times=PLAIN.words + 2000.0)).times is None


def test_cuts():
    log = Interactions.of(PLAIN)
    assert log.times[splits.by_time(log, 0.1)].tolist() == [5, 5]
    assert not splits.by_time(replace(log, times=np.ones(5)), 0.5).any()
    assert log.keep(~splits.by_last_item(log, 2)).items.tolist() == [2, 1]
    masks = np.array([splits.at_random(log, 0.5, np.random.default_rng(seed)) for seed in range(20)])
    assert (masks[:, 0] == masks[:, 2]).all()  # a repeat goes with its pair
    assert 0.3 < masks.mean() < 0.7
