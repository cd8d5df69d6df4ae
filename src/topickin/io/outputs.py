"""Write files whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from topickin.errors import OutputError

Create = Callable[[str], AbstractContextManager[BinaryIO]]

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` once the block ends without an error.

    `durable` waits for the disk, so that even a power cut leaves the old file or the new one.
    """
    with _draft_beside(path) as (target, draft, file):
        yield file
        file.flush()
        if durable:
            os.fsync(file.fileno())
        file.close()
        draft.replace(target)


def check_writable(path: PathLike, inputs: Iterable[object] = ()) -> None:
    """Raise now what `replacing(path)` would raise after a long job, or if `path` is one of `inputs`."""
    for source in inputs:
        with suppress(OSError, ValueError):
            if isinstance(source, str | os.PathLike) and Path(path).samefile(source):
                raise OutputError(f"Cannot write {path}: it is an input of this command. Give another name.")
    with _draft_beside(path):
        pass


@contextmanager
def _draft_beside(path: PathLike) -> Iterator[tuple[Path, Path, BinaryIO]]:
    target = Path(os.path.realpath(path))  # a link keeps pointing at the new file
    draft = target.parent / f".{target.name[:40]}.{secrets.token_hex(4)}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise OutputError(f"Cannot write {path}: it is a folder or a device. Give a file name.")
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)  # a private model stays private
            yield target, draft, file
    except OSError as error:
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
        raise OutputError(f"Cannot write {path}: {cause or error}. Nothing was changed.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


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
        def create(name: str) -> Iterator[BinaryIO]:
            file = drafts.enter_context(replacing(folder / name, durable=durable))
            yield file
            file.flush()  # a full disk must show before the first rename

        yield create
