"""A saved state as bytes, and those bytes on disk."""

import os
import zlib
from contextlib import suppress

import msgspec

from stepprobe_stream.core.errors import StateError
from stepprobe_stream.core.state.schema import VERSION, Saved

FORMAT = "stepprobe-stream"


class Envelope(msgspec.Struct):
    format: str
    version: int
    checksum: int = 0
    state: msgspec.Raw = msgspec.Raw(b"null")


def encode(saved: Saved) -> bytes:
    body = msgspec.json.encode(saved)
    envelope = Envelope(FORMAT, VERSION, zlib.crc32(body), msgspec.Raw(body))
    return msgspec.json.encode(envelope) + b"\n"


def decode(content: bytes) -> Saved:
    try:
        envelope = msgspec.json.decode(content, type=Envelope)
        if envelope.format != FORMAT:
            raise StateError("not a stepprobe-stream state")
        if envelope.version > VERSION:
            raise StateError(
                f"saved in format version {envelope.version} by a newer stepprobe-stream; "
                f"this one reads up to version {VERSION}"
            )
        body = msgspec.json.format(envelope.state, indent=-1)  # indenting is not damage
        if zlib.crc32(body) != envelope.checksum:
            raise StateError("the state is damaged: its checksum does not match")
        if envelope.version == VERSION:
            return msgspec.json.decode(body, type=Saved)
        from stepprobe_stream.core.state.version1 import migrated

        return msgspec.convert(migrated(msgspec.json.decode(body)), Saved)
    except StateError:
        raise
    except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
        raise StateError(f"not a saved state, or a damaged one ({error})") from None


def write_atomically(path: str | os.PathLike[str], content: bytes, writer: str = "") -> None:
    """Replace `path` durably, or leave it as it was.

    A caller that holds a lock on `path` names itself in `writer`, so that the next save reuses
    the scratch file that a kill left behind.
    """
    target = os.path.realpath(path)
    if os.path.exists(target) and not os.path.isfile(target):
        raise OSError(f"{os.fspath(path)} is not a regular file")
    folder, name = os.path.split(target)
    scratch = os.path.join(folder, f".{name}.{writer or os.urandom(4).hex()}.tmp")
    try:
        with suppress(FileNotFoundError):
            os.unlink(scratch)
        with open(scratch, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(scratch, os.stat(target).st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(scratch, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(scratch)
        raise
    with suppress(OSError):  # the file is saved; some systems just cannot sync a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
