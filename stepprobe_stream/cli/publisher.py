"""Turns an accumulator into what the user asked for: tables or JSON, scalars and a plot."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import msgspec

from stepprobe_stream.cli.arguments import Arguments
from stepprobe_stream.cli.console import Console
from stepprobe_stream.core.errors import UsageError, listed
from stepprobe_stream.core.extras import require
from stepprobe_stream.core.reports import Report
from stepprobe_stream.core.state.file import write_atomically
from stepprobe_stream.group_report import GroupReport
from stepprobe_stream.groups import GroupBy, template_of
from stepprobe_stream.reading.options import TAGS, UNKNOWN

if TYPE_CHECKING:
    from stepprobe_stream.integrations.tensorboard import ScalarLog
    from stepprobe_stream.views.history import History


class Publisher:
    """Making one checks its options, so that a mistake shows before any input is read."""

    def __init__(self, options: Arguments, console: Console, accumulator: Any) -> None:
        self.options, self.console, self.accumulator = options, console, accumulator
        self.has_traces = template_of(accumulator).kind == "traces"
        self.has_failed = False
        self.history: History | None = None
        self.scalars: ScalarLog | None = None
        if not self.has_traces and (options.max_depth or options.baseline):
            raise UsageError("--max-depth and --baseline are for traces")
        if options.baseline is not None and "quantization" not in getattr(accumulator, "by", ()):
            raise UsageError("--baseline needs a row per quantization: add --by quantization")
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

    def report(self) -> Report:
        options, accumulator = self.options, self.accumulator
        asked = {"alpha": options.alpha}
        if self.has_traces:
            asked |= {"max_depth": options.max_depth, "baseline_accuracy": options.fp16_accuracy}
            asked["baseline_ffs"] = None if self.has_ambiguous_ffs else options.fp16_ffs
        report: Report = accumulator.report(**asked)
        if options.baseline is not None and isinstance(report, GroupReport):
            from stepprobe_stream.cli.baseline import with_baseline

            return with_baseline(report, accumulator, options.baseline)
        return report

    @property
    def has_ambiguous_ffs(self) -> bool:
        if self.options.fp16_ffs is None:
            return False
        return any(member.counts.n_renumbered for _, member in self.accumulator.items())

    def publish(self, is_final: bool) -> Report:
        report = self.report()
        if self.scalars is not None:
            scalars, self.scalars = self.scalars, None
            with self._writing(scalars.path):
                scalars.write(report)
                self.scalars = scalars
        if self.options.json:
            lines = [_json_line(record) for record in self.records(report, is_final)]
            self.console.write(b"".join(lines), self.console.results)
        else:
            self.console.result(str(report) + ("" if is_final else "\n\n" + "-" * 40))
        return report

    def records(self, report: Report, is_final: bool) -> list[dict[str, Any]]:
        """The JSON objects for a report, one for each group."""
        shared = {"final": is_final, "rejected": self.accumulator.rejected}
        if not isinstance(report, GroupReport):
            return [self._tags({}) | msgspec.structs.asdict(report) | shared]
        members = [(report.group(key), member) for key, member in report.items()]
        if not members:
            empty = self.accumulator.template.report(alpha=self.options.alpha)
            members = [(dict.fromkeys(report.by), empty)]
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
        self.console.check()
        if self.history is not None:
            from stepprobe_stream.views.plots import save_figure

            self.history.add(report)
            with self._writing(options.plot):
                save_figure(report, options.plot, self.history)
        if not (isinstance(report, GroupReport) and report):
            return []
        if options.baseline is not None:
            quants = sorted({report.group(key)["quantization"] for key in report})
            if options.baseline not in quants:
                return [f"--baseline {options.baseline}: the quantizations are {listed(quants)}"]
        if options.output is not None and is_whole:
            from stepprobe_stream.cli.metric_files import metric_files

            for path, content in metric_files(self.records(report, is_final=True), options).items():
                with self._writing(path):
                    write_atomically(path, content)
        return []

    def close(self) -> None:
        if self.scalars is not None:
            self.scalars.close()


def _json_line(record: dict[str, Any]) -> bytes:
    line = msgspec.json.encode(record)
    if not line.isascii() or b"\x7f" in line:  # escaped, a name cannot steer a terminal
        line = json.dumps(json.loads(line), separators=(",", ":")).encode()
    return line + b"\n"
