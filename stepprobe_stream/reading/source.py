"""One opened input, a file or a pipe, as chunks of text: uncompressed, and in UTF-8."""

import codecs
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import BinaryIO, Self

from stepprobe_stream.core import limits
from stepprobe_stream.core.errors import FileChangedError, InputError
from stepprobe_stream.reading.formats import chunks
from stepprobe_stream.reading.formats.chunks import CutOffError, Head

STDIN = "-"
QUIET_SECONDS = 0.02
TAIL = 512  # bytes read twice, to notice a file that was cut back and has grown again
CHANGED = "the file was rotated or rewritten while it was being read"
ZIP = "this is a zip archive or an Excel workbook; unpack it, or save the sheet as CSV"

Stamp = tuple[int, int, int]


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_ino % 2**63, status.st_size, status.st_mtime_ns


class Source:
    """`wants_stop` is asked before each read, and told whether the pipe has nothing to give."""

    def __init__(
        self,
        path: str,
        encoding: str,
        wants_stop: Callable[[bool], bool] = lambda is_quiet: False,
        tee: Callable[[bytes], None] | None = None,
    ) -> None:
        self.encoding, self.wants_stop, self.tee = encoding, wants_stop, tee
        self.file = open(path, "rb", 0, opener=_opened)  # noqa: SIM115
        status = os.fstat(self.file.fileno())
        self.is_file = path != STDIN and stat.S_ISREG(status.st_mode)
        self.stamp, self.size = stamp_of(status), status.st_size
        self.bytes_read, self.chunk_size = 0, chunks.CHUNK
        self.is_plain = True  # the text is the file's own bytes
        self.is_stopped = self.is_parquet = False
        self.cut_off: CutOffError | None = None
        self._head: Head | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def close(self) -> None:
        self.file.close()
        self._head = Head(iter(()))  # the old one refers back to this, so its text would linger

    def check_listed(self, listed: Stamp | None, by_inode: bool) -> None:
        """Raise unless this is still the file that was listed, or that file with more text."""
        if self.is_file:
            inode, size, _ = stamp_of(os.fstat(self.file.fileno()))
            if (listed and size < listed[1]) or (by_inode and inode != (listed and listed[0])):
                raise FileChangedError(CHANGED)

    @property
    def head(self) -> Head:
        """The start of the text. The first look at it finds out how the text is packed."""
        if self._head is None:
            self._head = Head(self.raw_chunks())
            for magics, (name, begin) in chunks.COMPRESSIONS.items():
                if self.is_plain and any(self._head.has_at(0, magic) for magic in magics):
                    self._add_stage(partial(chunks.decompressed, name, begin))
            if self._head.has_at(0, b"PK\x03\x04"):
                raise InputError(ZIP)
            self.is_parquet = self._head.has_at(0, b"PAR1\x15")
            if not self.is_parquet:
                self._standardise()
        return self._head

    @property
    def can_seek(self) -> bool:
        """A tee must see every byte, and a file found empty may gain text of any form."""
        return bool(self.head.data) and self.is_file and self.is_plain and self.tee is None

    def chunks(self, start: int = 0, tail: bytes = b"", stop: int | None = None) -> Iterator[bytes]:
        """The text from `start`, which must follow `tail`. Only once, unless `can_seek`."""
        if self.can_seek:
            yield from self.raw_chunks(start, tail, stop)
            return
        before = b""
        for chunk in self.head.replay():
            if start:
                before = (before + chunk[:start])[-TAIL:]
                start, chunk = max(0, start - len(chunk)), chunk[start:]
                if not start and not before.endswith(tail):
                    raise FileChangedError(CHANGED)
            if chunk:
                yield chunk

    def raw_chunks(
        self, start: int = 0, tail: bytes = b"", stop: int | None = None
    ) -> Iterator[bytes]:
        while start != stop and self._has_more():
            size = self.chunk_size if stop is None else min(self.chunk_size, stop - start)
            if self.is_file:
                self.file.seek(start)
            chunk = self.file.read(size)
            if tail:  # afterwards, so that it vouches for the chunk
                self.file.seek(start - len(tail))
                if self.file.read(len(tail)) != tail:
                    raise FileChangedError(CHANGED)
            if not chunk:
                return
            tail = chunk[-TAIL:] if self.is_file else b""
            self.bytes_read = start = start + len(chunk)
            if self.tee is not None:
                self.tee(chunk)
            yield chunk

    @contextmanager
    def seekable(self) -> Iterator[BinaryIO]:
        if self.can_seek:
            yield self.file
            return
        from tempfile import TemporaryFile

        with TemporaryFile() as file:
            file.writelines(self.chunks())
            yield file

    def _has_more(self) -> bool:
        while not (self.is_stopped or self.wants_stop(False)):
            if self.is_file or _is_ready(self.file.fileno()):
                return True
            if self.wants_stop(True) and not _is_ready(self.file.fileno()):
                break
        self.is_stopped = True
        return False

    def _standardise(self) -> None:
        if codecs.lookup(self.encoding).name not in ("utf-8", "utf-8-sig"):
            self._add_stage(partial(chunks.recoded, self.encoding))
        head = self.head
        end = head.search(rb"[\r\n]", 0)
        is_return = end >= 0 and head.data[end] == 13 and not head.has_at(end, b"\r\n")
        if is_return and len(head.data) > end + 1:
            self._add_stage(lambda text: (chunk.replace(b"\r", b"\n") for chunk in text))

    def _add_stage(self, stage: Callable[[Iterator[bytes]], Iterator[bytes]]) -> None:
        def staged(before: Iterator[bytes]) -> Iterator[bytes]:
            try:
                yield from stage(before)
            except CutOffError as error:
                self.cut_off = self.cut_off or error

        self._head, self.is_plain = Head(staged(self.head.replay())), False


if sys.platform == "win32":
    import _winapi
    import msvcrt

    def _opened(path: str, flags: int) -> int:
        return os.dup(0) if path == STDIN else os.open(path, flags)

    def _is_ready(descriptor: int) -> bool:
        with suppress(OSError):  # it has ended, or is no pipe: reading will tell
            if not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(descriptor))[0]:
                time.sleep(QUIET_SECONDS / 4)
                return False
        return True

else:
    import fcntl
    import select

    def _opened(path: str, flags: int) -> int:
        # Without O_NONBLOCK, opening a named pipe would wait for its writer, deaf to signals.
        descriptor = os.dup(0) if path == STDIN else os.open(path, flags | os.O_NONBLOCK)
        with suppress(OSError, AttributeError):  # a roomier pipe means fewer stalls on both sides
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, limits.MIB)
        return descriptor

    def _is_ready(descriptor: int) -> bool:
        poll = select.poll()
        poll.register(descriptor, select.POLLIN)
        return bool(poll.poll(1000 * QUIET_SECONDS))
