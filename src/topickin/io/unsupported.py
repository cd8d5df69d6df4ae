"""Name the files and folders that topickin cannot read, and say how to export them."""

import re
from collections.abc import Iterable
from pathlib import Path

from topickin.errors import DataError
from topickin.io.compression import CONTROL_BYTE

_EXPORT = "Export its rows as TSV or Parquet"
_UNPACK = "Unpack it first"
_AS_TEXT = "Text is needed here: save it as UTF-8 text"
_SELECT = "Export the current rows: INSERT OVERWRITE DIRECTORY 'rows' STORED AS PARQUET SELECT * FROM ..."

# By a file's first bytes. The readers of tables have had their turn, so Parquet here is in the wrong place.
_FILES = (
    (rb"PAR1\x15", "a Parquet file", _AS_TEXT),
    (rb"ORC" + CONTROL_BYTE, "an ORC file", _AS_TEXT),
    (rb"ARROW1\0", "an Arrow file", _AS_TEXT),
    (rb"PK\x03\x04|\xd0\xcf\x11\xe0", "an Office document", _AS_TEXT),
    (rb"Obj\x01" + CONTROL_BYTE + rb"|Obj\x01.{0,500}avro\.", "an Avro file", _EXPORT),
    (rb"SEQ[\x01-\x06].org\.", "a Hadoop SequenceFile", _EXPORT),
    (rb"RCF\x01\0|RCF\x01\x01", "a Hive RCFile", _EXPORT),
    (rb"SQLite format 3\0", "an SQLite database", _EXPORT),
    (rb".{8}DUCK" + CONTROL_BYTE, "a DuckDB database", _EXPORT),
    (rb"\x80[\x02-\x05]", "a Python pickle", _EXPORT),
    (rb"\x93NUMPY", "a NumPy array", _EXPORT),
    (rb"\x89HDF", "an HDF5 file", _EXPORT),
    (rb"%PDF-\d", "a PDF document", _AS_TEXT),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a" + CONTROL_BYTE, "an image", _AS_TEXT),
    (rb"\x89LZO", "compressed with LZO", _UNPACK),
    (rb"7z\xbc\xaf", "a 7z archive", _UNPACK),
    (rb"Rar!\x1a", "a RAR archive", _UNPACK),
    (rb".{256}\0ustar", "a tar archive", _UNPACK),
)
# By the name of a member of a zip.
_ZIPS = (
    (r"topickin\.json", "a topickin model, not data", "Give the log or the texts here"),
    (r"word/document\.xml", "a Word document", _AS_TEXT),
    (r"ppt/presentation\.xml", "a PowerPoint presentation", _AS_TEXT),
    (r"xl/workbook\.bin", "a binary Excel workbook (xlsb)", "Save it as xlsx or CSV"),
    (r"META-INF/manifest\.xml", "an OpenDocument file", "Save it as xlsx or CSV"),
)
# By a path below a table's folder. These formats keep the files of deleted and changed rows.
_TABLES = (
    (r"_delta_log", "a Delta Lake table"),
    (r"\.hoodie", "a Hudi table"),
    (r"metadata/[^/]+\.metadata\.json(\.gz)?", "an Iceberg table"),
    (r"snapshot/snapshot-\d+", "a Paimon table"),
    (r"(base_\d{7,}|(delete_)?delta_\d{7,}_\d{7,})[_v\d]*", "a Hive transactional (ACID) table"),
)


def check_is_text(start: bytes, name: str) -> None:
    """Raise if a file that should be text begins like a known binary format."""
    for signature, what, remedy in _FILES:
        if re.match(signature, start, re.DOTALL):
            raise DataError(f"{name}: this is {what}.\n{remedy}.")


def check_holds_data(members: Iterable[str], name: str) -> None:
    """Raise if a zip with these members is another program's file, and no archive of data."""
    listing = "\n".join(members)
    for member, what, remedy in _ZIPS:
        if re.search(f"(?m)^{member}$", listing):
            raise DataError(f"{name}: this is {what}.\n{remedy}.")


def check_is_plain_folder(paths: Iterable[str], name: str) -> None:
    """Raise if a folder with these relative paths in it is a table that keeps old files."""
    listing = "\n".join(paths)
    for marker, what in _TABLES:
        if re.search(f"(?m)(^|/){marker}(/|$)", listing):
            raise DataError(
                f"{name}: this is {what}, whose files also hold rows that were deleted or changed.\n{_SELECT}"
            )


def markers_above(folder: Path) -> list[str]:
    """What lies at the root of the table, if the folder is one of its partitions or Iceberg's `data`."""
    root = folder = folder.resolve()
    while "=" in root.name or root.name == "data":
        root = root.parent
    patterns = () if root == folder else ("_delta_log", ".hoodie", "metadata/*.metadata.json")
    return [found.relative_to(root).as_posix() for pattern in patterns for found in root.glob(pattern)]
