import numpy as np
import pytest
from sampling import generated, numbered

from topickin.data.bag_of_words import word_bags
from topickin.lda.inference import fold_in, pad_topics


@pytest.mark.parametrize("topics", [1, 5, 21])
def test_a_document_folds_in_the_same_in_any_batch(topics):
    bags = word_bags(numbered([*generated(30, 15), []], [60]))
    fit, alpha = (
        pad_topics(np.random.default_rng(0).dirichlet(np.full(60, 0.3), topics).T),
        np.full(topics, 0.1),
    )
    together = fold_in(bags, fit, alpha)
    alone = np.concatenate([fold_in(bags.take(np.array([row])), fit, alpha) for row in range(len(bags))])
    np.testing.assert_array_equal(together, alone)
    np.testing.assert_allclose(together.sum(axis=1), bags.row_sums(), rtol=1e-4)


def test_one_token_is_shared_by_bayes_rule():
    fit, alpha = np.array([[0.6, 0.1], [0.4, 0.9]]), np.array([0.1, 0.3])
    counts = fold_in(word_bags(numbered([[0]], [2])), pad_topics(fit), alpha)
    np.testing.assert_allclose(counts, [[2 / 3, 1 / 3]], rtol=1e-6)


def test_a_long_document_gives_back_its_mixture():
    random, mixture = np.random.default_rng(0), np.array([0.6, 0.3, 0.1, 0])
    by_topic = random.dirichlet(np.full(100, 0.1), 4)
    bags = word_bags(numbered([random.choice(100, 5000, p=mixture @ by_topic)], [100]))
    counts = fold_in(bags, pad_topics(by_topic.T + 1e-9), np.full(4, 0.1))
    np.testing.assert_allclose(counts[0] / 5000, mixture, atol=0.03)
