"""The time to the first sweep from each compression and format, beside plain text."""

import bz2
import gzip
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import cramjam
import polars as pl
from pyarrow import orc
from speed_tools import HEADING, Bench, Rows, command, duration

_ROUNDS = 2
_HADOOP_BLOCK = 200_000


def formats(bench: Bench) -> Rows:
    yield HEADING
    plain = bench.log()
    _first_sweep(plain, bench)  # fills the caches
    text = median(_first_sweep(plain, bench) for _ in range(_ROUNDS))
    for name, path in _copies(plain, bench.work / "copy"):
        taken = median(_first_sweep(path, bench) for _ in range(_ROUNDS))
        yield (
            f"first sweep from {name}",
            duration(taken),
            f"text {duration(text)}",
            f"{taken / text:.2f}",
            "1.5",
        )


def _first_sweep(log: Path, bench: Bench) -> float:
    quick = ("-k", 8, "--sweeps", 1, "--chains", 1, "--no-blend")
    return command("topickin", "train", log, *quick, "-o", bench.work / "first-sweep.tk")[0]


def _copies(plain: Path, copy: Path) -> Iterator[tuple[str, Path]]:
    text = plain.read_bytes()
    codecs = {
        "gzip": lambda text: gzip.compress(text, 4),
        "deflate": lambda text: zlib.compress(text, 4),
        "bzip2": bz2.compress,
        "zstd": cramjam.zstd.compress,
        "Hadoop's Snappy": _hadoop(cramjam.snappy.compress_raw),
        "Hadoop's LZ4": _hadoop(lambda block: cramjam.lz4.compress_block(block, store_size=False)),
    }
    for name, compress in codecs.items():
        copy.write_bytes(compress(text))
        yield name, copy
    with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=4) as archive:
        archive.writestr("log.tsv", text)
    yield "zip", copy
    frame = pl.read_csv(plain, separator="\t", has_header=False).rename(lambda name: f"_col{name[-1]}")
    orc.write_table(frame.to_arrow(), copy, compression="zlib")
    yield "ORC", copy


def _hadoop(compress: Callable[[bytes], bytes]) -> Callable[[bytes], bytes]:
    def framed(block: bytes) -> bytes:
        chunk = bytes(compress(block))
        return len(block).to_bytes(4) + len(chunk).to_bytes(4) + chunk

    return lambda text: b"".join(
        framed(text[at : at + _HADOOP_BLOCK]) for at in range(0, len(text), _HADOOP_BLOCK)
    )
