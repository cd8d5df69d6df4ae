"""Which words a corpus of raw texts ends up with."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from topickin.data.reading import words as reading
from topickin.data.reading.new_data import read_like
from topickin.data.reading.read import read_corpus
from topickin.data.recipe import ReadOptions
from topickin.data.vocabulary import split_vocabulary, with_all_words
from topickin.text.inflections import inflection_keys


def corpus_of(texts, **options):
    return read_corpus(list(texts), ReadOptions(**options))


def words_of(corpus):
    return set(corpus.modalities[0].vocabulary)


def documents_of(corpus):
    words = corpus.modalities[0].vocabulary
    return [sorted(words.take(own)) for own in np.split(corpus.words, corpus.indptr[1:-1])]


def filler(count, length=8):
    """Texts on ten subjects of 30 words each."""
    generator = np.random.default_rng(0)
    return [" ".join(f"s{n % 10}w{w}" for w in generator.integers(30, size=length)) for n in range(count)]


@pytest.mark.parametrize(
    "forms",
    ["gun guns", "carry carries carried carrying", "run runs running ran", "class classes", "wifi wi-fi"],
)
def test_inflections_are_one_word(forms):
    assert len(set(inflection_keys(forms.split()))) == 1


@pytest.mark.parametrize(
    "words", ["universe university", "new news", "hoping hopping", "play player", "car care"]
)
def test_other_words_stay_apart(words):
    assert len(set(inflection_keys(words.split()))) == 2


def test_a_word_is_shown_in_its_commonest_form():
    texts = ["guns and a weapon", "guns, weapons", "gun weapon"]
    assert documents_of(corpus_of(texts)) == [["guns", "weapon"]] * 3
    assert words_of(corpus_of(texts, stem=False)) == {"gun", "guns", "weapon", "weapons"}
    assert words_of(corpus_of(texts, stop_words=["gun"])) == {"weapon"}
    assert words_of(corpus_of(texts, dictionary=["weapons"])) == {"guns", "weapon", "weapons"}


def test_new_texts_take_the_forms_of_the_model():
    new = read_like(["gun gun gunned tanks"], corpus_of(["guns", "doll"]), ReadOptions())
    assert documents_of(new) == [["guns", "guns", "guns", "tanks"]]


def test_phrases_stay_whole_and_mere_fellow_words_do_not():
    texts = filler(300)
    texts[::10] = [f"{text} tower defense" for text in texts[::10]]
    texts[1::10] = [f"{text} League of Legends" for text in texts[1::10]]
    texts[2] += " tower. Defense, tower defenses"
    corpus = corpus_of(texts, min_docs=1)
    assert {word for word in words_of(corpus) if " " in word} == {"tower defense", "league of legends"}
    assert {"tower", "defense", "tower defense"} <= set(documents_of(corpus)[2])


def test_a_word_in_every_text_leaves_only_if_it_is_all_through_them(caplog):
    short, long = ([f"war {text} war" for text in filler(100, length)] for length in (8, 1_000))
    assert "war" not in words_of(corpus_of(short))
    assert "(war)" in caplog.text
    assert "war" in words_of(corpus_of(long))
    assert "war" in words_of(corpus_of(short, max_docs=1))
    assert "war" not in words_of(corpus_of(long, max_docs=0.5))


def test_boilerplate_leaves_the_topics_but_a_repeated_sentence_on_one_subject_stays():
    texts = filler(400)
    texts[::3] = [f"{text}. Fixed bugs and improved stability." for text in texts[::3]]
    texts[1::10] = [f"{text}. Lullabies for toddlers." for text in texts[1::10]]
    kept = " ".join(words_of(corpus_of(texts)))
    assert "lullabies" in kept
    assert not any(word in kept for word in ("fixed", "bugs", "improved", "stability"))
    assert "bugs" in " ".join(words_of(corpus_of(texts, min_docs=1)))


@pytest.mark.parametrize("threads", [1, 3])
def test_batches_and_helper_processes_change_nothing(monkeypatch, threads):
    texts = ["", *filler(50), "guns 2015 gun", "用狙击枪瞄准敌人"]
    whole = corpus_of(texts)
    monkeypatch.setattr(reading, "_BATCH_BYTES", 500)
    monkeypatch.setattr(reading, "_BYTES_PER_CUTTER", 500)
    batched = corpus_of(texts, threads=threads)
    assert batched.modalities == whole.modalities
    np.testing.assert_equal((batched.indptr, batched.words), (whole.indptr, whole.words))


@given(st.lists(st.lists(st.sampled_from(["tank", "doll", "ship", "kite", "2048"]), max_size=4), max_size=6))
def test_words_that_were_left_out_come_back(lists):
    lists = [["tank"], ["tank", "7"], *lists]
    corpus = corpus_of(map(" ".join, lists), min_docs=2)
    full, origins = with_all_words(corpus)
    assert documents_of(full) == list(map(sorted, lists))
    again, kept = split_vocabulary(full, 2, None)
    assert documents_of(again) == documents_of(corpus)
    assert origins[kept].tolist() == list(range(len(corpus.words)))
