"""After any run of rows, item tables and removals, a model holds what training on the final data gives."""

from collections import Counter

import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import topickin
from topickin.data.vocabulary import with_all_words

QUICK = {"topics": 2, "sweeps": 2, "chains": 1, "blend": False}
USERS, ITEMS = (st.sampled_from([f"{letter}{n}" for n in range(4)]) for letter in "ui")
WORDS = st.lists(st.sampled_from(["tank", "gun", "doll", "pink"]), min_size=1, max_size=3).map(" ".join)
ROWS = st.dictionaries(st.tuples(USERS, ITEMS, st.integers(1, 2)), st.integers(1, 3), min_size=1, max_size=5)
TABLE = st.dictionaries(ITEMS, st.tuples(st.sampled_from(["Ace", "Bee"]), WORDS), min_size=1)
STEP = st.fixed_dictionaries(
    {},
    optional={
        "rows": ROWS,
        "table": TABLE,
        "users": st.lists(USERS, max_size=1),
        "items": st.lists(ITEMS, max_size=1),
        "pairs": st.lists(st.tuples(USERS, ITEMS), min_size=1, max_size=2),
    },
)
# So that no step leaves the data empty.
FIRST_ROWS, FIRST_TABLE = {("always", "there", 1): 1}, {"there": ("There", "tank gun")}


def log_of(rows):
    cells = [(*key, weight) for key, weight in rows.items()]
    return pl.DataFrame(cells, ["user_id", "item_id", "day", "plays"], orient="row")


def table_of(table):
    return pl.DataFrame([(item, *row) for item, row in table.items()], ["id", "name", "text"], orient="row")


def holdings(model):
    """Each token with its weight and time, the users, the items' names and users, and the topics' words."""
    corpus = with_all_words(model.view.corpus)[0]
    words = [(modality.role, word) for modality in corpus.modalities for word in modality.vocabulary]
    weights = [1] * len(corpus.words) if corpus.values is None else corpus.values.tolist()
    times = [0] * len(corpus.words) if corpus.times is None else corpus.times.tolist()
    tokens = zip(corpus.documents.take(corpus.token_documents()), corpus.words, weights, times, strict=True)
    users = model.view.trained.item_users
    return (
        Counter((document, words[word], *facts) for document, word, *facts in tokens),
        set(corpus.user_ids or ()),
        dict(zip(corpus.item_ids, corpus.items.names, strict=True)),
        None if users is None else dict(zip(corpus.item_ids, users.tolist(), strict=True)),
        [set(modality.vocabulary) for modality in model.view.corpus.modalities],
    )


def assert_same(updated, fresh):
    assert holdings(updated) == holdings(fresh)
    # However a token was sampled, it is counted once, under its own word.
    totals = [word_totals(model) for model in (updated, fresh)]
    assert totals[0] == pytest.approx(totals[1], rel=0.02)


def word_totals(model):
    modalities = [modality for modality in model.view.corpus.modalities if modality.role != "users"]
    words = [word for modality in modalities for word in modality.vocabulary]
    return dict(zip(words, model.view.shown.word_counts.row_sums(), strict=True))


@pytest.mark.parametrize(
    "options",
    [{"time": "none"}, {"time": "day"}, {"time": "none", "text": "text", "min_docs": 2}],
    ids=["log", "dated log", "collective"],
)
@settings(max_examples=12, phases=[Phase.generate])
@given(rows=ROWS, table=TABLE, steps=st.lists(STEP, min_size=1, max_size=3))
def test_logs(options, rows, table, steps):
    def keyed(rows):
        return {
            (user, item, day if options["time"] == "day" else 1): n for (user, item, day), n in rows.items()
        }

    def train():
        return topickin.train(log_of(rows), items=table_of(table), weight="plays", **options, **QUICK)

    rows, table = FIRST_ROWS | keyed(rows), FIRST_TABLE | table
    model = train()
    for step in steps:
        new, users, items = keyed(step.get("rows", {})), step.get("users", []), step.get("items", [])
        pairs = step.get("pairs", [])
        model = model.update(
            log_of(new) if new else None,
            items=table_of(step["table"]) if "table" in step else None,
            remove_users=users,
            remove_items=items,
            remove_rows=pl.DataFrame(pairs, ["user_id", "item_id"], orient="row") if pairs else None,
            missing_ok=True,
        )
        table = {item: row for item, row in (table | step.get("table", {})).items() if item not in items}
        rows = {
            (user, item, day): weight
            for (user, item, day), weight in (rows | new).items()
            if user not in users and item not in items and (user, item) not in pairs
        }
    assert_same(model, train())


@settings(max_examples=12, phases=[Phase.generate])
@given(first=TABLE, steps=st.lists(st.tuples(TABLE, st.lists(ITEMS, max_size=1)), min_size=1, max_size=3))
def test_texts(first, steps):
    def train():
        return topickin.train(table_of(table), text="text", min_docs=2, **QUICK)

    table = first | FIRST_TABLE | {"again": ("Again", "tank")}
    model = train()
    for new, gone in steps:
        model = model.update(table_of(new), remove_items=gone, missing_ok=True)
        table = {item: row for item, row in (table | new).items() if item not in gone}
    assert_same(model, train())
