"""The file format: a ZIP of one JSON tree and its arrays. No pickle, and a checksum on every part."""

import hashlib
import json
import os
import zipfile
from collections import deque
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np

from topickin.data.id_map import IdMap
from topickin.data.scattered import Scattered, pieces_of
from topickin.errors import ModelFileError, OutputError
from topickin.io.outputs import FileKind, PathLike, replacing
from topickin.storage.migrations import FORMAT_VERSION, migrate
from topickin.stored import CLASSES, TAGS

Root = TypeVar("Root")

_INDEX = "topickin.json"
_MOST_COMPRESSION = 100  # ours are not compressed at all, but a tool may have packed one anew


def _holds_model(path: Path, *, public: bool) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return (_read_index(archive)["root"]["chains"][0]["assignments"] is None) == public
    except Exception:  # other bytes can fail in any way
        return False


MODEL = FileKind("a full model", partial(_holds_model, public=False))
PUBLIC_MODEL = FileKind("a public model", partial(_holds_model, public=True))


def checkpoint_beside(model: PathLike) -> Path:
    return Path(f"{os.fspath(model)}.checkpoint")


def write_archive(path: PathLike, root: Any, *, private: bool = True) -> None:
    """Write a tree of dataclasses. The same tree always gives the same bytes.

    An iterator of arrays is read back as one, so that they are never all in memory.
    Others get no access to a new file that is `private`.
    """
    with replacing(path, private=private) as file, zipfile.ZipFile(file, "w") as archive:

        def encode(value: Any, name: str) -> Any:
            if isinstance(value, IdMap | bytes):
                archive.writestr(zipfile.ZipInfo(name), value.packed if isinstance(value, IdMap) else value)
                return {"type": "ids" if isinstance(value, IdMap) else "bytes", "file": name}
            if isinstance(value, np.ndarray | Scattered):
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                    _write_array(member, value, name)
                return {"type": "array", "file": f"{name}.npy"}
            if isinstance(value, Iterator):
                return {
                    "type": "stream",
                    "files": [encode(a, f"{name}/{n}")["file"] for n, a in enumerate(value)],
                }
            if is_dataclass(value):
                parts = {f.name: encode(getattr(value, f.name), f"{name}/{f.name}") for f in fields(value)}
                return {"type": TAGS[type(value)], **parts}
            if isinstance(value, tuple | list):
                return [encode(part, f"{name}/{number}") for number, part in enumerate(value)]
            if isinstance(value, float | np.floating):
                _refuse_nan(value, name)
            return value.item() if isinstance(value, np.generic) else value

        tree = encode(root, "root")
        index = {"version": FORMAT_VERSION, "checksum": _checksum(archive, tree), "root": tree}
        archive.writestr(zipfile.ZipInfo(_INDEX), json.dumps(index, separators=(",", ":")))


def read_archive(path: PathLike, root_type: type[Root]) -> Root:
    """Read and verify the whole file. One of an earlier format is migrated as it is read."""

    def decode(node: Any) -> Any:
        if isinstance(node, list):
            return tuple(map(decode, node))
        if not isinstance(node, dict):
            return node
        kind = node.pop("type")
        if kind in CLASSES:
            return CLASSES[kind](**{name: decode(part) for name, part in node.items()})
        if kind == "stream":
            deque(_arrays(name, node["files"]), maxlen=0)  # damage must show now
            return _arrays(name, node["files"])
        if kind == "array":
            return _read_array(archive, node["file"])
        return {"ids": IdMap, "bytes": bytes}[kind](archive.read(node["file"]))

    name = os.fspath(path)
    try:
        with zipfile.ZipFile(name) as archive:
            index = _read_index(archive)
            if index["version"] > FORMAT_VERSION:
                raise ModelFileError(
                    f"{name} was saved by a newer topickin (format {index['version']}; this one reads "
                    f"up to {FORMAT_VERSION}). Upgrade topickin."
                )
            if "checksum" in index and index["checksum"] != _checksum(archive, index["root"]):
                raise ValueError("its parts have been changed")
            root = migrate(index["root"], index["version"])
            if root["type"] != TAGS[root_type]:
                raise ModelFileError(
                    f"{name} is another kind of topickin file. Was a checkpoint given for a model?"
                )
            return decode(root)
    except ModelFileError:
        raise
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise ModelFileError(f"Cannot open {name}: {error.strerror}.") from error
    except Exception as error:  # damaged bytes can fail in any way
        raise ModelFileError(
            f"{name} is damaged, or is not a topickin model ({error}).\nCopy it again, or train it anew."
        ) from error


def _checksum(archive: zipfile.ZipFile, tree: Any) -> str:
    """Binds the index to its members. ZIP's own sums check each member, but not that they belong together."""
    members = sorted(
        (part.filename, part.CRC)
        for part in archive.infolist()
        if part.filename != _INDEX and not part.is_dir()
    )
    return hashlib.sha256(json.dumps([tree, members]).encode()).hexdigest()


def _read_index(archive: zipfile.ZipFile) -> Any:
    parts = archive.infolist()
    if sum(part.file_size for part in parts) > _MOST_COMPRESSION * sum(part.compress_size for part in parts):
        raise ValueError("it would unpack to far more than its size")
    return json.loads(archive.read(_INDEX))


def _write_array(member: IO[bytes], array: np.ndarray | Scattered, name: str) -> None:
    shape = (len(array),) if isinstance(array, Scattered) else array.shape
    header = {"descr": array.dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(member, header)
    for piece in pieces_of(array):
        if piece.dtype.kind == "f":
            _refuse_nan(piece, name)
        member.write(piece.ravel().view(np.uint8).data)


def _refuse_nan(numbers: Any, name: str) -> None:
    if np.isnan(np.min(numbers, initial=0)):  # a NaN wins any minimum, which takes no extra memory
        raise OutputError(
            f"The model holds a NaN, in {name.removeprefix('root/')}, so it was not saved.\n"
            "Check the input for extreme weights or times. If it has none, this is a fault in topickin."
        )


def _read_array(archive: zipfile.ZipFile, file: str) -> np.ndarray:
    with archive.open(file) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # ZIP checks the sum only at the end of a part
            raise ValueError("an array is shorter than its file")
        return array


def _arrays(path: str, files: list[str]) -> Iterator[np.ndarray]:
    with zipfile.ZipFile(path) as archive:
        for file in files:
            yield _read_array(archive, file)
