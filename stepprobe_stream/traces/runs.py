"""Two runs on the same problems: is the candidate worse than the baseline?"""

from collections.abc import Mapping
from typing import Any

from stepprobe_stream.accumulator import DEFAULT_ALPHA, Tracker
from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import BadValueError, shown
from stepprobe_stream.core.order import Ordered
from stepprobe_stream.core.reports import Interval, ratio
from stepprobe_stream.core.state.schema import RunComparisonState
from stepprobe_stream.figures import Asked, figure, kept
from stepprobe_stream.traces.parser import OpenTrace, TraceParser
from stepprobe_stream.traces.problems import Means, Pairing, Problems
from stepprobe_stream.traces.record import Trace
from stepprobe_stream.traces.report import RunComparisonReport

PARSER = TraceParser()
GRADES = [PARSER.whole(Trace(is_correct_final=grade)) for grade in (False, True)]


def checked_margin(margin: Any) -> float | None:
    if margin is not None and not 0 < (margin := values.number(margin, "margin")) <= 1:
        raise BadValueError(f"margin must be a share above 0 and at most 1, not {shown(margin)}")
    return margin  # type: ignore[no-any-return]


class PairedFigures:
    """A difference is the candidate's figure minus the baseline's."""

    pairing: Pairing
    margin: float | None
    source: Any

    n = kept("pairing.n")
    unpaired = kept("pairing.unpaired")
    n_graded = kept("pairing.accuracy.n")
    n_labelled = kept("pairing.failure_rate.n")
    lost = kept("pairing.accuracy.below")
    won = kept("pairing.accuracy.above")

    @figure
    def samples(self, _: Asked) -> int:
        return self.pairing.runs[0].samples

    @figure
    def baseline_accuracy(self, _: Asked) -> float | None:
        return ratio(self.pairing.baseline_correct, self.pairing.accuracy.n)

    @figure
    def candidate_accuracy(self, _: Asked) -> float | None:
        sums = self.pairing
        return ratio(sums.baseline_correct + sums.accuracy.total, sums.accuracy.n)

    @figure
    def accuracy_difference(self, _: Asked) -> float | None:
        return ratio(self.pairing.accuracy.total, self.pairing.accuracy.n)

    @figure
    def failure_rate_difference(self, _: Asked) -> float | None:
        return ratio(self.pairing.failure_rate.total, self.pairing.failure_rate.n)

    @figure
    def accuracy_difference_interval(self, asked: Asked) -> Interval | None:
        return _interval(self.pairing.accuracy, asked)

    @figure
    def failure_rate_difference_interval(self, asked: Asked) -> Interval | None:
        return _interval(self.pairing.failure_rate, asked)

    @figure
    def clean_difference_curve(self, asked: Asked) -> tuple[float, ...]:
        n = self.pairing.failure_rate.n
        return tuple([total / n for total, _, _ in self.pairing.by_depth(asked.max_depth)])

    @figure
    def clean_difference_intervals(self, asked: Asked) -> tuple[Interval | None, ...]:
        n, rows = self.pairing.failure_rate.n, self.pairing.by_depth(asked.max_depth)
        return tuple(
            [asked.difference(total, squares, n, nonzero) for total, squares, nonzero in rows]
        )

    @figure
    def verdict(self, asked: Asked) -> str | None:
        is_graded = self.pairing.accuracy.n > 0
        interval = _interval(
            self.pairing.accuracy if is_graded else self.pairing.failure_rate, asked
        )
        if interval is None or self.source.is_biased:
            return None
        if self.margin is not None and -self.margin <= interval[0] <= interval[1] <= self.margin:
            return "equivalent"
        if interval[0] <= 0 <= interval[1]:
            return None
        return "worse" if (interval[1] < 0) == is_graded else "better"


def _interval(means: Means, asked: Asked) -> Interval | None:
    return asked.difference(means.total, means.squares, means.n, means.below + means.above)


class RunComparison(Ordered, PairedFigures, Tracker):
    """Pairs the traces of two runs by problem, and says as soon as it is known which is better.

    Each problem has `samples` traces in each run. Within `margin`, the runs are `equivalent`.

    >>> runs = RunComparison()
    >>> for problem in range(30):
    ...     runs.baseline(problem, True)
    ...     runs.candidate(problem, problem % 2 == 0)
    >>> runs.lost, runs.won, runs.verdict
    (15, 0, 'worse')
    """

    kind = "runs"
    report_type = RunComparisonReport

    def __init__(
        self, samples: int = 1, margin: float | None = None, alpha: float = DEFAULT_ALPHA
    ) -> None:
        super().__init__("trace", "open")
        count = values.whole_number(samples, "samples", 1, limits.SAMPLES)
        self.margin = checked_margin(margin)
        self._baseline, self._candidate = Problems(count), Problems(count)
        self.pairing = Pairing([self._baseline], self._candidate)
        self._begin(samples=count, margin=self.margin, alpha=alpha)

    @property
    def size(self) -> int:
        return len(self._baseline.results) + len(self._candidate.results)

    def baseline(self, id: Any, trace: Trace | OpenTrace | Mapping[str, Any] | bool) -> None:
        """Add a trace of the original, or just whether its final answer was right."""
        self._add(self._baseline, id, trace)

    def candidate(self, id: Any, trace: Trace | OpenTrace | Mapping[str, Any] | bool) -> None:
        """Add a trace of the run that is being judged. Either side may come first."""
        self._add(self._candidate, id, trace)

    def refresh(self) -> None:
        self.pairing.update()

    def report(
        self,
        *,
        alpha: float | None = None,
        fixed_sample: bool = False,
        max_depth: int | None = None,
    ) -> RunComparisonReport:
        return self.report_as(RunComparisonReport, self.asked(alpha, fixed_sample, max_depth))

    def __repr__(self) -> str:
        return f"<{self.describe()}: n={self.n}, verdict={self.verdict}>"

    def _add(self, run: Problems, id: Any, trace: Any) -> None:
        if type(trace) is bool or isinstance(values.unwrapped(trace), (int, float)):
            summary = GRADES[values.flag(trace, "a final answer's grade")]
        elif not isinstance(trace, OpenTrace):
            summary = PARSER.whole(trace)
        elif trace.summary is None:
            raise BadValueError("this trace has not been finished")
        else:
            summary = trace.summary
        with self.guard.mutex:
            run.add(values.identifier(id, "id"), summary)

    def _dump(self) -> RunComparisonState:
        return RunComparisonState(self.settings, self._baseline.dump(), self._candidate.dump())

    def _check_state(self, state: RunComparisonState) -> None:
        self._baseline.check_state(state.baseline)
        self._candidate.check_state(state.candidate)

    def _add_sums(self, state: RunComparisonState) -> None:
        self._baseline.add_state(state.baseline)
        self._candidate.add_state(state.candidate)
