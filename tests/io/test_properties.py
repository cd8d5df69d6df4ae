import csv
import io
from contextlib import suppress
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading_helpers import documents_of, grouped, read

from topickin.data import numbering
from topickin.data.building import group_by_document
from topickin.errors import TopickinError
from topickin.io import files
from topickin.io.sources import Layout, open_tables

IDS = st.text("abZ07_.枪😀", min_size=1, max_size=4)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "data"


@given(st.lists(st.lists(st.text("ab枪", max_size=4), max_size=30), max_size=5), st.booleans())
def test_numbering_is_by_first_appearance_even_if_all_hashes_collide(pieces, collide):
    table, expected = numbering.Numbering(), {}
    hashing = (lambda text, ends, hashes: hashes.fill(7)) if collide else numbering._hash
    with patch.object(numbering, "_hash", hashing):
        for piece in pieces:
            numbers = table.number(pl.Series(piece, dtype=pl.String))
            assert numbers.tolist() == [expected.setdefault(string, len(expected)) for string in piece]
    assert list(table.labels()) == list(expected)


@given(st.lists(st.integers(0, 5)))
def test_grouping_is_a_stable_sort(owners):
    owners = np.array(owners, np.uint32)
    starts, order = group_by_document(owners, 6)
    assert order.tolist() == owners.argsort(kind="stable").tolist()
    assert starts.tolist() == [0, *np.bincount(owners, minlength=6).cumsum()]


@given(
    st.lists(st.tuples(IDS, IDS), min_size=1, max_size=12),
    st.sampled_from(["\t", ",", ";", "\x01", " ", "::", "|"]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.sampled_from([7, 2**20]),
)
def test_a_log_reads_back(path, pairs, separator, line_end, block):
    path.write_bytes(line_end.join(separator.join(pair) for pair in pairs).encode())
    with patch.object(files, "BLOCK_BYTES", block):
        assert list(documents_of(read(path)).items()) == list(grouped(pairs).items())


@given(
    st.data(),
    st.sampled_from([(",", 'a,"\n\t枪'), (",", 'a,"\\'), (";", 'a;,"\n'), ("\t", 'a"\n'), ("\t", 'a"\t')]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([5, 2**20]),
)
def test_quoted_cells_and_their_lines_read_back(path, data, dialect, quoting, block):
    separator, alphabet = dialect
    rows = data.draw(st.lists(st.tuples(IDS, st.text(alphabet), st.text(alphabet)), min_size=1, max_size=5))
    text, expected = io.StringIO(), []
    for row in rows:
        expected.append((text.getvalue().count("\n") + 1, *(cell.strip() for cell in row)))
        csv.writer(text, delimiter=separator, quoting=quoting).writerow(row)
    path.write_bytes(text.getvalue().encode())
    with patch.object(files, "BLOCK_BYTES", block):
        tables = open_tables(path, Layout(separator, header=False))
        found = [
            row
            for table in tables
            for piece in table.pieces({"a": 0, "b": 1, "c": 2})
            for row in piece.rows()
        ]
    assert found == expected


@pytest.mark.parametrize(
    "options", [{}, {"weight": 3}, {"text": 2}, {"format": "tokens"}, {"format": "ldac"}]
)
@given(
    st.lists(
        st.sampled_from(['"', "\t", ",", " ", "\n", "\n", "1", "0:", "tank", "id", "\\N", "{", "*", "^$"])
    )
)
def test_any_text_gives_a_sound_corpus_or_a_plain_error(path, options, pieces):
    path.write_text("".join(pieces))
    with suppress(TopickinError):
        corpus = read(path, **options)
        assert corpus.indptr[-1] == len(corpus.words) > 0
        assert corpus.words.max() < corpus.modality_starts[-1]
        assert len(set(corpus.documents)) == len(corpus.indptr) - 1
