"""How inputs are to be read, and whom to tell about it."""

import codecs
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from stepprobe_stream.core.errors import BadValueError, shown
from stepprobe_stream.kinds import imported

USUAL = {"p": "p_a", "outcome": "chose_a", "check": "random_check", "provenance": "provenance"}
LABELS = ("positive", "negative", "tie", "skip")
REPEATABLE = ("p", "outcome", "classes", "id", *LABELS)
FIELD_OPTIONS = (*REPEATABLE, "check", "provenance", "scale", "weight", "time")
TAGS = ("model", "quantization")
UNKNOWN = "unknown"
FILE = "file"
SHOWN_REJECTIONS = 20


class Options(Struct, frozen=True):
    """Where a field's name is not given, it is the usual one."""

    p: tuple[str, ...] = ()  # two for a comparison
    outcome: tuple[str, ...] = ()  # several for a column of each class
    check: str | None = None
    provenance: str | None = None
    scale: str | None = None
    weight: str | None = None
    time: str | None = None
    positive: tuple[Any, ...] = ()
    negative: tuple[Any, ...] = ()
    tie: tuple[Any, ...] = ()
    skip: tuple[Any, ...] = ()
    classes: tuple[str, ...] = ()
    id: tuple[str, ...] = ()  # of a trace's problem
    pairs: bool = False  # traces are kept by problem, where they name one
    overrides: dict[str, str] = {}  # group fields that take a given value, whatever the record says
    by_file: bool = False  # the group field FILE is the input's name
    format: str | None = None
    encoding: str = "utf-8"
    strict: bool = False
    home: str | None = None  # the folder of the state, if files go on from their bookmarks
    follow: bool = False
    jobs: int | None = 1  # None: every core, once the input is large enough to gain
    scheduler: str | None = None
    own_files: tuple[str, ...] = ()  # patterns for what this run writes, which no folder supplies

    def choices(self) -> dict[str, Any]:
        """Those that decide which numbers a state holds: the encoding, and any that are unusual."""
        given = {name: getattr(self, name) for name in FIELD_OPTIONS}
        for name in REPEATABLE:
            listed = sorted(given[name]) if name in LABELS else list(given[name])
            given[name] = listed[0] if len(listed) == 1 else listed
        given["encoding"] = codecs.lookup(self.encoding).name.removesuffix("-sig")
        return {name: value for name, value in given.items() if value and value != USUAL.get(name)}

    def labels(self) -> Any:
        given = {name: getattr(self, name) for name in LABELS}
        return imported("core.labels:Labels")(given) if any(given.values()) else None


def text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, TypeError, ValueError):
        raise BadValueError(f"{shown(name)} is not a text encoding") from None
    return name


class Observer:
    """Hears how a run goes. In each call the sums, and the ledger after `Run.settle`, agree."""

    every: int | None = None  # `on_every` is called after each so many records taken
    needs_order: str | None = None  # an option that rules out workers
    prefers_order = False  # workers only if they are asked for
    tee: Callable[[bytes], None] | None = None
    watch: Callable[[Any], int] | None = None  # looks at a group; says in how many records again

    def on_rejected(self, name: str, unit: str, number: int, cause: str) -> None:
        """One of the first `SHOWN_REJECTIONS` bad records."""

    def on_note(self, note: str) -> None:
        pass

    def on_every(self) -> None:
        pass

    def on_change(self) -> None:
        """Followed files have changed and been read, which may have moved a bookmark."""

    def on_progress(self) -> None:
        """Called many times a second, whether or not anything arrives."""

    def wants_stop(self, is_quiet: bool = False) -> bool:
        """True ends the input early. What has been taken from it is still counted."""
        return False
