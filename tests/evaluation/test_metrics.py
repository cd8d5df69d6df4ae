import numpy as np
import pytest
from sklearn.metrics import ndcg_score

import topickin
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best
from topickin.evaluation import baselines, metrics
from topickin.evaluation.perplexity import perplexity
from topickin.evaluation.tasks import AlikeTask, Task
from topickin.lda.coherence import npmi
from topickin.queries.topics import topic_coherence
from topickin.queries.view import View
from topickin.training.public import public_model


def rows(*lists, width=20):
    columns = np.array([column for each in lists for column in each], np.uint32)
    return SparseRows(np.cumsum([0, *map(len, lists)]), columns, np.ones(len(columns), np.float32), width)


def test_ndcg_agrees_with_scikit_learn():
    generator = np.random.default_rng(0)
    scores = generator.random((50, 60), np.float32)
    hidden = generator.random(scores.shape) < np.linspace(0.02, 0.5, 50)[:, None]
    hidden[:, 0] = True
    ours = metrics.ndcg(best(scores, 10), SparseRows.from_dense(hidden))
    assert ours.mean() == pytest.approx(ndcg_score(hidden, scores, k=10))


def test_recall_counts_short_and_empty_lists():
    assert metrics.recall(rows([3, 1], [], [5]), rows([1, 2], [3], [5])).tolist() == [0.5, 0, 1]


def test_intervals_hold_the_true_mean_95_times_in_100():
    samples = np.random.default_rng(0).beta(2, 3, (1_000, 40))
    assert 0.93 < np.mean([each.low <= 0.4 <= each.high for each in map(metrics.mean, samples)]) < 0.97


def test_coverage_counts_each_item_once():
    coverage = metrics.distinct_share(rows([0, 1], [1, 2], [1]), 20)
    assert coverage.low < coverage.value == 0.15 < coverage.high


def test_alike_skips_unlabelled_neighbours_and_counts_empty_places_as_misses():
    labels, asked = rows([0, 1], [1], [], [0, 1]), rows([0], [3], width=4)
    task = AlikeTask("alike", asked.columns, asked, asked, labels.take(asked.columns), labels=labels)
    measured = task.measure(rows([1, 2, 3], [0], width=4))["jaccard@10"]
    assert measured.value == pytest.approx(((0.5 + 1) / 2 + 1 / 3) / 2)


def test_npmi_of_inseparable_independent_and_separate_words():
    documents = rows([0, 1, 2, 4, 5], [0, 1, 4, 5], [2, 3, 4, 5], [3, 4, 5], [])
    topics = rows([0, 1], [0, 2], [0, 3], [4, 5], [0], [0, 9])
    assert npmi(topics, documents) == pytest.approx([1, 0, -1, 1, 0, -1])


def test_a_public_log_model_has_no_coherence(store):
    view = topickin.train(store[0], topics=8, sweeps=60, chains=1, blend=False).view
    assert topic_coherence(view).shape == (8,)
    assert topic_coherence(view).mean() > 0.2
    assert topic_coherence(View(public_model(view.trained))) is None


def test_even_guessing_has_the_vocabulary_as_its_perplexity():
    fit = np.full((20, 3), 1 / 20, np.float32)
    assert perplexity(rows([1], [2, 3]), rows([4, 5], [6]), fit, np.ones(3)).value == pytest.approx(20)


def test_hidden_words_do_not_shape_the_mixture():
    fit = np.array([[0.999, 0.001], [0.001, 0.999]], np.float32)
    first, second = rows([0], [0], width=2), rows([1], [1], width=2)
    assert perplexity(first, first, fit, np.full(2, 0.01)).value < 1.1
    assert perplexity(first, second, fit, np.full(2, 0.01)).value > 50


@pytest.mark.parametrize("one_item", [False, True])
@pytest.mark.parametrize("allowed", [None, np.arange(30) % 3 > 0])
def test_ranking_by_products_equals_the_dense_formula(one_item, allowed):
    generator = np.random.default_rng(0)
    table, owned = (1.0 * (generator.random(shape) < 0.15) for shape in ((30, 80), (6, 30)))
    owned = np.eye(6, 30) if one_item else owned
    asked = SparseRows.from_dense(owned)
    task = Task("user", np.arange(6), Interactions.from_matrix(asked), asked, asked, allowed)
    scores = owned @ table @ table.T * (1 - owned) * (1 if allowed is None else allowed)
    found = baselines.by_products(SparseRows.from_dense(table), task)
    np.testing.assert_equal(found.arrays, best(scores.astype(np.float32), 10).arrays)
