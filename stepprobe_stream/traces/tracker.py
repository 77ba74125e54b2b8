"""The trace tracker."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from stepprobe_stream.accumulator import DEFAULT_ALPHA, Accumulator, chosen_alpha
from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import BadValueError
from stepprobe_stream.core.order import Guard, InFlight, Window
from stepprobe_stream.core.reports import ratio
from stepprobe_stream.core.state.schema import (
    OpenTraceState,
    TraceSummary,
    TraceTrackerState,
    restored_id,
    saved_id,
)
from stepprobe_stream.traces.parser import OpenTrace, TraceParser
from stepprobe_stream.traces.record import Trace
from stepprobe_stream.traces.report import TraceReport, TraceWindow, delta, trace_scores_of
from stepprobe_stream.traces.steps import TraceCounts

PARSER = TraceParser()


class TraceTracker(Accumulator):
    """Live scores of where reasoning traces break, in memory that grows only with their depth.

    `window` adds the scores of the last so many traces, and `bins` is for `step_calibration`.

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

    def __init__(
        self, window: int | None = None, bins: int = 5, alpha: float = DEFAULT_ALPHA
    ) -> None:
        self._window = values.window_size(window)
        self._bins = values.whole_number(bins, "bins", 1, limits.BINS)
        self._alpha = values.error_level(alpha)
        self.guard = Guard()
        self.counts = TraceCounts(self._bins)
        self.aborted = 0
        self.in_flight = InFlight("trace", "open")
        self._begin()

    @property
    def size(self) -> int:
        return self.n_problems + len(self.in_flight.entries) + self.aborted + self.in_flight.expired

    @property
    def settings(self) -> dict[str, Any]:
        return {"window": self._window, "bins": self._bins, "alpha": self._alpha}

    def update(self, trace: Trace | Mapping[str, Any]) -> None:
        """Score one finished trace."""
        self.add_summary(PARSER.whole(trace))

    def add_summary(self, summary: TraceSummary) -> None:
        with self.guard.mutex:
            self.counts.add_item(summary)
            if self._recent is not None:
                self._recent.push(summary)

    def open(self, id: Any = None) -> OpenTrace:
        """Begin a trace. An `id` is needed only to find it again, with `resume`."""
        trace = OpenTrace(id, self)
        with self.guard:
            self.in_flight.add(trace)
        return trace

    def resume(self, id: Any) -> OpenTrace:
        """The open trace with this id, as after `load`."""
        with self.guard:
            trace: OpenTrace = self.in_flight.get(values.identifier(id, "id"))
        return trace

    @property
    def open_traces(self) -> list[OpenTrace]:
        with self.guard:
            return list(self.in_flight.entries.values())

    @property
    def n_problems(self) -> int:
        return self.counts.n_problems

    @property
    def accuracy(self) -> float | None:
        with self.guard.mutex:
            return ratio(self.counts.n_correct, self.counts.n_graded)

    @property
    def failure_rate(self) -> float | None:
        with self.guard.mutex:
            return ratio(self.counts.n_failed, self.counts.n_labelled)

    @property
    def avg_ffs(self) -> float | None:
        with self.guard.mutex:
            return ratio(self.counts.ffs_sum, self.counts.n_failed)

    @property
    def ecr(self) -> float | None:
        with self.guard.mutex:
            return ratio(self.counts.ecr_sum, self.counts.ecr_n)

    def report(
        self,
        *,
        alpha: float | None = None,
        max_depth: int | None = None,
        baseline_accuracy: float | None = None,
        baseline_ffs: float | None = None,
    ) -> TraceReport:
        """Every figure as of now. `max_depth` shortens the curves and changes no score."""
        if max_depth is not None:
            max_depth = values.whole_number(max_depth, "max_depth", 1, limits.WHOLE_NUMBER)
        if baseline_accuracy is not None:
            baseline_accuracy = values.probability(baseline_accuracy, "baseline_accuracy")
        if baseline_ffs is not None and not (
            0 <= (baseline_ffs := values.number(baseline_ffs, "baseline_ffs")) <= limits.STEPS
        ):
            raise BadValueError(f"baseline_ffs must be a depth from 0, not {baseline_ffs}")
        with self.guard:
            window = None
            if self._recent is not None:
                window = TraceWindow(**trace_scores_of(self._recent.sums(), max_depth))
            return TraceReport(
                **trace_scores_of(self.counts, max_depth, chosen_alpha(alpha, self._alpha)),
                accuracy_delta=delta(self.accuracy, baseline_accuracy),
                ffs_delta=delta(self.avg_ffs, baseline_ffs),
                open=len(self.in_flight.entries),
                expired=self.in_flight.expired,
                biased=self.source.is_biased,
                aborted=self.aborted,
                rejected=self.rejected,
                window=window,
            )

    def __repr__(self) -> str:
        return f"<{self.describe()}: n_problems={self.n_problems}, avg_ffs={self.avg_ffs}>"

    def _reset_order(self) -> None:
        size = self._window
        self._recent = None if size is None else Window(size, partial(TraceCounts, self._bins))

    def _dump(self) -> TraceTrackerState:
        return TraceTrackerState(
            settings=self.settings,
            counts=self.counts.dump(),
            aborted=self.aborted,
            expired=self.in_flight.expired,
            open=[OpenTraceState(saved_id(t.id), t.steps.dump()) for t in self.open_traces],
            window=[] if self._recent is None else list(self._recent.items),
            window_position=0 if self._recent is None else self._recent.position,
        )

    def _check_state(self, state: TraceTrackerState) -> None:
        self.counts.check_room(state.counts.error_types)
        self.in_flight.check_merge([restored_id(trace.id) for trace in state.open])

    def _add_state(self, state: TraceTrackerState) -> None:
        self.counts.add_state(state.counts)
        self.aborted += state.aborted
        self.in_flight.expired += state.expired
        for saved in state.open:
            trace = self.open(restored_id(saved.id))
            for index, label, p, error_type in saved.steps:
                trace.step(label, p=p, error_type=error_type, index=index)

    def _restore_order(self, state: TraceTrackerState) -> None:
        if self._recent is not None:
            for summary in state.window:  # the kernel trusts these to find its way
                values.whole_number(summary.known_length, "length", 0, limits.STEPS)
                values.whole_number(summary.ffs, "ffs", -1, summary.known_length - 1)
                for at, (depth, label, p) in enumerate(summary.step_forecasts):
                    values.whole_number(depth, "depth", 0, summary.known_length)
                    summary.step_forecasts[at] = depth, label, values.probability(p, "p")
            self._recent.restore(list(state.window), state.window_position)
