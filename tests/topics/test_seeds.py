"""Topics that gather round the user's words."""

import numpy as np
import pytest
import variants
from planted_subjects import SUBJECTS, table, train

import topickin

SEEDS = {"Eating": ["food0w0", "FOOD1w0", "food2w0"], "Sport": ["sport0w0", "sport1w0", "sport2w0", "xyzzy"]}


def test_seeded_topics_come_first_with_their_names_and_survive_an_update(caplog):
    model = train(topics=len(SUBJECTS), seeds=SEEDS)
    assert "1 unknown seed: xyzzy" in caplog.text
    for each in (model, model.update(table(100, seed=1))):
        assert each.topic_summary()["name"][:2].to_list() == ["Eating", "Sport"]
        found = each.infer(["food1w5 food2w6", "sport0w3 sport2w4", "money1w1 money0w2"], top=1)
        assert found["topic"].to_list() == [1, 2, 3]


def test_the_prior_is_not_counted_as_data():
    model = train(seeds=SEEDS, sweeps=12, chains=1)
    np.testing.assert_allclose(
        model.view.shown.word_counts.row_sums(), np.bincount(model.view.corpus.words), rtol=1e-5
    )


def test_a_table_of_seeds_names_items_by_id_or_by_name(saved):
    apps = variants.store()[2].sort("installs", descending=True)
    first, second = apps.row(0, named=True), apps.filter(category="shooter").row(3, named=True)
    path = saved(f"name\titem\nOne\t{first['item_id']}\nTwo\t{second['name']}\n")
    model = variants.train("log", seeds=path, blend=False)
    assert [model.word(item["item_id"], 1)["topic_name"][0] for item in (first, second)] == ["One", "Two"]


def test_seeds_hold_in_a_collective_model_on_any_number_of_threads(tmp_path):
    one, two = (
        variants.train("collective", seeds={"Guns": ["snipers"]}, blend=False, threads=n) for n in (1, 2)
    )
    assert one.word("sniper", 1)["topic_name"][0] == "Guns"
    assert variants.saved_bytes(one, tmp_path) == variants.saved_bytes(two, tmp_path)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"seeds": {"Nothing": ["xyzzy"]}}, topickin.DataError),
        ({"seeds": SEEDS, "topics": 1}, topickin.UsageError),
        ({"seeds": {"Empty": []}}, topickin.UsageError),
        ({"seeds": ["food0w0"]}, topickin.UsageError),
        ({"seeds": 5}, topickin.UsageError),
        ({"seeds": {"\x1b[2J": ["food0w0"]}}, topickin.UsageError),
    ],
    ids=str,
)
def test_wrong_seeds_are_refused(options, error):
    with pytest.raises(error, match="`seeds`"):
        train(**options)
