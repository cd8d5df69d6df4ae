"""The final state in an output folder of `lda`, checked against the folder's tables of counts."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from topickin.data.corpus import Corpus
from topickin.data.id_map import IdMap
from topickin.data.reading.lda_rows import TopicColumnError, read_lda_rows
from topickin.errors import DataError, UsageError
from topickin.io import files
from topickin.io.headings import is_usual
from topickin.io.outputs import PathLike
from topickin.io.sources import Layout
from topickin.limits import MAX_TOPICS
from topickin.notes import counted, note

_COPY_AGAIN = "The files are cut short or come from different runs. Copy all f_ files of one run."


class FinalState(NamedTuple):
    corpus: Corpus
    assignments: np.ndarray
    topics: int


def read_lda_output(folder: PathLike, encoding: str | None = None, users: str | None = None) -> FinalState:
    """`users` names the kind of token that holds users, after `-t 2`."""
    tokens, words, documents = (Path(folder, f"f_{name}_topic") for name in ("token", "word", "doc"))
    if not Path(folder).is_dir():
        raise DataError(f"{folder}: there is no such folder. Give the folder that lda's -o named.")
    for needed in (tokens, words):
        if not needed.is_file():
            raise DataError(f"{folder} has no {needed.name}. Give the folder of an lda run that has ended.")
    mode, topics = _mode_and_topics(tokens, words, encoding)
    if users is not None and mode != 2:
        raise UsageError("`users` names a kind of token, and only the files of lda -t 2 have kinds.")
    try:
        rows = read_lda_rows(tokens, mode, topics, 2, Layout("\t", encoding, header=False))
    except TopicColumnError as error:
        cause = str(error).rpartition("\n")[0]
        raise DataError(f"{cause}\n{words.name} has {counted(topics, 'topic')}. {_COPY_AGAIN}") from None
    corpus, assignments = rows.corpus, rows.start_topics
    assert assignments is not None
    if missing := int((assignments < 0).sum()):
        raise DataError(f"{tokens}: no topic in {counted(missing, 'row')}.\n{_COPY_AGAIN}")

    ids = IdMap(
        b"".join(
            modality.vocabulary.packed.replace(b"\0", f"\t{modality.name}\0".encode() if mode == 2 else b"\0")
            for modality in corpus.modalities
        )
    )
    check = _Recount(assignments, topics, encoding)
    check.compare(words, ids, corpus.words, id_columns=1 + (mode == 2))
    if documents.is_file():
        check.compare(documents, corpus.documents, corpus.token_documents(), id_columns=1)
    return FinalState(_users_first(corpus, users) if mode == 2 else corpus, assignments, topics)


def _mode_and_topics(tokens: Path, words: Path, encoding: str | None) -> tuple[int, int]:
    token, word = _first_row(tokens, encoding), _first_row(words, encoding)
    if len(token) not in (3, 4):
        raise DataError(
            f"{tokens}: {counted(len(token), 'field')} in the first row.\n"
            "It should have doc, word, a kind or a time if any, and the topic, separated by tabs."
        )
    mode = 1
    if len(token) == 4:  # a kind comes again after the word; a time does so only if it looks like a count
        may_be_time = token[2].isdecimal() and tokens.with_name("f_topic_time").exists()
        mode = 2 if word[1:2] == token[2:3] and not may_be_time else 3
    topics = len(word) - 1 - (mode == 2)
    if not 1 <= topics <= MAX_TOPICS:
        raise DataError(f"{words}: a row should have a word and 1 to {MAX_TOPICS:,} tab-separated counts.")
    return mode, topics


def _first_row(path: Path, encoding: str | None) -> list[str]:
    with files.opened(path) as stream:
        for block in files.blocks_of(stream, path, encoding, "encoding"):
            for line in block.text.split("\n"):
                if line.strip():
                    return line.rstrip().split("\t")
    raise files.no_rows(str(path))


class _Recount:
    """Compares a table of counts with the tokens by one checksum a row, so the table is never held."""

    def __init__(self, assignments: np.ndarray, topics: int, encoding: str | None) -> None:
        self._marks = np.random.default_rng(0).integers(2**32, size=topics, dtype=np.uint32)
        self._token_marks, self._encoding = self._marks[assignments], encoding

    def compare(self, path: Path, ids: IdMap, owners: np.ndarray, id_columns: int) -> None:
        """`owners` is each token's position in `ids`."""
        expected = np.zeros(len(ids) + 1, np.uint32)  # an id without tokens must have no counts
        np.add.at(expected, owners, self._token_marks)
        rows = self._checksums(path, id_columns)
        positions = ids.positions(IdMap.from_series(rows["id"]))
        for line, label, _ in rows.filter(rows["sum"].to_numpy() != expected[positions]).head(1).iter_rows():
            raise DataError(
                f"{path}, line {line}: the counts of {label[:50]!r} disagree with f_token_topic.\n"
                + _COPY_AGAIN
            )
        unlisted = np.ones(len(ids), bool)
        unlisted[positions[positions >= 0]] = False
        if unlisted.any():
            label = ids[int(unlisted.argmax())]
            raise DataError(f"{path} has no row for {label[:50]!r} of f_token_topic.\n{_COPY_AGAIN}")

    def _checksums(self, path: Path, id_columns: int) -> pl.DataFrame:
        """The `line`, `id` and `sum` of each row."""
        ids, counts = ["id", "kind"][:id_columns], [str(topic) for topic in range(len(self._marks))]
        schema = dict.fromkeys(ids, pl.String()) | dict.fromkeys(counts, pl.UInt32())
        label = pl.concat_str(ids, separator="\t")
        parts = [pl.DataFrame(schema={"line": pl.UInt32, "id": pl.String, "sum": pl.UInt32})]
        with files.opened(path) as stream:
            for line, text in files.blocks_of(stream, path, self._encoding, "encoding"):
                lines = pl.Series("text", text.split("\n")).str.strip_chars_end().to_frame()
                lines = lines.with_row_index("line", line).filter(pl.col("text") != "")
                tabs = pl.col("text").str.count_matches("\t", literal=True)
                for wrong in lines.filter(tabs != len(schema) - 1)["line"].head(1):
                    raise DataError(
                        f"{path}, line {wrong}: not {counted(len(counts), 'count')}.\n{_COPY_AGAIN}"
                    )
                if len(lines):
                    cells = pl.read_csv(
                        ("\t".join(schema) + "\n" + lines["text"].str.join("\n").item()).encode(),
                        separator="\t",
                        quote_char=None,
                        schema=schema,
                        ignore_errors=True,  # what is no count becomes 0, and the checksum names its line
                    )
                    sums = cells.drop(ids).fill_null(0).to_numpy(order="c") @ self._marks
                    parts.append(cells.select(lines["line"], id=label, sum=pl.Series(sums)))
        return pl.concat(parts)


def _users_first(corpus: Corpus, users: str | None) -> Corpus:
    """Make the kind that holds users the first, which keeps its ids private."""
    names = [modality.name for modality in corpus.modalities]
    if users is None:
        users = next((name for name in names if is_usual(name, "user")), None)
        if users is None:
            note("Every kind of token is shown as words. If one holds user ids, name it with `users`.")
            return corpus
        note(f"The tokens of the kind {users!r} are taken as users, and stay private.")
    if users not in names:
        raise UsageError(f"`users` is one of the kinds {', '.join(names[:20])}, not {users!r}.")
    if len(names) == 1:
        raise DataError(
            f"The only kind of token is {users!r}, so no topic has words to show.\n"
            "Run lda -t 1 on rows of user, item instead."
        )
    at = names.index(users)
    first, end = corpus.modality_starts[at : at + 2]
    numbers = np.arange(corpus.modality_starts[-1], dtype=np.uint32)
    numbers[:end] = np.roll(numbers[:end], first)
    modalities = (
        replace(corpus.modalities[at], role="users"),
        *corpus.modalities[:at],
        *corpus.modalities[at + 1 :],
    )
    return replace(corpus, modalities=modalities, words=numbers[corpus.words])
