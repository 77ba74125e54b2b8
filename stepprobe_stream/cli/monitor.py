"""All that happens while a run reads: reports, saves, the live view, alarms and signals."""

import os
import time
from collections.abc import Callable
from typing import Any

from stepprobe_stream.cli.alarms import alarms_of, all_alarms
from stepprobe_stream.cli.arguments import Arguments
from stepprobe_stream.cli.console import STDERR, STDIN, STDOUT
from stepprobe_stream.cli.publisher import Publisher
from stepprobe_stream.cli.signals import Signals
from stepprobe_stream.core.errors import StateError
from stepprobe_stream.groups import GroupBy
from stepprobe_stream.kinds import imported
from stepprobe_stream.reading.options import Observer

SAVE_SECONDS = 0.5
SAVE_SHARE = 0.25
FILES_SAVE_SHARE = 0.05  # what a kill leaves unsaved is simply read again
DRAW_SECONDS = 0.25
FIRST_DRAW_SECONDS = 0.5
CHECKED_ONE_BY_ONE = 4096  # after this many of a group's records, --fail-on looks at every 64th


class AlarmFired(Exception):
    pass


class Chore:
    """Done every so often, but never so often that it takes more than `share` of the time."""

    def __init__(
        self, action: Callable[[], object], period: float, share: float, first: float
    ) -> None:
        self.action, self.period, self.share = action, period, share
        self.due = time.monotonic() + first

    def do_if_due(self) -> None:
        began = time.monotonic()
        if began >= self.due:
            spent = time.process_time()
            self.action()
            self.due = began + max(self.period, (time.process_time() - spent) / self.share)


class Monitor(Observer):
    run: Any

    def __init__(
        self, options: Arguments, publisher: Publisher, state: Any, signals: Signals
    ) -> None:
        self.options, self.publisher, self.state, self.signals = options, publisher, state, signals
        self.console, accumulator = publisher.console, publisher.accumulator
        self.every = options.every
        self.tee = self.console.write if options.tee else None
        self.stops_early = bool(options.fail_on) and not (
            options.fixed_sample and options.command == "traces"
        )
        self.watch = self.look_at if self.stops_early or options.plot else None
        needs = {"every": options.every, "fail-on": self.stops_early, "tee": options.tee}
        self.needs_order = next(filter(needs.get, needs), None)
        has_curves = options.plot and isinstance(accumulator, GroupBy)
        self.prefers_order = bool(has_curves or options.prometheus)  # forking suits no threads
        self.already_up = all_alarms(publisher).keys()
        self.next_points: dict[Any, int] = {}
        self.saved_at: object = None
        self.save_failure: StateError | None = None
        self.chores = []
        if state is not None:
            are_files = all(os.path.isfile(path) or os.path.isdir(path) for path in options.files)
            share = FILES_SAVE_SHARE if are_files and not options.follow else SAVE_SHARE
            self.chores.append(Chore(self.save_if_changed, SAVE_SECONDS, share, SAVE_SECONDS))
        if options.interval is not None:
            self.chores.append(Chore(self.on_every, options.interval, 0.5, options.interval))
        if options.prometheus is not None:
            self.server = imported("integrations.prometheus:Server")(*options.prometheus)
            self.chores.append(Chore(self.serve, 0.0, 0.1, 0.0))
        is_typing = os.isatty(STDIN) and "-" in options.files
        is_scrolling = options.tee and os.isatty(STDOUT)
        if os.isatty(STDERR) and not (options.json or options.quiet or is_typing or is_scrolling):
            self.chores.append(Chore(self.draw, DRAW_SECONDS, 0.03, FIRST_DRAW_SECONDS))

    def on_rejected(self, name: str, unit: str, number: int, cause: str) -> None:
        self.console.say(f"{name}, {unit} {number}: {cause}")

    def on_note(self, note: str) -> None:
        self.console.say(note)

    def on_every(self) -> None:
        if not (self.run.has_wrong_scale or self.console.failure):
            self.publisher.publish(is_final=False)

    def on_progress(self) -> None:
        for chore in self.chores:
            chore.do_if_due()
        self.console.flush()

    def on_change(self) -> None:
        self.saved_at = None

    def serve(self) -> None:
        if self.server.is_wanted:
            self.server.offer(None if self.run.has_wrong_scale else self.publisher.report())

    def wants_stop(self, is_quiet: bool = False) -> bool:
        return self.signals.wants_stop(is_quiet) or self.console.failure is not None

    def draw(self) -> None:
        if self.run.has_wrong_scale:
            self.console.close_screen()
        else:
            self.console.draw(self.publisher.report(), self.run.fraction)

    def look_at(self, member: Any) -> int:
        """Check a group's alarms, and add to its curve each time it has grown by a few percent."""
        waits, size, ledger = [], member.size, self.run.ledger
        if self.publisher.history is not None:
            if size >= self.next_points.get(member, 0):
                self.publisher.add_to_curve(member)
                self.next_points[member] = size + 1 + size // 24
            waits.append(self.next_points[member] - size)
        if self.stops_early:
            is_suspect = self.run.has_wrong_scale or 100 * ledger.bad_outcomes > ledger.records
            for key, alarm in alarms_of(member, self.publisher).items():
                if key not in self.already_up and not is_suspect:
                    raise AlarmFired(alarm)
            scored = member.counts.n_problems if self.publisher.has_traces else member.n
            waits.append(1 if scored < CHECKED_ONE_BY_ONE else 64 - scored % 64)
        return int(min(waits))

    def save_if_changed(self) -> None:
        if self.saved_at != self.run.ledger.records:
            self.save()

    def save(self) -> None:
        """A failure is told once and tried again, since the run's scores are still good."""
        if self.state is None:
            return
        try:
            self.run.settle()
            self.state.save(is_void=self.run.has_wrong_scale)
            self.saved_at, self.save_failure = self.run.ledger.records, None
        except StateError as error:
            if self.save_failure is None:
                self.console.say(str(error))
            self.save_failure = error
