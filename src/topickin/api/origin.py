"""The files that a model came from. Saving it must neither replace an input nor undo another's change."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from topickin.errors import OutputError
from topickin.io.files import PathLike

if TYPE_CHECKING:
    from topickin.storage.schema import Trained

Stamp = tuple[int, ...] | None

_INPUT_OPTIONS = (
    *("data", "items", "words", "vocab", "stop_words", "dictionary", "seeds", "names"),
    *("remove_items", "remove_users", "remove_rows"),
)


@dataclass(frozen=True)
class Origin:
    inputs: tuple[PathLike, ...] = ()
    model_files: dict[Path, Stamp] = field(default_factory=dict)
    """The file that the model was loaded from, as it then was. Models derived from it share this."""

    @classmethod
    def of_file(cls, path: PathLike) -> "Origin":
        return cls((), {Path(os.path.realpath(path)): file_stamp(path)})

    def reading(self, arguments: dict[str, Any]) -> "Origin":
        """With the inputs that these arguments of a call name."""
        values = [arguments.get(name) for name in _INPUT_OPTIONS]
        values += [  # the command line repeats these
            each
            for name, ids in arguments.items()
            if name.startswith("remove_") and isinstance(ids, list)
            for each in ids[:100]
        ]
        paths = (value for value in values if isinstance(value, str | os.PathLike))
        return Origin(
            (*self.inputs, *(p if p == "-" else Path(p).absolute() for p in paths if p)), self.model_files
        )

    @property
    def files(self) -> tuple[PathLike, ...]:
        """What no export or report may replace."""
        return *self.inputs, *self.model_files

    def check(self, path: PathLike, force: bool, public: bool = False) -> None:
        """Raise now, before a long job, if a model cannot or must not be saved at `path`."""
        from topickin.io.outputs import check_writable
        from topickin.storage.archive import MODEL, PUBLIC_MODEL

        check_writable(path, self.inputs, kind=PUBLIC_MODEL if public else MODEL, force=force)

    def save(self, trained: "Trained", path: PathLike, force: bool) -> None:
        from topickin.storage.archive import write_archive
        from topickin.storage.lock import locked

        self.check(path, force, trained.is_public)
        target = Path(os.path.realpath(path))
        with locked(path):
            is_source = target in self.model_files
            if is_source and not force and file_stamp(target) not in (None, self.model_files[target]):
                raise OutputError(
                    f"Cannot write {path}: it has changed since it was loaded, and that would be lost.\n"
                    "Load, change and save it inside `with topickin.locked(path)`, or give `force=True`."
                )
            write_archive(path, trained, private=not trained.is_public)
            if is_source:
                self.model_files[target] = file_stamp(target)


def file_stamp(path: PathLike) -> Stamp:
    """What changes whenever the file is replaced or written to. None if there is no such file."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
