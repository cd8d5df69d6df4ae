"""Which columns are taken, what is said about it, and when the user is asked."""

import polars as pl
import pytest
from reading_helpers import documents_of, read

from topickin.errors import UsageError

INVOICES = """InvoiceNo,StockCode,Description,Quantity,InvoiceDate,CustomerID
1,85A,OLD NAME,6,2010-12-01 08:26:00,17850.0
1,71,LANTERN,2,2010-12-01 08:26:00,17850.0
2,85A,HEART,1,2010-12-02 09:00:00,13047.0
3,85A,,1,2010-12-03 09:00:00,13047.0
"""


def test_one_line_says_what_was_taken_and_left(saved, caplog):
    corpus = read(saved(INVOICES), item="StockCode", name="Description")
    assert documents_of(corpus) == {"17850": ["85A", "71"], "13047": ["85A", "85A"]}
    assert list(corpus.items.names) == ["HEART", "LANTERN"]
    (line,) = caplog.messages
    assert "user = CustomerID; item = StockCode; name = Description; time = InvoiceDate" in line
    assert "Left: InvoiceNo, Quantity." in line and '`weight="Quantity"`' in line


@pytest.mark.parametrize("header", ["user_id,item_id,rating\n", ""])
def test_an_unused_rating_gets_a_hint(saved, caplog, header):
    read(saved(header + "1,7,5\n1,8,1\n2,7,4\n"))
    assert f"`rows='{'rating' if header else 'column_3'} >= 4'`" in caplog.text


def test_several_unknown_headings_are_a_question(saved):
    with pytest.raises(UsageError, match=r"holds the item.*InvoiceNo, StockCode, Description"):
        read(saved(INVOICES))
    with pytest.raises(UsageError, match=r"holds the id.*rank, isbn"):
        read(saved("rank,isbn,text\n1,978,tank\n2,979,doll\n"), text="text")


@pytest.mark.parametrize(
    "text",
    [
        "user_id,ts,rating,isbn\nu,1,5,a\nu,2,4,b\n",
        "user_id,when,discount,isbn\nu,2020-01-01,0.5,a\nu,2020-01-02,0.1,b\n",
        "device,device_id,user_id,game\nios,x,u,a\nios,y,u,b\n",
        "u,2020-01-01,a\nu,2020-01-02,b\n",
    ],
)
def test_columns_that_cannot_hold_the_ids_are_passed_over(saved, text):
    assert documents_of(read(saved(text))) == {"u": ["a", "b"]}


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("rank,doc_id,text\n1,a,tank\n2,b,doll\n", ["a", "b"]),
        ("slug,stars,text\na,1,tank\nb,2,doll\n", ["a", "b"]),
        ("stars,StockCode,text\n1,a,tank\n2,b,doll\n", ["a", "b"]),
        ("category,text\nwar,tank\ntoys,doll\n", ["1", "2"]),
        ("speaker,text\nann,tank\nann,doll\n", ["1", "2"]),
        ("war\ttank\nwar\tdoll\n", ["1", "2"]),
    ],
)
def test_the_ids_of_texts(saved, text, ids):
    assert documents_of(read(saved(text), format="text")) == {ids[0]: ["tank"], ids[1]: ["doll"]}


@pytest.mark.parametrize(
    ("heading", "cells", "is_name"),
    [
        ("headline", ["War ends", "New toy", "Flying"], True),
        ("category", ["war", "toys", "air"], False),
        ("section", ["war", "war", "air"], False),
        ("published", [1990, 1991, 1992], False),
    ],
)
def test_a_text_is_named_by_its_start_unless_a_column_holds_names(heading, cells, is_name):
    texts = ["tank battle", "doll dress", "plane"]
    corpus = read(pl.DataFrame({"id": [1, 2, 3], heading: cells, "text": texts}), text="text")
    assert list(corpus.items.names) == (cells if is_name else texts)


def test_a_table_of_numbers_names_nothing(inputs):
    assert read(inputs / "clean.tsv", items=inputs / "stock-feed.csv").items.names is None


@pytest.mark.parametrize(
    "options",
    [
        {"where": 5},
        {"min_users": "5"},
        {"header": "no"},
        {"user": 1.5},
        {"text": [None]},
        {"stop_words": 3},
        {"max_docs": 90},
    ],
)
def test_a_wrong_type_names_the_parameter(inputs, options):
    with pytest.raises(UsageError, match=f"`{next(iter(options))}` must be"):
        read(inputs / "clean.tsv", **options)
