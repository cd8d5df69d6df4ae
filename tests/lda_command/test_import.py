import re

import numpy as np
import pytest

import topickin
from topickin import DataError, UsageError


def imported(folder, **options):
    return topickin.import_lda(folder, blend=False, **options)


def rewrite(path, change):
    path.write_bytes(change(path.read_text("utf-8")).encode())


@pytest.fixture
def out(lda, inputs):
    return lda(inputs / "clean.tsv", "-k", 2, "-n", 200, "-s", 200)


def test_the_model_is_the_state_with_names(out, inputs):
    model = topickin.import_lda(out, alpha=0.2, beta=0.01, items=inputs / "names.csv")
    counts = np.loadtxt(out / "f_doc_topic")[:, 1:] + 0.2
    assert model.mixtures().drop("id").to_numpy() == pytest.approx(counts / counts.sum(1, keepdims=True))
    assert model.view.shown.word_counts.dense().tolist() == np.loadtxt(out / "f_word_topic")[:, 1:].tolist()
    nearest = model.similar("101", 3)
    assert set(nearest["item"]) == {"102", "103", "104"} and '神枪手, "黎明"版' in nearest["name"]


def test_trailing_tabs_another_order_and_no_doc_topic(out):
    expected = imported(out).topics()
    (out / "f_doc_topic").unlink()
    rewrite(out / "f_token_topic", lambda text: text.replace("\n", "\t\r\n"))
    rewrite(out / "f_word_topic", lambda text: "\t\n".join(["", *sorted(text.splitlines())[::-1], ""]))
    assert imported(out).topics().equals(expected)


def test_priors_that_are_left_out_are_fitted(lda):
    random = np.random.default_rng(0)
    rows = [
        [f"d{document}", f"w{topic}-{random.integers(5)}", str(topic + 1)]
        for document, mixture in enumerate(random.dirichlet([1.5] * 4, 400))
        for topic in random.choice(4, 30, p=mixture)
    ]
    out = lda(rows, "-k", 4, "-n", 0)
    priors = imported(out, beta=0.5).view.shown.priors
    assert priors.alpha == pytest.approx([1.5] * 4, rel=0.2) and priors.beta.tolist() == [0.5]
    apart = imported(out, alpha=0.3).view.shown.priors
    assert apart.alpha.tolist() == [0.3] * 4
    out = lda([[doc, f"w{random.integers(20)}", topic] for doc, _, topic in rows], "-k", 4, "-n", 0)
    assert imported(out).view.shown.priors.beta[0] > 5 * apart.beta[0]  # now all topics share their words


@pytest.mark.parametrize(("kind", "users"), [("uid", None), ("用户", None), ("fans", "fans")])
def test_the_users_of_a_collective_run_are_private(lda, token_rows, kind, users):
    rows = [[doc, word, kind if its == "uid" else its] for doc, word, its in token_rows[2]]
    model = imported(lda(rows, "-t", 2, "-k", 2, "-n", 50), users=users)
    assert not model.topics(100)["word"].str.starts_with("u").any()
    corpus = model.view.corpus
    labels = [[word, kind.name] for kind in corpus.modalities for word in kind.vocabulary]
    tokens = zip(corpus.token_documents(), corpus.words, strict=True)
    assert sorted([corpus.documents[doc], *labels[word]] for doc, word in tokens) == sorted(rows)
    assert model.recommend("u甲0", 2).height == model.search("甲1", 2).height == 2


def test_kinds_without_users(lda, token_rows, caplog):
    out = lda([[doc, word, kind[1:]] for doc, word, kind in token_rows[2]], "-t", 2, "-k", 2)
    assert set(imported(out).topics()["kind"]) == {"ag", "id", "item"} and "`users`" in caplog.text
    with pytest.raises(UsageError, match="one of the kinds ag, id"):
        imported(out, users="fans")


def test_topics_keep_their_time(lda, token_rows):
    model = imported(lda(token_rows[3], "-t", 3, "-k", 2, "-n", 60))
    assert sorted(peak[:4] for peak in model.topic_summary()["peak"]) == ["2001", "2015"]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("f_token_topic", lambda text: text[: text.rindex("\n", 0, -1) + 1], r"line \d+: the counts of"),
        ("f_token_topic", lambda text: text[:-2], "no topic in 1 row"),
        ("f_token_topic", lambda text: text[:-2] + "3\n", "line 40: the topic '3'"),
        ("f_token_topic", lambda text: "a\tb\n", "2 fields"),
        ("f_word_topic", lambda text: text.partition("\n")[2], "has no row for"),
        ("f_word_topic", lambda text: text + "999\t1\t0\n", "line 9: the counts of '999'"),
        ("f_word_topic", lambda text: text + "999\t1\n", "line 9: not 2 counts"),
        ("f_word_topic", lambda text: "", "no data rows"),
        ("f_doc_topic", lambda text: text.replace("\t", "\t1", 1), "f_doc_topic, line 1"),
    ],
)
def test_files_that_disagree(out, name, change, message):
    rewrite(out / name, change)
    with pytest.raises(DataError, match=message):
        imported(out)


def test_missing_files_and_wrong_options(out):
    for options in ({"min_users": 2}, {"users": "uid"}, {"name": "title"}):
        with pytest.raises(UsageError):
            imported(out, **options)
    with pytest.raises(DataError, match="no such folder"):
        imported(out / "absent")
    (out / "f_word_topic").unlink()
    with pytest.raises(DataError, match="has no f_word_topic"):
        imported(out)


def test_the_c_programs_null_markers_are_ids(inputs, lda):
    folder = inputs / "c-output-null"
    corpus = imported(folder).view.corpus
    assert len(corpus.words) == 2402 and "NULL" in list(corpus.documents) and "\\N" in list(corpus.item_ids)
    again = lda(folder / "f_token_topic", "-k", 4, "-n", 0)
    assert (again / "f_token_topic").read_bytes() == (folder / "f_token_topic").read_bytes()


def test_ids_are_read_as_they_stand(lda):
    ids = ["x^", "a", '"a"', '"a', 'a"', "a ", " a", "a\u3000", "\u3000", "1e+10", "7.0", "7", "N/A", 'x\\"y']
    out = lda([[document, word] for document in ids for word in ids], "-k", 2)
    corpus = imported(out).view.corpus
    assert list(corpus.documents) == list(corpus.item_ids) == ids


def test_the_c_program_may_have_kept_a_carriage_return(out):
    expected = imported(out).topics()
    for name in ("f_token_topic", "f_word_topic"):
        rewrite(out / name, lambda text: re.sub(r"(?m)(^|\t)([12]0[1-4])\t", "\\1\\2\r\t", text))
    assert imported(out).topics().equals(expected)
