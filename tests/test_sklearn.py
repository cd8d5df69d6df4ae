import pickle

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from topickin.demo_store import make_store
from topickin.sklearn import LDA

TOPICS = np.kron(np.eye(4), np.full(10, 0.1))


@pytest.fixture(scope="module")
def counts():
    generator = np.random.default_rng(0)
    return generator.multinomial(60, generator.dirichlet(np.full(4, 0.2), 200) @ TOPICS)


@pytest.fixture(scope="module")
def model(counts):
    return LDA(4, random_state=0).fit(counts)


@parametrize_with_checks([LDA(max_iter=20)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_planted_topics_are_recovered(model):
    found = model.components_ / model.components_.sum(axis=1, keepdims=True)
    assert (np.sqrt(TOPICS) @ np.sqrt(found).T).max(axis=1).min() > 0.95
    assert model.get_feature_names_out().tolist() == ["lda0", "lda1", "lda2", "lda3"]


def test_the_seed_decides_the_result_and_threads_and_storage_do_not(model, counts):
    again = LDA(4, random_state=0, n_jobs=1).fit(csr_array(counts))
    assert np.array_equal(again.components_, model.components_)
    assert not np.array_equal(LDA(4, random_state=1).fit(counts).components_, model.components_)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).transform(counts), model.transform(counts))


def test_given_priors_and_sweeps_are_kept(counts):
    model = LDA(3, doc_topic_prior=0.3, topic_word_prior=0.2, max_iter=40).fit(counts)
    assert (model.doc_topic_prior_.tolist(), model.topic_word_prior_, model.n_iter_) == ([0.3] * 3, 0.2, 40)


def test_an_empty_document_gets_the_prior(model):
    alpha = model.doc_topic_prior_
    assert model.transform(np.zeros((1, 40)))[0] == pytest.approx(alpha / alpha.sum())


@pytest.mark.parametrize("scale", [1, 0.37])
def test_perplexity_follows_from_the_score(model, counts, scale):
    counts = counts * scale
    assert model.perplexity(counts) == pytest.approx(np.exp(-model.score(counts) / counts.sum()))
    assert 10 < model.perplexity(counts) < 25


@pytest.mark.parametrize("most", [1, None])
def test_the_unit_of_small_weights_changes_no_mixture(counts, most):
    counts = csr_array(counts).toarray().clip(0, most)
    small, tiny = (LDA(4, max_iter=50, random_state=0).fit_transform(counts / unit) for unit in (2**8, 2**20))
    np.testing.assert_allclose(tiny, small, atol=1e-4)
    assert tiny.max(axis=1).mean() > 0.5


def test_a_grid_search_finds_the_planted_number_of_topics(counts):
    estimator = LDA(doc_topic_prior=0.2, max_iter=100, random_state=0)
    search = GridSearchCV(estimator, {"n_components": [2, 4, 40]}, cv=2).fit(counts)
    assert search.best_params_ == {"n_components": 4}


@pytest.mark.parametrize("vectorizer", [CountVectorizer, TfidfVectorizer])
def test_a_pipeline_classifies_by_topics(vectorizer):
    apps = make_store()[1]
    pipeline = make_pipeline(vectorizer(), LDA(16, max_iter=100, random_state=0), LogisticRegression(C=100))
    scores = cross_val_score(pipeline, apps["description"].to_list(), apps["category"].to_list(), cv=3)
    assert scores.mean() > 0.6


@pytest.mark.parametrize(
    "wrong",
    [{"n_components": 0}, {"doc_topic_prior": -1}, {"max_iter": 1.5}, {"random_state": -1}, {"n_jobs": 0}],
)
def test_a_wrong_parameter_is_named(counts, wrong):
    with pytest.raises(ValueError, match=f"^{next(iter(wrong))} must be"):
        LDA(**wrong).fit(counts)
