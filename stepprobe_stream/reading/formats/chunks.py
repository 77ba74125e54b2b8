"""Stages between the bytes of an input and its blocks of whole lines."""

import codecs
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import Any

from stepprobe_stream.core import limits
from stepprobe_stream.core.errors import InputError

CHUNK = 128 * 1024
ENDLESS = 4 * limits.RECORD_BYTES
# Real records in gzip, even identical ones, stay well under this; one repeated byte reaches 1,030.
MOST_EXPANSION = 900
TOO_LONG = f"the line is longer than the limit of {limits.RECORD_BYTES // limits.MIB} MiB"
ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"

# The standard library's decompressor interface. Readers in the form of a file, xopen's among them,
# hold back a live stream until their buffer is full, and drop it if the stream is cut off.
COMPRESSIONS: dict[tuple[bytes, ...], tuple[str, Callable[[], Any]]] = {
    (b"\x1f\x8b",): ("gzip", lambda: import_module("isal.igzip_lib").IgzipDecompressor(flag=1)),
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): (
        "zstd",
        lambda: import_module(ZSTD).ZstdDecompressor(),
    ),
    (b"\xfd7zXZ\x00",): ("xz", lambda: import_module("lzma").LZMADecompressor()),
    (b"BZh",): ("bzip2", lambda: import_module("bz2").BZ2Decompressor()),
}
COMPRESSED_ENDING = re.compile(r"\.(gz|zst|xz|bz2)$", re.IGNORECASE)


class CutOffError(InputError):
    """Compressed data ends too soon, perhaps because it is still being written."""


def decompressed(name: str, begin: Callable[[], Any], chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Gives text as soon as its bytes arrive, and a bounded amount at a time."""
    from xxhash import xxh3_64_digest

    stream = None
    packed = unpacked = 0
    for chunk in chunks:
        packed += len(chunk)
        while (chunk := chunk if stream else chunk.lstrip(b"\0")) or (
            stream and not stream.needs_input
        ):
            stream = stream or begin()
            try:
                text = stream.decompress(chunk, CHUNK)
            except Exception as error:  # each decompressor has a class of its own
                raise InputError(f"the {name} data is damaged ({error})") from None
            # isal leaves the wide vector registers in use, which makes our compiled loops up to
            # five times slower, in forked workers too. Hashing this much ends by clearing them.
            xxh3_64_digest(bytes(256))
            chunk, stream = (stream.unused_data, None) if stream.eof else (b"", stream)
            unpacked += len(text)
            if unpacked > max(2 * limits.RECORD_BYTES, MOST_EXPANSION * packed):
                raise InputError(
                    f"the {name} data expands past the limit of {MOST_EXPANSION} times its size"
                )
            if text:
                yield text
    if stream:
        raise CutOffError(f"the {name} data is cut off")


def recoded(encoding: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        yield from filter(None, (decoder.decode(chunk).encode() for chunk in chunks))
    except UnicodeError as error:
        raise InputError(f"the text does not fit --encoding {encoding}: {error}") from None
    if decoder.getstate()[0]:
        raise CutOffError(f"the text ends inside a character of --encoding {encoding}")


class Head:
    """The start of a stream, kept so that it can be looked at and then read again.

    It reads no further than it is asked to, since a live producer may have written no more.
    """

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks = chunks
        self.data = bytearray()

    def more(self) -> bool:
        chunk = next(self.chunks, b"")
        self.data += chunk
        return bool(chunk)

    def has_at(self, offset: int, prefix: bytes) -> bool:
        while len(self.data) < offset + len(prefix):
            if not (prefix.startswith(self.data[offset:]) and self.more()):
                return False
        return self.data.startswith(prefix, offset)

    def search(self, pattern: bytes, start: int) -> int:
        """Where the next byte that fits `pattern` is. -1 at the end, or a record's limit away."""
        looked = start
        while not (match := re.compile(pattern).search(self.data, looked)):
            looked = len(self.data)
            if looked > limits.RECORD_BYTES or not self.more():
                return -1
        return match.start()

    def lines(self, start: int) -> Iterator[tuple[bytes, int]]:
        """Each line, with the offset after it."""
        while (end := self.search(rb"\n", start) + 1 or len(self.data)) > start:
            yield bytes(self.data[start:end]), end
            start = end

    def replay(self) -> Iterator[bytes]:
        data, self.data = self.data, bytearray()
        for start in range(0, len(data), CHUNK):
            yield bytes(data[start : start + CHUNK])
        del data
        yield from self.chunks


class Overlong(bytes):
    """A part of a line that is past the limit. Its last part ends in the newline."""


def line_blocks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Runs of whole lines, then any last line without a newline."""
    begun: list[bytes] = []
    length = 0
    for chunk in chunks:
        end = chunk.find(b"\n") + 1
        if length + (end or len(chunk)) > limits.RECORD_BYTES:
            yield from map(Overlong, [*begun, chunk[: end or None]])
            begun, length = [], 0 if end else length + len(chunk)
            chunk = chunk[end:] if end else b""
        if cut := chunk.rfind(b"\n") + 1:
            yield b"".join([*begun, memoryview(chunk)[:cut]])
            begun, length = [], 0
        begun.append(chunk[cut:])
        length += len(chunk) - cut
        if length > ENDLESS:
            break
    if length > limits.RECORD_BYTES:
        raise InputError(f"{TOO_LONG}, with no end in sight")
    if length:
        yield b"".join(begun)
