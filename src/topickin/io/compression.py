"""Unpack compressed streams a piece at a time, so that a small file cannot fill the memory.

Python's own readers serve where they are fast enough. cramjam has the block codecs, Snappy and LZ4.
"""

import io
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from typing import IO, Any, NamedTuple

from topickin.errors import DataError

MAX_HELD_BYTES = 2**30
"""The limit for input that cannot be read in pieces, once it is unpacked."""
CONTROL_BYTE = rb".{0,500}?[\0\x04-\x08\x0e-\x19]"
"""Added to a short signature, which text might also begin with."""

_PIECE_BYTES = 2**20
_MOST_BLOCK_BYTES = 2**26

Pieces = Iterator[Any]


class Codec(NamedTuple):
    name: str
    signature: bytes
    """A regular expression that matches the start of such a stream."""
    unpack: Callable[[IO[bytes]], Pieces]


def _as_it_is(stream: IO[bytes]) -> Pieces:
    return iter(partial(stream.read, _PIECE_BYTES), b"")


def _streamed(module: str, stream: IO[bytes], **options: Any) -> Pieces:
    with import_module(module).open(stream, **options) as file:
        yield from _as_it_is(file)


def _bzip2(stream: IO[bytes]) -> Pieces:
    """Python's reader takes longer than all the rest of reading. indexed_bzip2 is faster, but must seek."""
    return (
        _streamed("indexed_bzip2", stream, parallelization=1)
        if stream.seekable()
        else _streamed("bz2", stream)
    )


def _zlib(stream: IO[bytes]) -> Pieces:
    """Hadoop's default codec. Files that were joined hold several streams."""
    packed = stream.read(_PIECE_BYTES)
    while packed:
        decompressor = zlib.decompressobj()
        while not decompressor.eof:
            piece = decompressor.decompress(packed, _PIECE_BYTES)
            packed = decompressor.unconsumed_tail or (b"" if decompressor.eof else stream.read(2**16))
            if not (piece or packed or decompressor.eof):
                raise EOFError
            yield piece
        packed = decompressor.unused_data or stream.read(_PIECE_BYTES)


def _hadoop_blocks(stream: IO[bytes]) -> Pieces:
    """Each block has its unpacked size, then chunks, each after its packed size. The codec is not named."""
    import cramjam

    def size(field: bytes) -> int:
        if len(field) < 4 or int.from_bytes(field) > _MOST_BLOCK_BYTES:
            raise EOFError
        return int.from_bytes(field)

    while field := stream.read(4):
        block, filled = memoryview(bytearray(size(field))), 0
        while filled < len(block):
            chunk = stream.read(size(stream.read(4)))
            try:
                filled += cramjam.snappy.decompress_raw_into(chunk, block[filled:])
            except cramjam.DecompressionError:
                filled += cramjam.lz4.decompress_block_into(chunk, block[filled:], len(block) - filled)
        yield block


def _whole(codec: str, stream: IO[bytes]) -> Pieces:
    import cramjam

    try:
        yield getattr(cramjam, codec).decompress(stream.read(MAX_HELD_BYTES), max_output_size=MAX_HELD_BYTES)
    except cramjam.OutputLimitExceededError:
        raise OverflowError from None


_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
CODECS = (
    Codec("gzip", rb"\x1f\x8b", partial(_streamed, "gzip")),
    Codec("bzip2", rb"BZh[1-9](1AY&SY|\x17rE8P)", _bzip2),
    Codec("xz", rb"\xfd7zXZ\0", partial(_streamed, "lzma")),
    Codec("zstd", rb"\x28\xb5\x2f\xfd", partial(_streamed, _ZSTD)),
    Codec("deflate", rb"x\x9c|x[\x01^\xda]" + CONTROL_BYTE, _zlib),
    Codec("Hadoop Snappy or LZ4", rb"\0[\0-\x1f]..\0[\0-\x1f]..(?<!\0{8})|\0{4}\Z", _hadoop_blocks),
    Codec("LZ4", rb"\x04\x22\x4d\x18", partial(_whole, "lz4")),
    Codec("Snappy", rb"\xff\x06\0\0sNaPpY", partial(_whole, "snappy")),
)
ZIP_MEMBER = Codec("zip", b"", _as_it_is)
"""`zipfile` does the unpacking."""


def codec_of(start: bytes) -> Codec | None:
    return next((codec for codec in CODECS if re.match(codec.signature, start, re.DOTALL)), None)


def too_large(name: str) -> DataError:
    return DataError(
        f"{name}: more than {MAX_HELD_BYTES >> 30} GB, the limit for input that has to be held in memory.\n"
        "Unpack it into a plain file, or split it into a folder of parts."
    )


class Unpacked(io.RawIOBase):
    """The unpacked bytes of a stream. A thread unpacks one piece while the one before is parsed."""

    def __init__(self, stream: IO[bytes], codec: Codec, name: str) -> None:
        self._pieces, self._codec, self._name = filter(len, codec.unpack(stream)), codec, name
        self._pool = ThreadPoolExecutor(1)
        self._ahead, self._piece = self._pool.submit(self._next_piece), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._piece:
            self._piece = self._ahead.result()
            self._ahead = self._pool.submit(self._next_piece)
        size = min(len(buffer), len(self._piece))
        buffer[:size], self._piece = self._piece[:size], self._piece[size:]
        return size

    def close(self) -> None:
        self._pool.shutdown()  # the thread must end before the stream below is closed
        super().close()

    def _next_piece(self) -> memoryview:
        try:
            return memoryview(next(self._pieces, b""))
        except OverflowError:
            raise too_large(self._name) from None
        except (DataError, ImportError, MemoryError):
            raise
        except Exception:  # each library has errors of its own
            raise DataError(
                f"{self._name}: the {self._codec.name} data is cut short or damaged. Copy it again."
            ) from None
