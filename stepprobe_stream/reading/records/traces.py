"""Whole traces, and the events that build one step by step."""

from typing import Any

from stepprobe_stream.core import values
from stepprobe_stream.core.errors import BadValueError, UsageError, shown
from stepprobe_stream.core.fields import names_in
from stepprobe_stream.groups import template_of
from stepprobe_stream.reading.formats.batch import Batch, Schema
from stepprobe_stream.reading.options import TAGS, UNKNOWN, Options
from stepprobe_stream.reading.records import feed
from stepprobe_stream.reading.records.feed import Feed
from stepprobe_stream.traces.parser import TraceParser

EVENTS = frozenset(["step", "finish", "abort"])
HEADERS = (
    ("steps",),
    ("is_correct_final",),
    ("completions",),
    ("event", "id"),
    ("question", "label"),
)


class TraceFeed(Feed):
    def __init__(self, accumulator: Any, options: Options) -> None:
        super().__init__(accumulator, options)
        if len(options.p) > 1:
            raise UsageError("--p was given twice, but a step has one probability")
        self.parser = parser = TraceParser(options.p[0] if options.p else "p", options.scale)
        self.event_at_column = len(parser.names)  # then come the id, and a step event's fields
        names = (*parser.names, "event", "id", *parser.step_names)
        checks = dict.fromkeys([names[0], "is_correct"], lambda cell: values.cell_label(cell, ""))
        flags = {parser.step_names[2]: "--p"}
        self.want(Schema(names, HEADERS, flags, checks, (), parser.step_names), TAGS, options.p)
        self.registry = template_of(accumulator).in_flight

    def on_expiry(self, trace: Any) -> None:
        """Its later steps must not begin a trace that could pass for a clean one."""
        self.ended.ignore(trace.key, trace.owner.group)

    def bind(self, batch: Batch) -> None:
        at = self.event_at_column
        self.parts, self.step_parts = self.columns[:at], self.columns[at + 2 : at + 6]
        self.events, self.ids = self.columns[at], self.columns[at + 1]
        at = self.parser.names.index("raw_output")
        if batch.header and (texts := self.parts[at]):
            self.parts[at] = [text or None for text in texts]  # blank, not zero words
        name = self.parser.step_names[2]
        if self.unseen.get(name) == [] and batch.numbers and 0 not in batch.problems:
            record = batch.record_at(0)
            steps = values.cell_nested(record.get("steps"))
            has_objects = isinstance(steps, list) and steps and isinstance(steps[0], dict)
            self.unseen[name] = names_in(steps[0] if has_objects else record)

    def missing_fields(self) -> dict[str, list[str]]:
        if self.parser.has_met_p:
            self.unseen.pop(self.parser.step_names[2], None)
        return self.unseen

    def take_row(self, row: int) -> Any:
        event = self.event_at(self.events, row, EVENTS)
        if event is not None:
            return self.take_event(event, values.cell_id(feed.cell_at(self.ids, row)), row)
        summary = self.parser.record([feed.cell_at(column, row) for column in self.parts])
        tracker = self.member(row)
        tracker.add_summary(summary)
        self.in_range += len(summary.step_forecasts) > 0
        return tracker

    def take_event(self, event: str, key: Any, row: int) -> Any:
        traces, ignored = self.candidates(key, row)
        if len(traces) + len(ignored) > 1:
            fields = " and ".join(self.by)
            raise BadValueError(
                f"several traces have the id {shown(key)}; give this event its {fields}"
            )
        if ignored:
            if event != "step":
                self.ended.stop_ignoring(key, ignored[0])
                self.ended.finish(key, ignored[0])
            return None
        if not traces and self.has_finished(key, row):
            raise BadValueError(f"the trace with id {shown(key)} has already ended")
        if event == "step":
            return self.take_step(key, traces, row)
        if not traces:
            raise self.registry.unknown(key)
        trace = traces[0]
        if event == "finish":
            trace.finish_as(self.parser, [feed.cell_at(column, row) for column in self.parts])
        else:
            trace.abort()
        self.ended.finish(key, trace.owner.group)
        return trace.owner

    def take_step(self, key: Any, traces: list[Any], row: int) -> None:
        index, label, p, error_type = [feed.cell_at(column, row) for column in self.step_parts]
        step = self.parser.step(index, label, p, error_type)
        if not traces:
            self.make_room()
        trace = traces[0] if traces else self.member(row).open(key)
        trace.put(step)
        self.in_range += step[2] is not None

    def candidates(self, key: Any, row: int) -> tuple[list[Any], list[Any]]:
        """The open traces, and the groups of the ignored ones, that an event could belong to."""
        traces, ignored = self.entries(key) or [], self.ended.ignored.get(key) or []
        stated = self.group(row).stated
        if len(traces) == 1 and not ignored and fit(stated, traces[0].owner.group) >= 0:
            return traces, ignored
        fits = [fit(stated, group) for group in [trace.owner.group for trace in traces] + ignored]
        best = max(max(fits, default=0), 0)
        return (
            [trace for trace, score in zip(traces, fits, strict=False) if score == best],
            [
                group
                for group, score in zip(ignored, fits[len(traces) :], strict=True)
                if score == best
            ],
        )

    def has_finished(self, key: Any, row: int) -> bool:
        stated = self.group(row).stated
        return [
            group for group in self.ended.finished.get(key, ()) if fit(stated, group) >= 0
        ] != []

    def lose_row(self, row: int) -> None:
        """A trace that lost a step could pass for a clean one, so it is aborted."""
        if self.event_at(self.events, row, EVENTS) != "step":
            return
        try:
            key = values.cell_id(feed.cell_at(self.ids, row))
            traces, ignored = self.candidates(key, row)
            traces = list(traces)  # aborting takes each out of the directory's own list
            for trace in traces:
                trace.abort()
                self.ended.ignore(key, trace.owner.group)
            if not (traces or ignored or self.has_finished(key, row)):
                self.member(row).aborted += 1
                self.ended.ignore(key, self.member(row).group)
        except BadValueError:  # its id or its group is unreadable too
            pass


def fit(stated: tuple[str | None, ...], group: Any) -> int:
    """How many of an event's group fields name this group, or -1 if one names another."""
    if group is None:
        return 0
    named = 0
    for at in range(len(stated)):
        own = group if len(stated) == 1 else group[at]
        if stated[at] is not None and own != UNKNOWN:
            if stated[at] != own:
                return -1
            named += 1
    return named
