"""`--state`: locks and opens the state that a run goes on from, and keeps it saved."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from filelock import FileLock, Timeout

from stepprobe_stream.accumulator import load
from stepprobe_stream.core.errors import StateError
from stepprobe_stream.core.state.file import write_atomically
from stepprobe_stream.core.state.schema import MIXED
from stepprobe_stream.groups import GroupBy
from stepprobe_stream.reading.options import TAGS, UNKNOWN, Options


@contextmanager
def opened(path: str, empty: Any, options: Options) -> Iterator["StateFile"]:
    folder, name = os.path.split(os.path.realpath(path))
    lock = FileLock(os.path.join(folder, f".{name}.lock"), timeout=0.2)
    try:
        os.listdir(folder)  # the lock would make a folder that was mistyped
        lock.acquire()
    except Timeout:
        raise StateError(f"{path}: another process is using this state") from None
    except OSError as error:
        raise StateError(f"{path}: cannot keep and lock a state there: {error.strerror}") from None
    try:
        yield StateFile(path, empty, options)
    finally:
        lock.release()


class StateFile:
    """`accumulator` is the saved one if there is one, else `empty`."""

    def __init__(self, path: str, empty: Any, options: Options) -> None:
        self.path, self.accumulator = path, empty
        self.original: bytes | None = None
        if os.path.exists(path):
            if not os.path.isfile(path):
                raise StateError(f"{path}: a state must be a regular file")
            self.accumulator = self._fitted(load(path), empty)
            with open(path, "rb") as file:
                self.original = file.read()
        self.on_disk = self.original
        self._adopt(options.choices())

    def _fitted(self, saved: Any, empty: Any) -> Any:
        if isinstance(empty, GroupBy) and empty.by == TAGS and empty.template.is_like(saved):
            return GroupBy.holding((UNKNOWN, UNKNOWN), saved, TAGS)  # saved from Python
        if not empty.is_like(saved):
            raise StateError(
                f"{self.path} holds {saved.describe()}, but these options make {empty.describe()}"
            )
        return saved

    def _adopt(self, choices: dict[str, Any]) -> None:
        """Other fields would mix two forecasters, or pass off the old one's scores as the new."""
        ledger = self.accumulator.ledger
        if ledger.options == MIXED:
            return
        if (
            ledger.options is not None
            and {"encoding": choices["encoding"]} | ledger.options != choices
        ):
            raise StateError(
                f"{self.path} was read with {_as_options(ledger.options)}, not with "
                f"{_as_options(choices)}; keep a state for each, and join them with report"
            )
        ledger.options = choices

    def save(self, is_void: bool) -> None:
        """A run that `is_void`, for its wrong scale, leaves the state as it found it."""
        content = self.original if is_void else self.accumulator.to_bytes()
        try:
            if content is None:
                with suppress(FileNotFoundError):
                    os.unlink(os.path.realpath(self.path))
            elif content != self.on_disk:
                write_atomically(self.path, content, writer="run")
        except OSError as error:
            cause = error.strerror or error
            raise StateError(
                f"{self.path}: not saved ({cause}); the last saved state stands"
            ) from None
        self.on_disk = content


def _as_options(choices: dict[str, Any]) -> str:
    given = [f"--{name} {value}" for name, value in choices.items() if value != "utf-8"]
    return " ".join(given) or "the usual fields and encoding"
