"""One writer for each model file."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from topickin.errors import OutputError
from topickin.io.outputs import PathLike
from topickin.notes import note


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Wait until no other process is changing the model at `path`, and keep them waiting during the block.

    Load the model inside the block, or another writer's change may be lost. The operating system holds the
    lock, and frees it when a process dies.

    Args:
        path: The model's file, which need not exist yet.

    Example:
        >>> with topickin.locked("smaller.tk"):
        ...     topickin.load("demo.tk").update(remove_users="u0002").save("smaller.tk")
    """
    from filelock import FileLock, Timeout

    target = Path(os.path.realpath(path))  # all links to a model share its lock
    # Any account must be able to open the file, since root and a service may take turns.
    lock = FileLock(target.parent / f".{target.name[:60]}.lock", mode=0o666, is_singleton=True)
    if not target.parent.is_dir():  # filelock would make it
        raise OutputError(f"Cannot write {path}: its folder does not exist. Nothing was changed.")
    with ExitStack() as stack:
        try:
            try:
                stack.enter_context(lock.acquire(blocking=False))
            except Timeout:
                note(f"Waiting for another process that is changing {path}.")
                stack.enter_context(lock.acquire())
        except OSError as error:
            raise OutputError(f"Cannot lock {path}: {error.strerror}. Nothing was changed.") from error
        if lock.lock_counter == 1:  # removed while it is held: filelock makes a waiter start again
            stack.callback(_remove, Path(lock.lock_file))
        yield


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
