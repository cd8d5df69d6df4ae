"""The public functions: their declarations, their examples, and calls with wrong types."""

import doctest
import inspect

import numpy as np
import pytest
from variants import trained

import topickin
from topickin.api.lda import run_lda
from topickin.api.parameters import parameters_of
from topickin.demo_store import make_store
from topickin.sklearn import LDA

FUNCTIONS = [function for name in topickin.__all__ if inspect.isfunction(function := getattr(topickin, name))]
METHODS = [method for name, method in vars(topickin.Model).items() if not name.startswith("_")]


def named(function):
    return function.__name__


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    folder, (log, apps) = tmp_path_factory.mktemp("examples"), make_store()
    log.write_csv(folder / "installs.tsv", separator="\t")
    apps.write_csv(folder / "apps.tsv", separator="\t")
    topickin.train(log, items=apps, text="description", topics=8, sweeps=60, output=folder / "demo.tk")
    run_lda(folder / "installs.tsv", folder / "output", topics=8, resume=1)
    return folder


@pytest.mark.parametrize("public", [*FUNCTIONS, *METHODS, topickin.Model, LDA], ids=named)
def test_it_has_an_example_that_runs(public, demo_folder, monkeypatch):
    monkeypatch.chdir(demo_folder)
    names = {"topickin": topickin, "model": topickin.load("demo.tk"), "LDA": LDA}
    examples = doctest.DocTestParser().get_doctest(public.__doc__, names, public.__name__, None, None)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted and not failed


@pytest.mark.parametrize("public", [f for f in FUNCTIONS + METHODS if f.__name__ != "stream"], ids=named)
def test_each_parameter_is_named_typed_and_documented(public):
    for name, declared in inspect.signature(public).parameters.items():
        assert declared.kind != declared.VAR_KEYWORD
        assert name == "self" or declared.annotation is not declared.empty
    parameters = parameters_of(public, topickin.Model.similar, topickin.train)
    assert [name for name, parameter in parameters.items() if not parameter.help] == []


@pytest.mark.parametrize(
    ("parameter", "call"),
    [
        ("text", lambda model: model.search(None)),
        ("text", lambda model: model.search(["dragon"])),
        ("where", lambda model: model.similar("game-10001", where=5)),
        ("n", lambda model: model.topics("3")),
        ("n", lambda model: model.topics(True)),
        ("by", lambda model: model.similar("game-10001", by="best")),
        ("blend", lambda model: model.recommend(blend="no")),
        ("min_users", lambda _: topickin.train([["a"]], min_users="5")),
        ("topics", lambda _: topickin.train([["a"]], topics="many")),
        ("path", lambda _: topickin.load(None)),
    ],
)
def test_a_wrong_type_names_the_parameter(parameter, call):
    with pytest.raises(topickin.UsageError, match=f"`{parameter}` must be"):
        call(trained("collective"))


def test_an_unknown_option_gets_a_suggestion():
    with pytest.raises(topickin.UsageError, match="Did you mean 'topics'"):
        topickin.train([["a"]], topcs=2)


def test_numpys_numbers_are_numbers():
    model = trained("collective")
    assert len(model.recommend("person-u0001", np.int64(3), explain=np.True_)) == 3
