import numpy as np
import pytest
from sampling import generated, numbered

from topickin.data.sparse_rows import SparseRows
from topickin.lda.backend import thread_backend
from topickin.lda.gibbs.plan import Plan
from topickin.lda.gibbs.starts import CoarseTopics

CORPUS = numbered(generated(200, 20))
WORDS, PARENTS, TOPICS = CORPUS.modality_starts[-1], 3, 8


def test_a_words_choices_follow_its_counts():
    choices = CoarseTopics.of(SparseRows.from_dense(np.float32([[3, 0, 1], [0, 0, 0], [0, 2, 0]])), 0).choices
    shares = [np.bincount(row, minlength=3) / len(row) for row in choices]
    assert shares[0].tolist() == [0.75, 0, 0.25] and shares[2].tolist() == [0, 1, 0]
    assert shares[1].all()


@pytest.mark.parametrize("rows_are_documents", [True, False])
def test_coarse_topics_are_split_by_document(rows_are_documents):
    parents = np.arange(WORDS) % PARENTS
    coarse = CoarseTopics.of(SparseRows.singles(parents, PARENTS), 0)
    plan = Plan(TOPICS, 2, 8, False, rows_are_documents)
    sampler = thread_backend(CORPUS, None, plan, 0, 1)
    sampler.start(2, coarse=[coarse])
    topics, documents = sampler.assignments(0), CORPUS.token_documents()
    assert set(topics) == set(range(TOPICS))
    np.testing.assert_array_equal(topics % PARENTS, parents[CORPUS.words])
    pairs = [set(zip(documents, each, strict=True)) for each in (topics, topics % PARENTS)]
    assert len(pairs[0]) == len(pairs[1])
    assert (sampler.assignments(1) % PARENTS != parents[CORPUS.words]).any()
