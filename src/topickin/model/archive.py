"""The file format: a ZIP of one JSON tree and its arrays. No pickle, and a checksum on every part."""

import json
import os
import zipfile
from collections import deque
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np

from topickin.atomic import PathLike, replacing
from topickin.corpus.corpus import Corpus, Kind
from topickin.corpus.items import Filters, ItemTable
from topickin.corpus.labels import Labels
from topickin.corpus.scattered import Scattered, pieces_of
from topickin.corpus.sparse_rows import SparseRows
from topickin.errors import ModelFileError
from topickin.model.options import TrainOptions
from topickin.model.trained import Blend, Estimate, Evidence, Ranker, Record, Trained
from topickin.sampler.priors import Priors
from topickin.text.settings import TextSettings

FORMAT_VERSION = 1

Root = TypeVar("Root")

_INDEX = "topickin.json"
_PARTS = (
    *(Corpus, Kind, ItemTable, Filters, TextSettings, SparseRows),
    *(Trained, TrainOptions, Record, Estimate, Priors, Evidence, Blend, Ranker),
)


def checkpoint_beside(model: PathLike) -> Path:
    return Path(f"{os.fspath(model)}.checkpoint")


def write_archive(path: PathLike, root: Any) -> None:
    """Write a tree of dataclasses. The same tree always gives the same bytes.

    An iterator of arrays is read back as one, so that they are never all in memory.
    """
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:

        def encode(value: Any, name: str) -> Any:
            if isinstance(value, Labels | bytes):
                archive.writestr(zipfile.ZipInfo(name), value.packed if isinstance(value, Labels) else value)
                return {"type": type(value).__name__, "file": name}
            if isinstance(value, np.ndarray | Scattered):
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                    _write_array(member, value)
                return {"type": "array", "file": f"{name}.npy"}
            if isinstance(value, Iterator):
                return {
                    "type": "stream",
                    "files": [encode(a, f"{name}/{n}")["file"] for n, a in enumerate(value)],
                }
            if is_dataclass(value):
                parts = {f.name: encode(getattr(value, f.name), f"{name}/{f.name}") for f in fields(value)}
                return {"type": type(value).__name__, **parts}
            if isinstance(value, tuple | list):
                return [encode(part, f"{name}/{number}") for number, part in enumerate(value)]
            return value.item() if isinstance(value, np.generic) else value

        index = {"version": FORMAT_VERSION, "root": encode(root, "root")}
        archive.writestr(zipfile.ZipInfo(_INDEX), json.dumps(index, separators=(",", ":")))


def read_archive(path: PathLike, root_type: type[Root], more_parts: tuple[type, ...] = ()) -> Root:
    """Read and verify the whole file."""
    classes: dict[str, Any] = {part.__name__: part for part in (*_PARTS, *more_parts, root_type)}

    def decode(node: Any) -> Any:
        if isinstance(node, list):
            return tuple(map(decode, node))
        if not isinstance(node, dict):
            return node
        kind = node.pop("type")
        if kind in classes:
            return classes[kind](**{name: decode(part) for name, part in node.items()})
        if kind == "stream":
            deque(_arrays(name, node["files"]), maxlen=0)  # damage must show now
            return _arrays(name, node["files"])
        if kind == "array":
            return _read_array(archive, node["file"])
        return {"Labels": Labels, "bytes": bytes}[kind](archive.read(node["file"]))

    name = os.fspath(path)
    try:
        with zipfile.ZipFile(name) as archive:
            index = json.loads(archive.read(_INDEX))
            if index["version"] > FORMAT_VERSION:
                raise ModelFileError(
                    f"{name} was saved by a newer topickin (format {index['version']}; this one reads "
                    f"up to {FORMAT_VERSION}). Upgrade topickin."
                )
            if index["root"]["type"] != root_type.__name__:
                raise ModelFileError(
                    f"{name} is another kind of topickin file. Was a checkpoint given for a model?"
                )
            return decode(index["root"])
    except ModelFileError:
        raise
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise ModelFileError(f"Cannot open {name}: {error.strerror}.") from error
    except Exception as error:  # damaged bytes can fail in any way
        raise ModelFileError(
            f"{name} is damaged, or is not a topickin model ({error}).\nCopy it again, or train it anew."
        ) from error


def _write_array(member: IO[bytes], array: np.ndarray | Scattered) -> None:
    shape = (len(array),) if isinstance(array, Scattered) else array.shape
    header = {"descr": array.dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(member, header)
    for piece in pieces_of(array):
        member.write(piece.ravel().view(np.uint8).data)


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
