import pytest

import topickin

QUICK = {"topics": 8, "sweeps": 80, "chains": 2, "blend": False}


def test_words_that_keep_company_are_closer_than_others_of_their_topic():
    fruit = [["apple", "jobs", "phone"]] * 20 + [["laptop", "chip", "phone"]] * 20
    model = topickin.train([*fruit, *[["goal", "match", "team"]] * 40], **QUICK | {"topics": 2})
    apple, laptop, goal = (model.relate("jobs", other)["score"][0] for other in ("apple", "laptop", "goal"))
    assert apple > laptop > goal
    assert model.relate("apple", "jobs")["score"][0] == pytest.approx(apple)
