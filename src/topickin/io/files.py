"""Files, folders of parts, zips and standard input, as streams of bytes and as blocks of whole lines."""

import codecs
import io
import os
import re
import sys
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

from topickin.errors import DataError, UsageError
from topickin.io import compression, unsupported, zips
from topickin.io.zips import Member
from topickin.limits import MAX_LINE_BYTES

BLOCK_BYTES = 2**20
PathLike = str | os.PathLike[str]
Stream = io.BufferedReader

_MOST_LAYERS = 3


class TextBlock(NamedTuple):
    """A run of whole lines, each ending in LF, and the number of the first."""

    line: int
    text: str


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
    return isinstance(path, Piped | Member) or (path != "-" and (file.is_file() or file.is_dir()))


def rereadable(data: Any) -> Any:
    """An input that can be read more than once: a pipe is read into memory, anything else is unchanged."""
    if not is_path(data) or parts_of(data) != [data] or can_reread(data):
        return data
    with ExitStack() as stack, explaining(data):  # compressed bytes are kept as they came
        return Piped(name_of(data), read_whole(_raw(data, stack), data))


def read_whole(stream: IO[bytes], path: PathLike) -> bytes:
    """All of a stream, up to the limits. Even binary files have a line feed every few hundred bytes."""
    content, line_start = io.BytesIO(), 0
    while piece := stream.read(BLOCK_BYTES):
        if (end := piece.rfind(b"\n")) >= 0:
            line_start = content.tell() + end
        content.write(piece)
        if content.tell() - line_start > MAX_LINE_BYTES + BLOCK_BYTES:
            raise _too_long(path, content.getvalue().count(b"\n") + 1)
        if content.tell() > compression.MAX_HELD_BYTES:
            raise compression.too_large(name_of(path))
    return content.getvalue()


def seekable(stream: Stream, path: PathLike) -> IO[bytes]:
    """For formats whose index is at the end."""
    return stream if stream.seekable() else io.BytesIO(read_whole(stream, path))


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
    """The file itself, or the files of a folder or a zip in order, without Hive's markers and checksums."""
    file = Path(path)
    if not os.fspath(path) or "\0" in os.fspath(path):
        raise UsageError(
            f"{os.fspath(path)!r} is not a path. Name a file, a folder, or - for standard input."
        )
    with explaining(path):
        if path == "-" or isinstance(path, Piped | Member):
            return [path]
        if file.is_dir():
            below = {part.relative_to(file).as_posix(): part for part in sorted(file.rglob("*"))}
            unsupported.check_is_plain_folder([*below, *unsupported.markers_above(file)], name_of(path))
            return [part for name, part in below.items() if not zips.is_hidden(name) and part.is_file()]
        if file.is_file() and zips.is_zip(file):
            archive = zipfile.ZipFile(file)
            if len(members := zips.members_of(archive, name_of(path))) > 1:
                return [*members]
            archive.close()
        return [path]


@contextmanager
def explaining(path: PathLike) -> Iterator[None]:
    """Turn what goes wrong in reading a file into a message that names it."""
    try:
        yield
    except FileNotFoundError:
        raise DataError(f"{name_of(path)}: there is no such file. Check the path.") from None
    except zipfile.BadZipFile:
        raise DataError(
            f"{name_of(path)}: the zip or Excel workbook is cut short or damaged. Copy it again."
        ) from None
    except OSError as error:
        raise DataError(f"{name_of(path)}: cannot be read: {error.strerror or error}.") from None


@contextmanager
def opened(path: PathLike) -> Iterator[Stream]:
    """The bytes of a file or of standard input, unpacked if they are compressed."""
    with ExitStack() as stack:
        with explaining(path):
            stream = _raw(path, stack)
            for _ in range(_MOST_LAYERS):
                if stream.peek(4).startswith(zips.STARTS):
                    stream = _only_member(seekable(stream, path), path, stack)
                elif codec := compression.codec_of(stream.peek(512)):
                    stream = _unpacked(stream, codec, path, stack)
        yield stream


def _raw(path: PathLike, stack: ExitStack) -> Stream:
    if isinstance(path, Member):
        return _member(path, path, stack)
    if isinstance(path, Piped):
        return io.BufferedReader(io.BytesIO(path.content))
    if path == "-":
        stream: Any = sys.stdin.buffer
        return stream if hasattr(stream, "peek") else io.BufferedReader(io.BytesIO(stream.read()))
    return stack.enter_context(Path(file_and_sheet(path)[0]).open("rb"))


def _only_member(file: IO[bytes], path: PathLike, stack: ExitStack) -> Stream:
    archive = stack.enter_context(zipfile.ZipFile(file))
    members = zips.members_of(archive, name_of(path))
    if members and members[0].name == zips.WORKBOOK:
        file.seek(0)
        return file if isinstance(file, Stream) else io.BufferedReader(io.BytesIO(file.read()))
    if len(members) != 1:
        raise DataError(
            f"{name_of(path)}: the zip holds {len(members)} files, where one is needed. Unpack it."
        )
    return _member(members[0], path, stack)


def _member(member: Member, path: PathLike, stack: ExitStack) -> Stream:
    return _unpacked(stack.enter_context(member.open(name_of(path))), compression.ZIP_MEMBER, path, stack)


def _unpacked(stream: IO[bytes], codec: compression.Codec, path: PathLike, stack: ExitStack) -> Stream:
    return stack.enter_context(io.BufferedReader(compression.Unpacked(stream, codec, name_of(path))))


def blocks_of(
    stream: Stream, path: PathLike, encoding: str | None, option: str | None, earlier: str | None = None
) -> Iterator[TextBlock]:
    """Decode a stream. `option` is the parameter that sets its encoding, for messages.

    `earlier` is the encoding that a model was trained with. It applies if the text is not UTF-8.
    """
    with explaining(path):
        unsupported.check_is_text(stream.peek(512), name_of(path))
    decoder = codecs.getincrementaldecoder(encoding or "utf-8")()
    whole_line_ends = io.IncrementalNewlineDecoder(None, translate=False)
    line, rest, more = 1, "", True
    while more:
        with explaining(path):
            raw = stream.read(max(BLOCK_BYTES, len(rest)))
        more = bool(raw)
        if earlier and not encoding and (not raw.isascii() or b"\0" in raw):
            encoding = "UTF-8" if _is_utf8(raw) else earlier
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = whole_line_ends.decode(decoder.decode(raw, final=not more), final=not more)
        except UnicodeError as error:
            line += raw.count(b"\n", 0, getattr(error, "start", 0))
            raise _not_text(path, line, f"this is not {encoding or 'UTF-8'} text", option) from None
        text = rest + _with_line_feeds(text).replace("\ufeff", "")
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            raise _not_text(path, line, "a NUL byte, so the file is binary or damaged", option)
        if text and not more:
            text += "\n"
        if rest:
            check_line_length(text.partition("\n")[0], path, line)
        end = text.rfind("\n") + 1
        if end:
            yield TextBlock(line, text[:end])
        line, rest = line + text.count("\n"), text[end:]


def _is_utf8(raw: bytes) -> bool:
    try:
        return "\0" not in codecs.getincrementaldecoder("utf-8")().decode(raw, final=len(raw) < BLOCK_BYTES)
    except UnicodeError:
        return False


def _with_line_feeds(text: str) -> str:
    if "\r" not in text:
        return text
    if "\n" in text:  # a program that was given CRLF lines takes the CR for part of a field
        text = text.replace("\r\t", "\t")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _not_text(path: PathLike, line: int, cause: str, option: str | None) -> DataError:
    remedy = "Save it as UTF-8 text"
    if option:
        remedy += (
            f""", or name its encoding: `{option}="gbk"` for Excel's Chinese CSV, """
            f'`{option}="latin-1"` for Western European text, `{option}="utf-16"` for Unicode text'
        )
    return DataError(f"{name_of(path)}, line {line}: {cause}.\n{remedy}.")


def check_line_length(text: str, path: PathLike, line: int) -> None:
    if len(text) > MAX_LINE_BYTES // 4 and len(text.encode()) > MAX_LINE_BYTES:
        raise _too_long(path, line)


def _too_long(path: PathLike, line: int) -> DataError:
    return DataError(
        f"{name_of(path)}, line {line}: the row is longer than {MAX_LINE_BYTES >> 20} MB, the limit.\n"
        "Check that each row ends in a line break and closes its quotes."
    )


def read_text(
    path: PathLike, encoding: str | None = None, option: str | None = None, earlier: str | None = None
) -> str:
    with opened(path) as stream:
        return "".join(block.text for block in blocks_of(stream, path, encoding, option, earlier))


def read_lines(source: PathLike | Sequence[str] | None) -> list[str]:
    """A list of words, given as such or as a UTF-8 file with one a line."""
    if isinstance(source, str | os.PathLike):
        return [line.strip() for line in read_text(source).rstrip().split("\n")]
    return [] if source is None else [str(word) for word in source]


def no_rows(name: str) -> DataError:
    return DataError(f"{name}: the file has no data rows. Check the export that wrote it.")
