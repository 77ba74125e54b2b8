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
TOO_MANY = f"more than the limit of {limits.PROBLEMS:,} problems"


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
        # Having held a key that is no text, a dict keeps hashes, and follows far fewer pointers.
        self.results: dict[Any, Results] = {None: ()}
        del self.results[None]
        self.shared: dict[Results, Results] = {}  # most problems end in one of a few ways
        self.completed: list[Any] = []  # these two only grow, so a `Pairing` can keep its place
        self.met = self.completed if self.samples == 1 else []
        self.accuracy, self.failure_rate = Means(), Means()
        self.right_counts: Counter[int] = Counter()  # of problems whose every trace is graded

    def excess(self, id: Any, count: int) -> str | None:
        """Why so many more traces of a problem cannot be taken, if they cannot."""
        known = self.results.get(id, ())
        if len(known) + count > self.samples:
            most = f"{self.samples:,} {'trace' if self.samples == 1 else 'traces'}"
            advice = "say how many with --samples, or name a fuller --id"
            return f"the problem {shown(id)} has more than {most}; {advice}"
        return TOO_MANY if not known and len(self.results) >= limits.PROBLEMS else None

    def add(self, id: Any, trace: TraceSummary, is_strict: bool = True) -> None:
        """Past a limit it refuses if it `is_strict`, and otherwise gives up for good."""
        is_usual = id not in self.results and len(self.results) < limits.PROBLEMS
        if not is_usual and (cause := self.excess(id, 1)):
            if is_strict:
                raise LimitError(cause)
            self.give_up(cause)
        if self.overflow is None:
            self._extend(id, ((trace.is_correct_final, trace.ffs, trace.known_length),))

    def _extend(self, id: Any, more: Results) -> None:
        known = self.results.get(id, ())
        results = known + more
        if len(self.shared) >= MOST_SHARED:
            self.shared.clear()
        self.results[id] = self.shared.setdefault(results, results)
        if self.samples > 1 and not known:
            self.met.append(id)
        if len(results) == self.samples:
            self.completed.append(id)
            if self.is_unit:
                self._sum(results)

    def _sum(self, results: Results, count: int = 1) -> None:
        if (accuracy := accuracy_of(results)) is not None:
            self.accuracy.add(accuracy, count)
        if failures := failures_in(results):
            self.failure_rate.add(sum(ffs >= 0 for ffs in failures) / len(failures), count)
        if all(final is not None for final, _, _ in results):
            self.right_counts[sum(final is True for final, _, _ in results)] += count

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
        ids = _ids_in(state)
        new = len(ids)
        if not self.results.keys().isdisjoint(ids):
            for id, results in zip(ids, state.traces, strict=True):
                if id in self.results and (cause := self.excess(id, len(results))):
                    raise MergeError(f"cannot merge: {cause}")
                new -= id in self.results
        if len(self.results) + new > limits.PROBLEMS:
            raise MergeError(f"cannot merge: {TOO_MANY}")

    def add_state(self, state: ProblemsState) -> None:
        if cause := self.overflow or state.overflow:
            self.give_up(cause)
        elif self.samples > 1:
            for id, results in zip(_ids_in(state), state.traces, strict=True):
                self._extend(id, results)
        else:  # each is new and complete, so they can be taken at once
            shared = list(map(self.shared.setdefault, state.traces, state.traces))
            self.results.update(zip(ids := _ids_in(state), shared, strict=True))
            self.completed += ids
            for results, count in Counter(shared if self.is_unit else ()).items():
                self._sum(results, count)


def _ids_in(state: ProblemsState) -> list[Any]:
    return (
        state.ids if set(map(type, state.ids)) <= {str, int} else list(map(restored_id, state.ids))
    )


def _tally(items: Iterable[Any]) -> dict[Any, int]:
    """A Counter takes longer to make than this takes for the one pair of a live loop."""
    counts: dict[Any, int] = {}
    for item in items:
        counts[item] = counts.get(item, 0) + 1
    return counts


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
        samples, places = self.runs[0].samples, self.places
        self.places = [(len(run.completed), len(run.met)) for run in self.runs]
        if self.places == places:
            return self
        if len(self.runs) == 2 and places[1][1] == 0:  # then only the candidate's can be shared
            baseline, candidate = self.runs[0].results, self.runs[1].results
            pairs = zip(map(baseline.get, candidate), candidate.values(), strict=True)
            endings = meetings = _tally(pairs)
        else:
            gains = list(zip(self.runs, places, strict=True))
            endings = meetings = self._of([run.completed[done:] for run, (done, _) in gains])
            if samples > 1:
                meetings = self._of([run.met[seen:] for run, (_, seen) in gains])
        for (*theirs, ours), count in meetings.items():
            holders = len(theirs) - theirs.count(None)
            self.is_ambiguous |= holders > 1
            self.in_both += count * (holders > 0 and ours is not None)
        for (*theirs, ours), count in endings.items():
            for results in theirs:
                if results and ours and len(results) == len(ours) == samples:
                    self._add(results, ours, count)
        return self

    def _of(self, ids: list[list[Any]]) -> dict[tuple[Any, ...], int]:
        """How many of these problems have each combination of results in the runs."""
        distinct = dict.fromkeys(chain(*ids))
        return _tally(zip(*[map(run.results.get, distinct) for run in self.runs], strict=True))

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
