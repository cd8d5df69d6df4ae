"""Files, folders of parts and standard input, as blocks of whole lines."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from topickin.errors import DataError, UsageError
from topickin.io.outputs import PathLike
from topickin.limits import MAX_LINE_BYTES

BLOCK_BYTES = 2**20
Stream = io.BufferedReader | gzip.GzipFile


class TextBlock(NamedTuple):
    """A run of whole lines, each ending in LF, and the number of the first."""

    line: int
    text: str


Block = TextBlock


@dataclass(frozen=True, eq=False)
class Piped(os.PathLike[str]):
    """The bytes read from a pipe, kept so that they can be read again. It stands in for the pipe's path."""

    name: str
    content: bytes

    def __fspath__(self) -> str:
        return self.name


def is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def can_reread(path: PathLike) -> bool:
    """Whether the input is on disk, unlike standard input or a pipe."""
    file = Path(file_and_sheet(path)[0])
    return isinstance(path, Piped) or (path != "-" and (file.is_file() or file.is_dir()))


def rereadable(data: Any) -> Any:
    """An input that can be read more than once: a pipe is read into memory, anything else is unchanged."""
    if not is_path(data) or parts_of(data) != [data] or can_reread(data):
        return data
    with opened(data) as stream, explaining(data):
        return Piped(name_of(data), stream.read())


def file_and_sheet(path: PathLike) -> tuple[PathLike, str | None]:
    """`store.xlsx#apps` names one sheet of a workbook."""
    found = re.fullmatch(r"(?i)(.+?\.xls[xmb]?)#([^/\\]+)", os.fspath(path))
    return (found[1], found[2]) if found and not Path(path).exists() else (path, None)


def name_of(data: Any) -> str:
    """What messages call an input."""
    if not is_path(data):
        return "the data"
    return "standard input" if data == "-" else os.fspath(data)


def parts_of(path: PathLike) -> list[PathLike]:
    """The file itself, or a folder's files in order, without Hive's markers and checksums."""
    folder = Path(path)
    if not os.fspath(path) or "\0" in os.fspath(path):
        raise UsageError(
            f"{os.fspath(path)!r} is not a path. Name a file, a folder, or - for standard input."
        )
    with explaining(path):
        if path == "-" or not folder.is_dir():
            return [path]
        return [
            part
            for part in sorted(folder.rglob("*"))
            if part.is_file() and not any(name[0] in "._" for name in part.relative_to(folder).parts)
        ]


@contextmanager
def explaining(path: PathLike) -> Iterator[None]:
    """Turn what goes wrong in reading a file into a message that names it."""
    try:
        yield
    except FileNotFoundError:
        raise DataError(f"{name_of(path)}: there is no such file. Check the path.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise DataError(f"{name_of(path)}: the gzip data is cut short or damaged. Copy it again.") from None
    except OSError as error:
        raise DataError(f"{name_of(path)}: cannot be read: {error.strerror or error}.") from None


@contextmanager
def opened(path: PathLike) -> Iterator[Stream]:
    """The bytes of a file or of standard input, unpacked if they are gzip."""
    with ExitStack() as stack:
        with explaining(path):
            stream: Any = io.BytesIO(path.content) if isinstance(path, Piped) else None
            if path == "-":
                stream = sys.stdin.buffer
            stream = stream or stack.enter_context(Path(file_and_sheet(path)[0]).open("rb"))
            if not hasattr(stream, "peek"):
                stream = io.BufferedReader(io.BytesIO(stream.read()))
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
        yield stream


def blocks_of(
    stream: Stream, path: PathLike, encoding: str | None, option: str | None
) -> Iterator[TextBlock]:
    """Decode a stream. `option` is the parameter that sets its encoding, for messages."""
    remedy = "Save it as UTF-8 text"
    if option:
        option = option.lstrip("-").replace("-", "_")
        remedy += f""", or name its encoding: `{option}="gbk"` for Excel's Chinese CSV, """
        remedy += f'`{option}="utf-16"` for Unicode text'
    decoder = io.IncrementalNewlineDecoder(
        codecs.getincrementaldecoder(encoding or "utf-8")(), translate=True
    )
    line, rest, more = 1, "", True
    while more:
        with explaining(path):
            raw = stream.read(max(BLOCK_BYTES, len(rest)))
        more = bool(raw)
        try:
            text = rest + decoder.decode(raw, final=not more).replace("\ufeff", "")
        except UnicodeError as error:
            line += raw.count(b"\n", 0, getattr(error, "start", 0))
            raise DataError(
                f"{name_of(path)}, line {line}: this is not {encoding or 'UTF-8'} text.\n{remedy}."
            ) from None
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            raise DataError(
                f"{name_of(path)}, line {line}: a NUL byte, so the file is binary or damaged.\n{remedy}."
            )
        if text and not more:
            text += "\n"
        if rest:
            check_line_length(text.partition("\n")[0], path, line)
        end = text.rfind("\n") + 1
        if end:
            yield TextBlock(line, text[:end])
        line, rest = line + text.count("\n"), text[end:]


def check_line_length(text: str, path: PathLike, line: int) -> None:
    if len(text) > MAX_LINE_BYTES // 4 and len(text.encode()) > MAX_LINE_BYTES:
        raise DataError(
            f"{name_of(path)}, line {line}: the row is longer than {MAX_LINE_BYTES >> 20} MB, the limit.\n"
            "Check that each row ends in a line break and closes its quotes."
        )


def read_text(path: PathLike, encoding: str | None = None, option: str | None = None) -> str:
    with opened(path) as stream:
        return "".join(block.text for block in blocks_of(stream, path, encoding, option))


def read_lines(source: PathLike | Sequence[str] | None) -> list[str]:
    """A list of words, given as such or as a UTF-8 file with one a line."""
    if isinstance(source, str | os.PathLike):
        return [line.strip() for line in read_text(source).rstrip().split("\n")]
    return [] if source is None else [str(word) for word in source]


def no_rows(name: str) -> DataError:
    return DataError(f"{name}: the file has no data rows. Check the export that wrote it.")
