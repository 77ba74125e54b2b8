"""Whole traces, and the events that build one step by step."""

from typing import Any

from stepprobe_stream.core import values
from stepprobe_stream.core.errors import BadValueError, MissingFieldError, UsageError, shown
from stepprobe_stream.core.fields import names_in
from stepprobe_stream.core.values import ABSENT
from stepprobe_stream.groups import members_of, template_of
from stepprobe_stream.reading.formats.batch import Batch, Schema
from stepprobe_stream.reading.options import TAGS, UNKNOWN, Options
from stepprobe_stream.reading.records import feed
from stepprobe_stream.reading.records.feed import Feed
from stepprobe_stream.traces.parser import OpenTrace, TraceParser

EVENTS = frozenset(["step", "finish", "abort"])
HEADERS = (("steps",), ("completions",), ("event", "id"), ("question", "label"))
HARNESS = ("doc_id", "task", "filter", "acc", "exact_match")  # lm-evaluation-harness's fields


class TraceFeed(Feed):
    def __init__(self, accumulator: Any, options: Options) -> None:
        super().__init__(accumulator, options)
        self.refuse("classes", "weight", "tie")
        if len(options.p) > 1 or len(options.outcome) > 1:
            raise UsageError("for traces, give --p and --outcome once each")
        p_name, outcome = (*options.p, "p")[0], (*options.outcome, "")[0]
        self.parser = parser = TraceParser(p_name, options.scale, outcome, self.labels)
        self.is_strict = bool(options.id or template_of(accumulator).samples)
        is_kept = any(member.problems for member in members_of(accumulator))
        self.id_names = (options.id or ("problem_id",)) * (
            self.is_strict or options.pairs or is_kept
        )
        names = (*parser.names, *parser.step_names, *HARNESS, *self.id_names)
        headers = (HEADERS[0], names[:1], *HEADERS[1:])
        checks = dict.fromkeys(
            [names[0], "is_correct"], lambda cell: values.cell_label(cell, "", self.labels)
        )
        flags = {p_name: "--p", outcome: "--outcome"} | dict.fromkeys(self.id_names, "--id")
        schema = Schema(names, headers, flags, checks, (outcome, *options.id), parser.step_names)
        self.want(schema, (*TAGS, "filter"), options.p)
        accumulator.clock.on_expiry = self.on_expiry

    def on_expiry(self, trace: Any) -> None:
        """Its later steps must not begin a trace that could pass for a clean one."""
        self.ended.ignore(trace.key, trace.owner.group)

    def bind(self, batch: Batch, columns: list[Any]) -> None:
        at = len(self.parser.names)
        self.parts, self.step_parts = columns[:at], columns[at : at + 4]
        self.harness_parts, self.id_parts = columns[at + 4 : at + 9], columns[at + 9 :]
        at = self.parser.names.index("raw_output")
        if batch.header and (texts := self.parts[at]):
            self.parts[at] = [text or None for text in texts]  # blank, not zero words
        name = self.parser.step_names[2]
        if self.unseen.get(name) == [] and batch.numbers and 0 not in batch.problems:
            record = batch.record_at(0)
            steps = values.cell_nested(record.get("steps"))
            has_objects = isinstance(steps, list) and steps and isinstance(steps[0], dict)
            self.unseen[name] = names_in(steps[0] if has_objects else record)

    def keeps_problems(self) -> bool:
        return len(self.id_names) > 0

    def missing_fields(self) -> dict[str, list[str]]:
        if self.parser.has_met_p:
            self.unseen.pop(self.parser.step_names[2], None)
        return self.unseen

    def take_row(self, row: int) -> Any:
        event = self.event_at(row, EVENTS)
        if event is not None:
            return self.take_event(event, values.cell_id(feed.cell_at(self.ids, row)), row)
        cells = [feed.cell_at(column, row) for column in self.parts]
        if self.is_from_harness(row):
            _, _, filter, acc, exact_match = [
                feed.cell_at(each, row) for each in self.harness_parts
            ]
            self.check_filter(filter)
            if cells[0] is ABSENT and not self.options.outcome:
                cells[0] = exact_match if acc is ABSENT else acc
        summary, problem = self.parser.record(cells), self.problem_at(row, self.is_strict)
        tracker = self.member(row)
        tracker.add_summary(summary, problem, self.when, self.is_strict)
        self.in_range += len(summary.step_forecasts) > 0
        return tracker

    def is_from_harness(self, row: int) -> bool:
        has_document = feed.cell_at(self.harness_parts[0], row) is not ABSENT
        return has_document and feed.cell_at(self.harness_parts[2], row) is not ABSENT

    def problem_at(self, row: int, is_needed: bool) -> str | None:
        """As text, so that 7 is the same problem in JSON and in CSV."""
        if not self.id_names:
            return None
        cells = [feed.cell_at(column, row) for column in self.id_parts]
        if len(cells) == 1 and (name := values.cell_name(cells[0], "a problem's id")) is not None:
            return name
        if cells[0] is ABSENT and not self.options.id and self.is_from_harness(row):
            task, document = feed.cell_at(self.harness_parts[1], row), self.harness_parts[0][row]
            cells = [document] if task is ABSENT else [task, document]
        parts = [values.cell_name(cell, "a problem's id") for cell in cells]
        if None not in parts:
            return " | ".join(parts)  # type: ignore[arg-type]
        if is_needed:
            name = self.id_names[min(parts.index(None), len(self.id_names) - 1)]
            raise (
                MissingFieldError(name, "--id")
                if ABSENT in cells
                else BadValueError(f"{name} is blank")
            )
        return None

    def take_event(self, event: str, key: Any, row: int) -> Any:
        traces = self.entries(key)
        if event == "step" and traces is not None and len(traces) == 1 and not self.ended.ignored:
            trace = traces[0]
            group = self.group(row)
            if group.member is trace.owner or fit(group.stated, trace.owner.group) >= 0:
                return self.take_step(key, traces, row)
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
            trace.problem = trace.problem or self.problem_at(row, self.is_strict)
            cells = [feed.cell_at(column, row) for column in self.parts]
            trace.finish_as(self.parser, cells, self.when, self.is_strict)
        else:
            trace.abort()
        self.ended.finish(key, trace.owner.group)
        return trace.owner

    def take_step(self, key: Any, traces: list[Any], row: int) -> None:
        index, label = feed.cell_at(self.step_parts[0], row), feed.cell_at(self.step_parts[1], row)
        p, error_type = feed.cell_at(self.step_parts[2], row), feed.cell_at(self.step_parts[3], row)
        step, problem = self.parser.step(index, label, p, error_type), self.problem_at(row, False)
        if not traces:
            self.make_room()
        trace = (
            traces[0]
            if traces
            else self.member(row).begin(OpenTrace(key, self.member(row)), self.when)
        )
        trace.put(step, self.when)
        trace.problem = trace.problem or problem
        self.in_range += step.p == step.p

    def candidates(self, key: Any, row: int) -> tuple[list[Any], list[Any]]:
        """The open traces, and the groups of the ignored ones, that an event could belong to."""
        traces, ignored = self.entries(key) or [], self.ended.ignored.get(key) or []
        stated = self.group(row).stated
        if not ignored and (
            not traces or (len(traces) == 1 and fit(stated, traces[0].owner.group) >= 0)
        ):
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
        if self.event_at(row, EVENTS) != "step":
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
