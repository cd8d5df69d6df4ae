"""Several files that take their places together."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from topickin.atomic import PathLike, replacing
from topickin.errors import OutputError

Create = Callable[[str], AbstractContextManager[BinaryIO]]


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
