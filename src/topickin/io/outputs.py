"""Write files whole or not at all, in private, and never over an input or a file of another kind."""

import os
import re
import secrets
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

from topickin.errors import OutputError
from topickin.io.files import PathLike, file_and_sheet

_ACCESS_LIST = "system.posix_acl_access"


class FileKind(NamedTuple):
    """A kind of output. It replaces only a file that it recognises as an earlier one."""

    name: str
    """With its article, such as `a report`."""
    recognises: Callable[[Path], bool]

    @classmethod
    def starting(cls, name: str, signature: bytes) -> "FileKind":
        """The files whose first 64 kB match a regular expression from their start."""

        def recognises(path: Path) -> bool:
            with path.open("rb") as file:
                return bool(re.match(signature, file.read(2**16), re.DOTALL))

        return cls(name, recognises)


class Create(Protocol):
    def __call__(self, name: str, *, private: bool = True) -> AbstractContextManager[BinaryIO]: ...


def check_writable(
    path: PathLike, inputs: Iterable[object] = (), *, kind: FileKind | None = None, force: bool = False
) -> None:
    """Raise before a long job if `path` cannot or must not be written.

    Args:
        inputs: The values of the command's options. No file that one of them names is replaced, even with
            `force`. What is no path, such as a frame or None, is passed over.
        kind: What will be written. A file of another kind is replaced only if it is empty, or with `force`.
    """
    with _draft_beside(path, private=True) as (target, _, _):
        if not target.exists():
            return
        if any(_is_read(target, source) for source in inputs):
            raise OutputError(f"Cannot write {path}: it is an input of this command. Give another name.")
        if kind and not force and target.stat().st_size and not kind.recognises(target):
            raise OutputError(
                f"Cannot write {path}: the file exists, and is not {kind.name}.\n"
                "Give another name, or replace it with `force=True`."
            )


def _is_read(target: Path, source: object) -> bool:
    """Whether reading `source` reads `target`: as itself, a link, a workbook, a part or standard input."""
    if isinstance(source, list | tuple):
        return any(_is_read(target, each) for each in source)
    if isinstance(source, str | os.PathLike) and os.fspath(source):
        with suppress(OSError, ValueError):
            if source == "-":
                return os.path.samestat(target.stat(), os.fstat(0))
            file = Path(file_and_sheet(source)[0])
            return any(part.exists() and target.samefile(part) for part in (file, *file.rglob("*")))
    return False


@contextmanager
def replacing(path: PathLike, *, private: bool = True, durable: bool = True) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` once the block ends without an error.

    Args:
        private: Whether only its owner may read a new file. A replaced one keeps its mode, owner and group.
        durable: Whether to wait for the disk, so that even a power cut leaves the old file or the new one.
    """
    with _draft_beside(path, private) as (target, draft, file):
        yield file
        file.flush()
        if durable:
            os.fsync(file.fileno())
        file.close()
        if target.exists():
            _copy_access(target, draft)
        draft.replace(target)


@contextmanager
def _draft_beside(path: PathLike, private: bool) -> Iterator[tuple[Path, Path, BinaryIO]]:
    target = Path(os.path.realpath(path))  # a link keeps pointing at the new file
    draft = target.parent / f".{target.name[:40]}.{secrets.token_hex(4)}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise OutputError(f"Cannot write {path}: it is a folder or a device. Give a file name.")
        mode = 0o600 if private or target.exists() else 0o666
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield target, draft, file
    except OSError as error:
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
        raise OutputError(f"Cannot write {path}: {cause or error}. Nothing was changed.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _copy_access(old: Path, new: Path) -> None:
    """Only root may give a file away, and only a member may choose its group."""
    status = old.stat()
    mode = stat.S_IMODE(status.st_mode)
    with suppress(OSError, AttributeError):  # most files have no access list, and only Linux has the call
        os.setxattr(new, _ACCESS_LIST, os.getxattr(old, _ACCESS_LIST))
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(OSError, AttributeError):
            os.chown(new, owner, group)
    if new.stat().st_gid != status.st_gid:
        mode &= ~stat.S_IRWXG  # the rights of one group must not pass to another
    new.chmod(mode)


def make_folder(path: PathLike) -> Path:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise OutputError(f"Cannot write into the folder {path}: {cause}. Give another one.") from error
    return Path(path)


@contextmanager
def replacing_together(folder: Path, *, durable: bool = True) -> Iterator[Create]:
    """Yield a function that opens a file by name. None replaces an earlier file until all are whole."""
    with ExitStack() as drafts:

        @contextmanager
        def create(name: str, *, private: bool = True) -> Iterator[BinaryIO]:
            file = drafts.enter_context(replacing(folder / name, private=private, durable=durable))
            yield file
            file.flush()  # a full disk must show before the first rename

        yield create
