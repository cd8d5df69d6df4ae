"""Item tables as Hive and people write them."""

import pytest
from reading_helpers import documents_of, read


@pytest.mark.parametrize("row", ["101\tcom.example.tank\t坦克\n", "101\t坦克\tcom.example.tank\n"])
def test_package_names_are_found_without_a_header(saved, row):
    items = read(saved("u1\t101\n"), items=saved(row, "names.tsv")).items
    assert (list(items.names), list(items.packages)) == (["坦克"], ["com.example.tank"])


def test_stop_words_drop_tags_too(saved):
    corpus = read(saved("id\ttags\na\tFree to Play|RPG\n"), tags="tags", stop_words=["free to play"])
    assert documents_of(corpus) == {"a": ["rpg"]}


def test_an_item_table_given_as_a_log_is_pointed_out(saved, caplog):
    read(saved("item_id\tusers\ttext\n1\t50\ttank\n2\t50\tdoll\n"))
    assert "add `text=COLUMN`" in caplog.text
