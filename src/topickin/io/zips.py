"""Zips. One with a single file stands for that file, and one with several for a folder."""

import os
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from topickin.errors import DataError
from topickin.io import unsupported

STARTS = (b"PK\x03\x04", b"PK\x05\x06")
WORKBOOK = "xl/workbook.xml"


@dataclass(frozen=True, eq=False)
class Member(os.PathLike[str]):
    """A file in a zip. Its path is that of the zip, as if that were a folder, then its own."""

    archive: zipfile.ZipFile
    name: str

    def __fspath__(self) -> str:
        return f"{self.archive.filename}/{self.name}"

    def open(self, shown_as: str) -> IO[bytes]:
        try:
            return self.archive.open(self.name)
        except RuntimeError:
            raise DataError(
                f"{shown_as}: the zip has a password, or an unusual compression. Unpack it first."
            ) from None


def is_zip(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) in STARTS


def members_of(archive: zipfile.ZipFile, shown_as: str) -> list[Member]:
    """The files of data in a zip, in order. A workbook is a zip too, and counts as one file."""
    names = archive.namelist()
    if WORKBOOK in names:
        return [Member(archive, WORKBOOK)]
    unsupported.check_holds_data(names, shown_as)
    unsupported.check_is_plain_folder(names, shown_as)
    shown = (name for name in names if not is_hidden(name) and not name.endswith("/"))
    return [Member(archive, name) for name in sorted(shown, key=Path)]


def is_hidden(relative_path: str) -> bool:
    """Hadoop's rule for a folder: markers and checksums begin with `.` or `_`."""
    return bool(re.search(r"(^|/)[._]", relative_path))
