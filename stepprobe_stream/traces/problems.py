"""The traces of one run by problem, and the sums that compare two runs problem by problem."""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate, chain
from typing import Any

from stepprobe_stream.core import limits
from stepprobe_stream.core.errors import LimitError, MergeError, shown
from stepprobe_stream.core.state.schema import ProblemsState, TraceSummary, restored_id

Result = tuple[bool | None, int, int]  # the final grade, the first wrong step or -1, known length
Results = tuple[Result, ...]

MOST_SHARED = 10_000


class Means:
    """The sums of some values, one for each problem."""

    def __init__(self) -> None:
        self.n = self.below = self.above = 0
        self.total = self.squares = 0.0

    def add(self, value: float, count: int = 1) -> None:
        self.n += count
        self.total += count * value
        self.squares += count * value * value
        self.below += count * (value < 0)
        self.above += count * (value > 0)


def accuracy_of(results: Results) -> float | None:
    grades = [final for final, _, _ in results if final is not None]
    return sum(grades) / len(grades) if grades else None


def failures_in(results: Results) -> list[int]:
    """The first wrong step, or -1, of each trace that has labels."""
    return [ffs for _, ffs, length in results if length]


class Problems:
    """A problem is complete once it has `samples` traces. If it `is_unit`, its means are summed."""

    def __init__(self, samples: int, is_unit: bool = False) -> None:
        self.samples, self.is_unit = samples, is_unit
        self.overflow: str | None = None
        self.give_up(None)

    def give_up(self, cause: str | None) -> None:
        self.overflow = cause
        self.results: dict[Any, Results] = {}
        self.shared: dict[Results, Results] = {}  # most problems end in one of a few ways
        self.completed: list[Any] = []  # these two only grow, so a `Pairing` can keep its place
        self.met = self.completed if self.samples == 1 else []
        self.accuracy, self.failure_rate = Means(), Means()
        self.right_counts: Counter[int] = Counter()  # of problems whose every trace is graded

    def excess(self, id: Any, count: int, new: int = 0) -> str | None:
        """Why so many more traces of a problem cannot be taken, if they cannot."""
        known = self.results.get(id, ())
        if len(known) + count > self.samples:
            most = f"{self.samples:,} {'trace' if self.samples == 1 else 'traces'}"
            advice = "say how many with --samples, or name a fuller --id"
            return f"the problem {shown(id)} has more than {most}; {advice}"
        if not known and len(self.results) + new >= limits.PROBLEMS:
            return f"more than the limit of {limits.PROBLEMS:,} problems"
        return None

    def check(self, id: Any) -> None:
        if cause := self.excess(id, 1):
            raise LimitError(cause)

    def add(self, id: Any, trace: TraceSummary) -> None:
        """Past a limit it gives up for good, so call `check` first to refuse instead."""
        if self.overflow is None:
            if cause := self.excess(id, 1):
                self.give_up(cause)
            else:
                self._extend(id, ((trace.is_correct_final, trace.ffs, trace.known_length),))

    def _extend(self, id: Any, more: Results) -> None:
        known = self.results.get(id, ())
        results = known + more
        if len(self.shared) < MOST_SHARED:
            self.shared.setdefault(results, results)
        self.results[id] = self.shared.get(results, results)
        if self.samples > 1 and not known:
            self.met.append(id)
        if len(results) == self.samples:
            self.completed.append(id)
            if self.is_unit:
                self._sum(results)

    def _sum(self, results: Results) -> None:
        if (accuracy := accuracy_of(results)) is not None:
            self.accuracy.add(accuracy)
        if failures := failures_in(results):
            self.failure_rate.add(sum(ffs >= 0 for ffs in failures) / len(failures))
        if all(final is not None for final, _, _ in results):
            self.right_counts[sum(final is True for final, _, _ in results)] += 1

    def pass_at_k(self) -> tuple[float, ...] | None:
        total, missed = self.right_counts.total(), [0.0] * self.samples
        for right, problems in sorted(self.right_counts.items()):
            chance = 1.0  # that none of k traces drawn from the problem's is right
            for k in range(self.samples):
                chance *= max(0, self.samples - right - k) / (self.samples - k)
                missed[k] += problems * chance
        return tuple(1 - each / total for each in missed) if total else None

    def dump(self) -> ProblemsState:
        return ProblemsState(list(self.results), list(self.results.values()), self.overflow)

    def check_state(self, state: ProblemsState) -> None:
        new = 0
        for saved, results in zip(state.ids, state.traces, strict=True):
            if self.overflow is None and (
                cause := self.excess(id := restored_id(saved), len(results), new)
            ):
                raise MergeError(f"cannot merge: {cause}")
            new += self.overflow is None and id not in self.results

    def add_state(self, state: ProblemsState) -> None:
        if state.overflow is not None:
            self.give_up(self.overflow or state.overflow)
        for saved, results in (
            zip(state.ids, state.traces, strict=True) if self.overflow is None else ()
        ):
            self._extend(restored_id(saved), results)


class Pairing:
    """Sums over the problems that are complete in both runs. The baseline may be in several parts.

    It is derived from the runs, and each `update` looks only at what they have gained since.
    """

    def __init__(self, baselines: list[Problems], candidate: Problems) -> None:
        self.runs = [*baselines, candidate]
        self.places = [(0, 0)] * len(self.runs)
        self.n = self.in_both = self.depth = 0
        self.is_ambiguous = False
        self.baseline_correct = 0.0
        self.accuracy, self.failure_rate = Means(), Means()
        self.changes: dict[int, list[float]] = {}  # by depth: in the sum, its squares, and nonzeros

    def update(self) -> "Pairing":
        *baselines, candidate = self.runs
        gained = [
            (run.completed[done:], run.met[met:])
            for run, (done, met) in zip(self.runs, self.places, strict=True)
        ]
        self.places = [(len(run.completed), len(run.met)) for run in self.runs]
        for id in _distinct(met for _, met in gained):
            holders = sum([id in run.results for run in baselines])
            self.is_ambiguous |= holders > 1
            self.in_both += holders > 0 and id in candidate.results
        pairs: Counter[tuple[Results, Results]] = Counter()
        for id in _distinct(completed for completed, _ in gained):
            ours = candidate.results.get(id, ())
            for run in baselines:
                if len(theirs := run.results.get(id, ())) == len(ours) == candidate.samples:
                    pairs[theirs, ours] += 1
        for (theirs, ours), count in pairs.items():
            self._add(theirs, ours, count)
        return self

    @property
    def unpaired(self) -> int:
        return sum(len(run.results) for run in self.runs) - self.in_both - self.n

    def _add(self, baseline: Results, candidate: Results, count: int) -> None:
        self.n += count
        before, after = accuracy_of(baseline), accuracy_of(candidate)
        if before is not None and after is not None:
            self.baseline_correct += count * before
            self.accuracy.add(after - before, count)
        old, new = failures_in(baseline), failures_in(candidate)
        if not (old and new):
            return
        self.depth = max(self.depth, *[length for _, _, length in baseline + candidate])
        last = 0.0
        for depth in sorted({*old, *new} - {-1}):
            failed = [sum([0 <= ffs <= depth for ffs in run]) / len(run) for run in (old, new)]
            change, now = self.changes.setdefault(depth, [0.0, 0.0, 0.0]), failed[0] - failed[1]
            change[0] += count * (now - last)
            change[1] += count * (now * now - last * last)
            change[2] += count * (bool(now) - bool(last))
            last = now
        self.failure_rate.add(0.0 - last, count)

    def by_depth(self, most: int | None) -> list[tuple[float, ...]]:
        """The differences in the clean share: their sum, their squares', and how many are not 0."""
        changes = [self.changes.get(depth, (0.0, 0.0, 0.0)) for depth in range(self.depth)[:most]]
        return list(
            zip(*[accumulate(column) for column in zip(*changes, strict=True)], strict=True)
        )


def _distinct(lists: Iterable[list[Any]]) -> Iterable[Any]:
    filled = [each for each in lists if each]
    return filled[0] if len(filled) == 1 else dict.fromkeys(chain(*filled))
