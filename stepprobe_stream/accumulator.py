"""What every accumulator shares: merging, saving and pickling, all through its saved form."""

import math
import os
from collections.abc import Callable
from datetime import timedelta
from typing import Any, ClassVar, Self, TypeVar

import msgspec

from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import MergeError, StateError
from stepprobe_stream.core.order import Clock, Guard, InFlight, TimeWindow, Window
from stepprobe_stream.core.state import file
from stepprobe_stream.core.state.schema import MIXED, ClockState, Ledger, Saved, WindowState
from stepprobe_stream.figures import Asked, Promising, figure, kept, reader_of, report_of
from stepprobe_stream.kinds import KINDS, imported

DEFAULT_ALPHA = 0.05
OTHER_STATES = {"groups": "groups:GroupBy", "recalibrator": "forecasts.recalibrator:Recalibrator"}

Built = TypeVar("Built")


class Accumulator:
    """A subclass supplies `settings`, `report` and the state methods below.

    The state methods are called with the guard held.
    """

    guard: Guard
    ledger: Ledger
    source: Ledger  # tells how its records were read: its own ledger, or that of its groups

    @property
    def size(self) -> int:
        """How many records it has taken, scored or not."""
        raise NotImplementedError

    @property
    def settings(self) -> dict[str, Any]:
        """The constructor's arguments. Accumulators merge only where these are equal."""
        raise NotImplementedError

    def release_held(self) -> None:
        """Let the answers that wait for earlier ones count now, as at the end of an input."""

    def _dump(self) -> Any:
        raise NotImplementedError

    def _check_state(self, state: Any) -> None:
        """Raise if `_add_state` could not take all of `state`."""

    def _check_reading(self, ours: Ledger, theirs: Ledger) -> None:
        """Raise if records that were read in these two ways must not be merged."""

    def _add_state(self, state: Any) -> None:
        raise NotImplementedError

    def _reset_order(self) -> None:
        """Start afresh whatever depends on order, as a merge must."""

    def _restore_order(self, state: Any) -> None:
        """Take from `state` what depends on order, which `_add_state` leaves out."""

    @classmethod
    def _empty_like(cls, state: Any) -> Self:
        settings = dict(state.settings)
        for name in ("window", "expire_after"):
            if isinstance(settings.get(name), str):
                settings[name] = msgspec.convert(settings[name], timedelta)
        return cls(**settings)

    @classmethod
    def from_state(cls, state: Any, ledger: Ledger | None = None) -> Self:
        try:
            restored = cls._empty_like(state)
            restored.ledger = restored.source = ledger or restored.ledger
            restored._add_state(state)
            restored._restore_order(state)
        except (ValueError, TypeError, LookupError) as error:
            raise StateError(f"the state is damaged: {error}") from None
        return restored

    @property
    def rejected(self) -> int:
        """How many bad records were passed over while reading files or pipes into this."""
        return self.ledger.rejected

    def describe(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{type(self).__name__}({settings})"

    def fresh(self) -> Self:
        """An empty accumulator with the same settings."""
        return type(self)(**self.settings)

    def is_like(self, other: object) -> bool:
        return isinstance(other, type(self)) and other.settings == self.settings

    def state(self) -> Any:
        with self.guard:
            return self._dump()

    def add_state(self, state: Any) -> None:
        """Add the `state()` of an accumulator with the same settings: all of it, or nothing."""
        with self.guard:
            self._check_state(state)
            self._add_state(state)

    def merge(self, other: Self) -> Self:
        """Add `other`'s records to this accumulator and return it. `other` is unchanged.

        Windows and the drift alarm depend on order, so they start afresh.
        """
        if not self.is_like(other):
            given = other.describe() if isinstance(other, Accumulator) else type(other).__name__
            raise MergeError(f"cannot merge {given} into {self.describe()}")
        self._check_reading(self.ledger, other.ledger)
        state = other.state()
        with self.guard:
            claims = [
                each.ledger.options for each in (self, other) if each.ledger.options or each.size
            ]
            self.add_state(state)
            self._reset_order()
            ours, theirs = self.ledger, other.ledger
            ours.add_counts(theirs)
            ours.options = _common(claims)
            ours.home = ours.home or theirs.home
            ours.bookmarks = theirs.bookmarks + ours.bookmarks
            ours.ended = ours.ended + theirs.ended
            ours.origins = list(dict.fromkeys(ours.origins + theirs.origins))
        return self

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Accumulator):
            return NotImplemented
        return self.fresh().merge(self).merge(other)

    def __radd__(self, other: object) -> Self:
        """Lets `sum(shards)` start from its 0."""
        return self.fresh().merge(self) if other == 0 else NotImplemented

    def to_bytes(self) -> bytes:
        """The content of a state file."""
        with self.guard:
            state = self._dump()
            if not self.ledger.origins and state != self.fresh()._dump():
                self.ledger.origins.append(os.urandom(8).hex())
            return file.encode(Saved(state, self.ledger))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything to `path`, atomically and durably. `load` reads it back."""
        file.write_atomically(path, self.to_bytes())

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        # Through the saved format, so that the compiled and the plain build read each other.
        with self.guard:
            return unpickle, (type(self), file.encode(Saved(self._dump(), self.ledger)))


class Tracker(Accumulator, Promising):
    """An accumulator with a report, a clock and perhaps a window. It is an `Ordered` too."""

    kind: ClassVar[str]
    report_type: ClassVar[Any]
    group: Any = None  # its key, in a GroupBy
    clock: Clock
    in_flight: InFlight
    recent: Any
    refresh: Callable[[], None]

    expired = kept("in_flight.expired")
    biased = kept("source.is_biased")

    def _begin(self, **settings: Any) -> None:
        self.own_alpha = settings["alpha"] = values.error_level(settings["alpha"])
        if "window" in settings:
            settings["window"] = values.window_size(settings["window"])
        if settings.get("expire_after") is not None:
            settings["expire_after"] = values.duration(settings["expire_after"], "expire_after")
            self.lifetime = settings["expire_after"].total_seconds()
        self.is_timed = any(isinstance(value, timedelta) for value in settings.values())
        self._settings, self.ledger = settings, Ledger()
        self.source = self.ledger
        self._reset_order()

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self._settings)

    def asked(
        self, alpha: float | None = None, fixed_sample: bool = False, max_depth: int | None = None
    ) -> Asked:
        """The checked options of a report."""
        if alpha is None and fixed_sample is False and max_depth is None:
            return Asked(self.own_alpha)
        alpha = self.own_alpha if alpha is None else values.error_level(alpha)
        if max_depth is not None:
            max_depth = values.whole_number(max_depth, "max_depth", 1, limits.WHOLE_NUMBER)
        return Asked(alpha, values.flag(fixed_sample, "fixed_sample"), max_depth)

    def figure_of(self, key: str, asked: Asked) -> Any:
        return reader_of(type(self), key)(self, asked)

    def report_as(self, report: type[Built], asked: Asked) -> Built:
        with self.guard:
            self.refresh()
            return report_of(self, report, asked)

    @figure
    def time(self, _: Asked) -> float | None:
        return self.clock.now if self.clock.times_given else None

    def _new_window_sums(self) -> Any:
        raise NotImplementedError

    def _add_sums(self, state: Any) -> None:
        raise NotImplementedError

    def _add_state(self, state: Any) -> None:
        self._add_sums(state)
        clock, saved = self.clock, state.clock
        if saved is not None and not (clock.times_given and clock.now >= saved.now):
            clock.now, clock.leap = saved.now, saved.unconfirmed or math.nan
            clock.times_given = max(clock.times_given, saved.times_given)

    def _reset_order(self) -> None:
        size = self._settings.get("window")
        if isinstance(size, timedelta):
            self.recent = TimeWindow(size.total_seconds(), self._new_window_sums, self.clock)
        elif size is not None:
            self.recent = Window(size, self._new_window_sums)

    def _restore_order(self, state: Any) -> None:
        if self.recent is not None:
            self.recent.restore(state.window)

    def _dump_window(self) -> Any:
        return WindowState() if self.recent is None else self.recent.dump()

    def _dump_clock(self) -> ClockState | None:
        clock = self.clock
        leap = None if math.isnan(clock.leap) else clock.leap
        return ClockState(clock.now, leap, clock.times_given) if clock.times_given else None


def unpickle(kind: type[Accumulator], content: bytes) -> Accumulator:
    saved = file.decode(content)
    return kind.from_state(saved.accumulator, saved.ledger)


def load(path: str | os.PathLike[str]) -> Any:
    """The accumulator saved at `path`, by its `save` or by the command line's `--state`."""
    with open(path, "rb") as source:
        try:
            saved = file.decode(source.read())
            return from_state(saved.accumulator, saved.ledger)
        except StateError as error:
            raise StateError(f"{os.fspath(path)}: {error}") from None


def from_state(state: Any, ledger: Ledger | None = None) -> Any:
    """An accumulator of the kind that `state` came from."""
    tag = state.__struct_config__.tag
    return imported(OTHER_STATES.get(tag) or KINDS[tag].accumulator).from_state(state, ledger)


def _common(claims: list[Any]) -> Any:
    """The reading options that hold for both sides of a merge."""
    if len(claims) < 2 or claims[0] == claims[1]:
        return claims[0] if claims else None
    first, second = (claim and claim | {"encoding": None} for claim in claims)
    return {k: v for k, v in first.items() if v} if first and first == second else MIXED
