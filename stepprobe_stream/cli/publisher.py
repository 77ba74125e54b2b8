"""Turns an accumulator into what the user asked for: tables or JSON, scalars and a plot."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import msgspec

from stepprobe_stream.accumulator import Tracker
from stepprobe_stream.cli.arguments import Arguments
from stepprobe_stream.cli.console import Console
from stepprobe_stream.core.errors import UsageError
from stepprobe_stream.core.extras import require
from stepprobe_stream.core.reports import Report
from stepprobe_stream.core.state.file import write_atomically
from stepprobe_stream.figures import Asked
from stepprobe_stream.group_report import GroupReport
from stepprobe_stream.groups import GroupBy, members_of, template_of
from stepprobe_stream.kinds import imported
from stepprobe_stream.reading.options import TAGS, UNKNOWN

if TYPE_CHECKING:
    from stepprobe_stream.integrations.tensorboard import ScalarLog
    from stepprobe_stream.views.history import History


class Publisher:
    """Making one checks its options, so that a mistake shows before any input is read."""

    def __init__(self, options: Arguments, console: Console, accumulator: Any) -> None:
        self.options, self.console, self.accumulator = options, console, accumulator
        self.template = template = template_of(accumulator)
        if not isinstance(template, Tracker):
            raise UsageError(f"a {type(template).__name__} has no report; load it in Python")
        self.has_traces, self.has_failed = template.kind == "traces", False
        self.history: History | None = None
        self.scalars: ScalarLog | None = None
        self.baselines: Any = None
        self.selection: Any = None
        has_depths = self.has_traces or template.kind == "runs"
        if (options.max_depth and not has_depths) or (options.baseline and not self.has_traces):
            raise UsageError("--max-depth and --baseline are for traces")
        self._asked = template.asked(options.alpha, bool(options.fixed_sample), options.max_depth)
        self._asked.baseline_accuracy = options.fp16_accuracy
        if options.threshold is not None:
            self._asked.threshold = imported("traces.tracker:in_hundredths")(options.threshold)
        if options.baseline is not None:
            margin = imported("traces.runs:checked_margin")(options.margin)
            self.baselines = imported("traces.baselines:Baselines")(
                accumulator, options.baseline, margin
            )
            self._asked.baselines = self.baselines
        if options.keys is not None:
            self.selection = imported("cli.selection:Selection")(accumulator, options.keys)
        if options.plot is not None:
            self._prepare_plot(options.plot)
        if options.tensorboard is not None:
            require("tensorboardX", "tensorboard")
            from stepprobe_stream.integrations import tensorboard

            self.scalars = tensorboard.ScalarLog(options.tensorboard)

    @contextmanager
    def _writing(self, path: str) -> Iterator[None]:
        """A file that cannot be written is named, and the rest goes on."""
        try:
            yield
        except OSError as error:
            self.has_failed = True
            self.console.say(f"{path}: not written ({error.strerror or error})")

    def _prepare_plot(self, path: str) -> None:
        require("matplotlib", "plot")
        if not path.lower().endswith((".png", ".svg", ".pdf")):
            raise UsageError(f"--plot {path}: the name must end in .png, .svg or .pdf")
        if not os.access(os.path.dirname(path) or ".", os.W_OK) or os.path.isdir(path):
            raise UsageError(f"--plot {path}: cannot write a file there")
        from stepprobe_stream.views.history import History

        self.history = History()

    def asked(self) -> Asked:
        self._asked.found.clear()
        return self._asked

    def _asked_of_reports(self, is_final: bool) -> Asked:
        """Before the end, intervals are always those that may be watched."""
        asked = self.asked()
        if self.options.fp16_ffs is not None:
            asked.baseline_ffs = None if self.has_ambiguous_ffs else self.options.fp16_ffs
        if asked.fixed_sample and not is_final:
            return msgspec.structs.replace(asked, fixed_sample=False)
        return asked

    def add_to_curve(self, member: Any) -> None:
        watched = msgspec.structs.replace(self.asked(), fixed_sample=False)
        if self.history is not None:
            self.history.add_group(member.group, member.report_as(member.report_type, watched))

    def report(self, is_final: bool = False) -> Report:
        accumulator, asked, reports = self.accumulator, self._asked_of_reports(is_final), {}
        if not isinstance(accumulator, GroupBy):
            return accumulator.report_as(accumulator.report_type, asked)  # type: ignore[no-any-return]
        for key, member in accumulator.items():
            reports[key] = member.report_as(member.report_type, asked)
        return GroupReport(accumulator.by, reports, accumulator.rejected)

    @property
    def has_ambiguous_ffs(self) -> bool:
        if self.options.fp16_ffs is None:
            return False
        return any(member.counts.n_renumbered for _, member in self.accumulator.items())

    def publish(self, is_final: bool) -> Any:
        """Returns the whole report, unless the chosen keys were all that was needed."""
        options, console = self.options, self.console
        needs_files = is_final and (options.plot or options.output)
        is_whole = self.selection is None or self.scalars or needs_files
        report: Any = self.report(is_final) if is_whole else None
        if self.scalars is not None:
            scalars, self.scalars = self.scalars, None
            with self._writing(scalars.path):
                scalars.write(report)
                self.scalars = scalars
        if options.json and self.selection is not None:
            for record in self.selection.records(self._asked_of_reports(is_final), is_final):
                console.gather(_json_line(record))
        elif options.json:
            console.gather(b"".join(map(_json_line, self.records(report, is_final))))
        else:
            self._print(report, is_final)
        return report

    def _print(self, report: Report, is_final: bool) -> None:
        options, console = self.options, self.console
        if self.selection is not None:
            text = self.selection.table(self._asked_of_reports(is_final), options.table)
        else:
            text = report.table(format=options.table) if options.table else str(report)
        is_plain = self.selection is None and options.table is None
        console.result(text + ("" if is_final else "\n\n" + "-" * 40 if is_plain else "\n"))

    def records(self, report: Report, is_final: bool) -> list[dict[str, Any]]:
        """The JSON objects for a report, one for each group."""
        shared = {"final": is_final, "rejected": self.accumulator.rejected}
        if not isinstance(report, GroupReport):
            return [self._tags({}) | msgspec.structs.asdict(report) | shared]
        members = [(report.group(key), member) for key, member in report.items()]
        if not members:
            members = [(dict.fromkeys(report.by), self.template.report(alpha=self.options.alpha))]
        return [
            {"group": group} | self._tags(group) | msgspec.structs.asdict(member) | shared
            for group, member in members
        ]

    def _tags(self, group: dict[str, Any]) -> dict[str, Any]:
        """A trace report's model and quantization: null where the groups may mix several."""
        if not self.has_traces:
            return {}
        given = dict(zip(TAGS, [self.options.model, self.options.quant], strict=True))
        default = UNKNOWN if not isinstance(self.accumulator, GroupBy) else None
        return {
            tag: group.get(tag) or given[tag] or (UNKNOWN if tag in group else default)
            for tag in TAGS
        }

    def finish(self, is_whole: bool = True) -> list[str]:
        """Give the final report in every form asked for, and return what went wrong."""
        options = self.options
        report = self.publish(is_final=True)
        self.console.flush()
        self.console.check()
        if self.history is not None:
            from stepprobe_stream.views.plots import save_figure

            self.history.add(report)
            with self._writing(options.plot):
                save_figure(report, options.plot, None if options.fixed_sample else self.history)
        for note in self.baselines.notes() if self.baselines else ():
            self.console.say(note)
        if self.baselines and (problem := self.baselines.problem()):
            return [problem]
        if options.output is not None and is_whole and members_of(self.accumulator):
            from stepprobe_stream.cli.metric_files import metric_files

            for path, content in metric_files(self.records(report, True), options).items():
                with self._writing(path):
                    write_atomically(path, content)
        return []

    def close(self) -> None:
        if self.scalars is not None:
            self.scalars.close()


def _json_line(record: dict[str, Any]) -> bytes:
    line = msgspec.json.encode(record)
    if not line.isascii() or 0x7F in line:  # escaped, a name cannot steer a terminal
        line = json.dumps(json.loads(line), separators=(",", ":")).encode()
    return line + b"\n"
