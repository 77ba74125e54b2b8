"""The trace tracker."""

import math
from datetime import timedelta
from typing import Any

from stepprobe_stream.accumulator import DEFAULT_ALPHA, Tracker
from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import BadValueError, shown
from stepprobe_stream.core.reports import Interval, ratio
from stepprobe_stream.core.state.schema import (
    OpenTraceState,
    TraceTrackerState,
    restored_id,
    saved_id,
)
from stepprobe_stream.figures import Asked, figure, report_of
from stepprobe_stream.forecasts.binning import Binning
from stepprobe_stream.traces.parser import OpenTrace, TraceScorer
from stepprobe_stream.traces.problems import Problems
from stepprobe_stream.traces.report import RunComparisonReport, TraceReport, TraceWindow
from stepprobe_stream.traces.scores import RecentTraces, TraceFigures, depths_of
from stepprobe_stream.traces.steps import TraceCounts


class TraceTracker(TraceScorer, TraceFigures, Tracker):
    """Live scores of where reasoning traces break, in memory that grows only with their depth.

    `window` adds the scores of the last so many traces or so much time, and `bins` is for
    `step_calibration`. With `samples`, each problem has that many traces and is the unit.

    >>> traces = TraceTracker()
    >>> traces.update({"steps": [{"is_correct": True}], "is_correct_final": True})
    >>> with traces.open() as trace:
    ...     trace.step(True, p=0.9)
    ...     trace.step(False, error_type="execution")
    ...     trace.step(False)
    >>> traces.n_problems, traces.avg_ffs, traces.ecr
    (2, 1.0, 1.0)
    """

    kind = "traces"
    report_type = TraceReport

    def __init__(
        self,
        window: int | timedelta | None = None,
        bins: Any = 5,
        alpha: float = DEFAULT_ALPHA,
        *,
        binning: str = "uniform",
        samples: int | None = None,
        expire_after: timedelta | None = None,
    ) -> None:
        self.layout, self.aborted = Binning.of(bins, binning), 0
        super().__init__(TraceCounts(self.layout.main))
        self.samples = (
            None if samples is None else values.whole_number(samples, "samples", 1, limits.SAMPLES)
        )
        self.problems = None if self.samples is None else Problems(self.samples, is_unit=True)
        own = {"samples": self.samples, "expire_after": expire_after}
        self._begin(window=window, **self.layout.settings, alpha=alpha, **own)

    @property
    def size(self) -> int:
        dropped = self.aborted + self.in_flight.expired
        return self.counts.n_problems + len(self.in_flight.entries) + dropped

    def new_problems(self) -> Problems:
        return Problems(1)

    def open(self, id: Any = None, *, problem: Any = None, time: Any = None) -> OpenTrace:
        """Begin a trace. An `id` is needed only to find it again, with `resume`."""
        trace = OpenTrace(id, self)
        trace.problem = self.checked_problem(problem)
        return self.begin(trace, values.moment(time, "time"))

    def begin(self, trace: OpenTrace, when: float) -> OpenTrace:
        with self.guard:
            trace.since = self.stamp(when)
            self.in_flight.add(trace)
        return trace

    def resume(self, id: Any) -> OpenTrace:
        """The open trace with this id, as after `load`."""
        with self.guard:
            self.refresh()
            trace: OpenTrace = self.in_flight.get(values.identifier(id, "id"))
        return trace

    def report(
        self,
        *,
        alpha: float | None = None,
        max_depth: int | None = None,
        baseline_accuracy: float | None = None,
        baseline_ffs: float | None = None,
        threshold: float = 0.5,
        fixed_sample: bool = False,
    ) -> TraceReport:
        """Every figure as of now. `max_depth` shortens the curves and changes no score."""
        asked = self.asked(alpha, fixed_sample, max_depth)
        asked.threshold = in_hundredths(threshold)
        if baseline_accuracy is not None:
            asked.baseline_accuracy = values.probability(baseline_accuracy, "baseline_accuracy")
        if baseline_ffs is not None:
            asked.baseline_ffs = values.number(baseline_ffs, "baseline_ffs")
            if not 0 <= asked.baseline_ffs <= limits.STEPS:
                raise BadValueError(f"baseline_ffs must be a depth from 0, not {baseline_ffs}")
        return self.report_as(TraceReport, asked)

    def __repr__(self) -> str:
        return f"<{self.describe()}: n_problems={self.n_problems}, avg_ffs={self.avg_ffs}>"

    @figure
    def open_traces(self, _: Asked) -> list[OpenTrace]:
        return list(self.in_flight.entries.values())

    @figure
    def _open(self, _: Asked) -> int:
        return len(self.in_flight.entries)

    @figure
    def accuracy_interval(self, asked: Asked) -> Interval | None:
        return self._rate_interval("accuracy", self.counts.n_correct, self.counts.n_graded, asked)

    @figure
    def failure_rate_interval(self, asked: Asked) -> Interval | None:
        return self._rate_interval(
            "failure_rate", self.counts.n_failed, self.counts.n_labelled, asked
        )

    @figure
    def ecr_interval(self, asked: Asked) -> Interval | None:
        """Here and for SSR, the traces of a problem together weigh no more than one."""
        counts, unit = self.counts, self.samples or 1
        return asked.mean(counts.ecr_sum / unit, counts.ecr_squares / unit, counts.ecr_n / unit)

    @figure
    def ssr_intervals(self, asked: Asked) -> tuple[Interval | None, ...]:
        depths, unit = asked.once(depths_of, self.counts), self.samples or 1
        pairs = zip(depths.alive, depths.reaching[: asked.max_depth], strict=False)
        return tuple([asked.rate(clean / unit, n / unit) for clean, n in pairs])

    @figure
    def pass_at_k(self, _: Asked) -> tuple[float, ...] | None:
        return self.problems.pass_at_k() if self.samples and self.problems else None

    @figure
    def accuracy_delta(self, asked: Asked) -> float | None:
        return self._delta("n_correct", "n_graded", asked.baseline_accuracy, asked)

    @figure
    def ffs_delta(self, asked: Asked) -> float | None:
        return self._delta("ffs_sum", "n_failed", asked.baseline_ffs, asked)

    @figure
    def baseline_n(self, asked: Asked) -> int | None:
        baseline = asked.baselines.counts_for(self) if asked.baselines else []
        return sum(counts.n_problems for counts in baseline) if baseline else None

    @figure
    def paired(self, asked: Asked) -> RunComparisonReport | None:
        return asked.baselines.paired(self, asked) if asked.baselines else None

    @figure
    def window(self, asked: Asked) -> TraceWindow | None:
        if self.recent is None:
            return None
        return report_of(RecentTraces(self.recent.sums(), self.layout), TraceWindow, asked)

    def _rate_interval(self, name: str, total: int, n: int, asked: Asked) -> Interval | None:
        if (self.samples or 1) == 1:
            return asked.rate(total, n)
        means = getattr(self.problems, name)
        return asked.mean(means.total, means.squares, means.n)

    def _delta(self, total: str, count: str, baseline: float | None, asked: Asked) -> float | None:
        def mean(runs: list[TraceCounts]) -> float | None:
            return ratio(*[sum(getattr(run, name) for run in runs) for name in (total, count)])

        baseline = mean(asked.baselines.counts_for(self)) if asked.baselines else baseline
        return (
            None if baseline is None or (ours := mean([self.counts])) is None else ours - baseline
        )

    def _new_window_sums(self) -> TraceCounts:
        return TraceCounts(self.layout.side)

    def _dump(self) -> TraceTrackerState:
        open = [
            OpenTraceState(
                saved_id(t.id), t.steps.dump(), None if math.isnan(t.since) else t.since, t.problem
            )
            for t in self.in_flight.entries.values()
        ]
        parts = self.counts.dump(), self.aborted, self.in_flight.expired, open, self._dump_window()
        problems = self.problems.dump() if self.problems else None
        return TraceTrackerState(self.settings, *parts, self._dump_clock(), problems)

    def _check_state(self, state: TraceTrackerState) -> None:
        self.counts.check_room(state.counts.error_types)
        self.in_flight.check_merge([restored_id(trace.id) for trace in state.open])
        if state.problems is not None and self.problems is not None:
            self.problems.check_state(state.problems)

    def _add_sums(self, state: TraceTrackerState) -> None:
        self.counts.add_state(state.counts)
        self.aborted += state.aborted
        self.in_flight.expired += state.expired
        if state.problems is not None:
            self.problems = self.problems or self.new_problems()
            self.problems.add_state(state.problems)
        for saved in state.open:
            trace = OpenTrace(restored_id(saved.id), self)
            trace.problem = restored_id(saved.problem)
            trace.since = math.nan if saved.time is None else saved.time
            trace.steps.restore(saved.steps)
            self.in_flight.add(trace)


def in_hundredths(threshold: Any) -> int:
    hundredths = 100 * values.probability(threshold, "threshold")
    if abs(hundredths - round(hundredths)) > 1e-5:
        raise BadValueError(
            f"threshold must be in hundredths, such as 0.35, not {shown(threshold)}"
        )
    return round(hundredths)
