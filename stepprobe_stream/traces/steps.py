"""The kernel of traces: the steps of one in order, and the additive counts that it goes into."""

import math
from bisect import bisect_left
from itertools import pairwise
from operator import attrgetter
from typing import Any

from msgspec.structs import astuple

from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import BadValueError, LimitError, shown
from stepprobe_stream.core.state.schema import TraceCountsState, TraceSummary
from stepprobe_stream.forecasts import sums
from stepprobe_stream.forecasts.sums import Axis, Calibration, Histogram

WRONG, RIGHT, UNLABELLED = 0, 1, 2
MOST_STEPS = limits.STEPS

INDEX = attrgetter("index")
SavedStep = tuple[int, bool | None, float | None, str | None]  # index, label, p, error type


def too_many_steps() -> BadValueError:
    return BadValueError(f"more than the limit of {MOST_STEPS:,} steps in a trace")


class StepRow:
    """A checked step. What was not given is -1, `UNLABELLED`, NaN or None."""

    index: int
    code: int
    p: float
    error_type: str | None

    def amend(self, later: "StepRow") -> None:
        """Fill in what was left open."""
        has = f"step {self.index} already has"
        if UNLABELLED not in (self.code, later.code) and self.code != later.code:
            raise BadValueError(f"{has} the conflicting label {self.code == RIGHT}")
        if abs(self.p - later.p) > 0.0:
            raise BadValueError(f"{has} p {self.p}")
        if self.error_type and later.error_type and self.error_type != later.error_type:
            raise BadValueError(f"{has} the error type {shown(self.error_type)}")
        self.code = later.code if self.code == UNLABELLED else self.code
        self.p = self.p if self.p == self.p else later.p
        self.error_type = self.error_type or later.error_type


def step_row(index: int, label: bool | None, p: float, error_type: str | None) -> StepRow:
    """Compiled, this is much quicker than a call of the class."""
    row = StepRow.__new__(StepRow)
    row.index, row.p, row.error_type = index, p, error_type
    row.code = UNLABELLED if label is None else RIGHT * (label is True)
    return row


class Steps:
    def __init__(self) -> None:
        self.rows: list[StepRow] = []  # by rising index

    def next_index(self) -> int:
        if not self.rows:
            return 0
        last = self.rows[-1]
        return last.index + 1

    def put(self, row: StepRow) -> None:
        """Add a step, by default as the next, or amend an earlier one with its index."""
        depth, following = len(self.rows), self.next_index()
        if row.index < 0:
            row.index = following
        elif row.index < following:
            depth = bisect_left(self.rows, row.index, key=INDEX)
            known = self.rows[depth]
            if known.index == row.index:
                known.amend(row)
                return
        if len(self.rows) >= MOST_STEPS:
            raise too_many_steps()
        self.rows.append(row)
        if row.index < following:
            self.rows.insert(depth, self.rows.pop())

    def sort(self) -> None:
        self.rows.sort(key=INDEX)
        for before, after in pairwise(self.rows):
            if before.index == after.index:
                raise BadValueError(f"two steps have the index {after.index}")

    def cascade(self) -> tuple[int, int, int]:
        """The first wrong depth or -1, then how many steps after it are labelled, and wrong."""
        ffs, labelled, wrong = -1, 0, 0
        for depth, row in enumerate(self.rows):
            if ffs >= 0:
                labelled, wrong = labelled + (row.code != UNLABELLED), wrong + (row.code == WRONG)
            elif row.code == WRONG:
                ffs = depth
        return ffs, labelled, wrong

    def summary(self, is_correct_final: bool | None, tokens: int | None) -> TraceSummary:
        ffs, labelled_after, wrong_after = self.cascade()
        length = len(self.rows)
        known_length = length if ffs >= 0 else 0
        error_types = []
        step_forecasts = []
        for depth, row in enumerate(self.rows):
            if row.code == UNLABELLED:
                continue
            known_length = max(known_length, depth + 1)
            if row.code == WRONG:
                error_types.append(row.error_type or None)
            if row.p == row.p:
                step_forecasts.append((depth, 1.0 * row.code, row.p))
        return TraceSummary(
            ffs,
            known_length,
            labelled_after,
            wrong_after,
            error_types,
            step_forecasts,
            self.next_index() != length,
            is_correct_final,
            tokens,
            length,
        )

    def dump(self) -> list[SavedStep]:
        return [
            (
                row.index,
                None if row.code == UNLABELLED else row.code == RIGHT,
                row.p if row.p == row.p else None,
                row.error_type or None,
            )
            for row in self.rows
        ]

    def restore(self, saved: list[SavedStep]) -> None:
        for index, label, p, error_type in saved:
            place = values.whole_number(index, "index", 0, limits.WHOLE_NUMBER + MOST_STEPS)
            chance = math.nan if p is None else values.probability(p, "p")
            self.put(step_row(place, label, chance, error_type))


TOTALS = ["n_problems", "n_graded", "n_correct", "n_with_tokens", "n_labelled", "n_failed"]
TOTALS += ["n_renumbered", "ecr_n", "untyped_errors", "token_sum", "ffs_sum", "ecr_sum"]
TOTALS += ["ecr_squares", "verified_failed", "verified_clean"]


def hundredths_in(p: float) -> int:
    """The highest threshold that p is not below."""
    count = int(p * 100.0 + 1e-9)
    return count - (p < count / 100.0)


class TraceCounts:
    def __init__(self, axis: Axis) -> None:
        self.n_problems = self.n_graded = self.n_correct = self.n_with_tokens = 0
        self.n_labelled = self.n_failed = self.n_renumbered = self.ecr_n = self.untyped_errors = 0
        self.token_sum = self.ffs_sum = self.ecr_sum = self.ecr_squares = 0.0
        self.verified_failed = self.verified_clean = 0
        self.right_on_failed: dict[int, int] = {}
        self.right_on_clean: dict[int, int] = {}
        self.histogram: Histogram | None = None  # made for the first step that has a p
        # Three counts a depth: first failures, clean traces that end there, all that end there.
        self.depths: list[int] = []
        self.error_types: dict[str, int] = {}
        self.steps = Calibration(axis)

    def check_room(self, error_types: Any) -> None:
        if error_types and len(self.error_types) + len(error_types) > limits.NAMES:
            new = {name for name in error_types if name and name not in self.error_types}
            if len(self.error_types) + len(new) > limits.NAMES:
                raise LimitError(f"more than the limit of {limits.NAMES:,} distinct error types")

    def add_item(self, trace: TraceSummary) -> None:
        (ffs, known_length, labelled_after, wrong_after, error_types, forecasts,
         is_renumbered, is_correct_final, tokens, length) = astuple(trace)  # fmt: skip
        self.check_room(error_types)
        self.n_problems += 1
        self.n_renumbered += is_renumbered is True
        if is_correct_final is not None:
            self.n_graded += 1
            self.n_correct += is_correct_final is True
        if tokens is not None:
            self.n_with_tokens += 1
            self.token_sum += tokens
        if known_length:
            self.add_depths(ffs, known_length)
        if labelled_after:
            self.ecr_n += 1
            share = wrong_after / labelled_after
            self.ecr_sum += share
            self.ecr_squares += share * share
        for name in error_types:
            if name is None:
                self.untyped_errors += 1
            else:
                self.error_types[name] = self.error_types.get(name, 0) + 1
        if forecasts:
            self.add_steps(forecasts, ffs, length or known_length)

    def add_steps(self, forecasts: list[tuple[int, float, float]], ffs: int, length: int) -> None:
        if self.histogram is None:
            self.histogram = Histogram()
        unbroken, lowest, at_failure = 0, 1.0, 0.0
        for depth, label, p in forecasts:
            self.steps.reserve(depth + 2)
            self.steps.add(label, p, 1.0, depth + 1)
            self.histogram.add_at(sums.bucket_of(p), label, p, 1.0)
            unbroken += depth == unbroken
            if depth == ffs:
                at_failure = p
            elif ffs < 0 or depth < ffs:
                lowest = min(lowest, p)
        # A verifier is right on this trace for one run of thresholds, which may be empty.
        if ffs < 0 and unbroken == length:
            self.verified_clean += 1
            mark_run(self.right_on_clean, 0, hundredths_in(lowest) + 1)
        elif 0 <= ffs < unbroken:
            self.verified_failed += 1
            mark_run(self.right_on_failed, hundredths_in(at_failure) + 1, hundredths_in(lowest) + 1)

    def checked(self, trace: TraceSummary) -> TraceSummary:
        """The kernel trusts a summary to find its way, and a saved one could be anything."""
        values.whole_number(trace.known_length, "length", 0, MOST_STEPS)
        values.whole_number(trace.ffs, "ffs", -1, trace.known_length - 1)
        for at, (depth, label, p) in enumerate(trace.step_forecasts):
            values.whole_number(depth, "depth", 0, trace.known_length)
            trace.step_forecasts[at] = depth, label, values.probability(p, "p")
        return trace

    def add_depths(self, ffs: int, known_length: int) -> None:
        self.reach(3 * known_length)
        self.n_labelled += 1
        self.depths[3 * known_length - 1] += 1
        if ffs < 0:
            self.depths[3 * known_length - 2] += 1
        else:
            self.n_failed += 1
            self.ffs_sum += ffs
            self.depths[3 * ffs] += 1

    def reach(self, size: int) -> None:
        if size > len(self.depths):
            self.depths.extend([0] * (size - len(self.depths)))

    def dump(self) -> TraceCountsState:
        totals = {name: getattr(self, name) for name in TOTALS}
        depths = list(zip(self.depths[::3], self.depths[1::3], self.depths[2::3], strict=True))
        return TraceCountsState(
            totals,
            depths,
            dict(self.error_types),
            self.steps.dump(),
            [] if self.histogram is None else self.histogram.dump(),
            dict(self.right_on_failed),
            dict(self.right_on_clean),
        )

    def add_state(self, state: TraceCountsState) -> None:
        for name in TOTALS:
            setattr(self, name, getattr(self, name) + state.totals[name])
        self.reach(3 * len(state.depths))
        for at, count in enumerate([count for row in state.depths for count in row]):
            self.depths[at] += count
        add_counts(self.error_types, state.error_types)
        add_counts(self.right_on_failed, state.right_on_failed)
        add_counts(self.right_on_clean, state.right_on_clean)
        self.steps.add_state(state.steps)
        if state.histogram:
            self.histogram = self.histogram or Histogram()
            self.histogram.add_state(state.histogram)


def mark_run(changes: dict[int, int], start: int, stop: int) -> None:
    if start < stop:
        changes[start] = changes.get(start, 0) + 1
        changes[stop] = changes.get(stop, 0) - 1


def add_counts(ours: dict[Any, int], theirs: dict[Any, int]) -> None:
    for key, count in theirs.items():
        ours[key] = ours.get(key, 0) + count
