"""Reads a report after every update of one simulated run, and notes whatever was ever wrong."""

import math
from collections import defaultdict
from collections.abc import Iterable
from statistics import NormalDist

from river.drift import ADWIN
from validity_streams import Attempt, Duel, expected_brier

from stepprobe_stream import (
    Comparison,
    ForecastTracker,
    MulticlassTracker,
    RunComparison,
    TraceTracker,
)

ALPHA = 0.05
BINS = 5
LATENESS = 50
TEXTBOOK_MINIMUM = 30  # Wald and Wilson are spared the first values, as textbooks advise
Z = NormalDist().inv_cdf(1 - ALPHA / 2)
BIN_Z = NormalDist().inv_cdf(1 - ALPHA / BINS / 2)

Faults = set[tuple[str, str]]  # (statistic, method)


class Mean:
    """The values observed, beside the true mean that an interval for them should hold."""

    def __init__(self) -> None:
        self.n = 0
        self.total = self.squares = self.expected = 0.0
        self.missed_by: set[str] = set()

    def add(self, value: float, expected: float) -> None:
        self.n += 1
        self.total += value
        self.squares += value * value
        self.expected += expected

    def check(self, interval: tuple[float, float], *, is_rate: bool = False, z: float = Z) -> None:
        truth = self.expected / self.n
        if not interval[0] <= truth <= interval[1]:
            self.missed_by.add("ours")
        if self.n < TEXTBOOK_MINIMUM:
            return
        mean = self.total / self.n
        variance = max(0.0, self.squares - self.n * mean * mean) / (self.n - 1)
        if abs(mean - truth) > z * math.sqrt(variance / self.n):
            self.missed_by.add("Wald")
        # Wilson's interval is the set of rates that pass this test.
        if is_rate and abs(mean - truth) > z * math.sqrt(truth * (1 - truth) / self.n):
            self.missed_by.add("Wilson")


def faults_of(means: dict[str, Mean]) -> Faults:
    return {(name, method) for name, mean in means.items() for method in mean.missed_by}


def watch_duels(duels: Iterable[Duel]) -> Faults:
    tracker, versus = ForecastTracker(bins=BINS, alpha=ALPHA), Comparison(alpha=ALPHA)
    brier, check_skill, difference = Mean(), Mean(), Mean()
    bins = [Mean() for _ in range(BINS)]
    for y, (p, rival, truth), is_check, pool_brier in duels:
        tracker.update(y, p, is_check)
        versus.update(y, p, rival)
        loss, expected = expected_brier(p, y), expected_brier(p, truth)
        brier.add(loss, expected)
        brier.check(tracker.brier_interval)
        if is_check:
            check_skill.add(1 - 4 * loss, 1 - 4 * pool_brier)
            check_skill.check(tracker.check_skill_interval)
        j = int(p * BINS)
        bins[j].add(y, truth)
        bins[j].check(tracker.bins[j].interval, is_rate=True, z=BIN_Z)
        difference.add(loss - expected_brier(rival, y), expected - expected_brier(rival, truth))
        difference.check(versus.difference_interval)
    faults = {("any bin", method) for mean in bins for method in mean.missed_by}
    return faults | faults_of(
        {"Brier": brier, "check skill": check_skill, "comparison": difference}
    )


def watch_traces(attempts: Iterable[Attempt]) -> Faults:
    tracker = TraceTracker(alpha=ALPHA)
    means: dict[str, Mean] = defaultdict(Mean)
    for labels, is_correct_final, slip, cascade, accuracy in attempts:
        tracker.update({"steps": labels, "is_correct_final": is_correct_final})
        report = tracker.report()
        failure_rate = 1 - (1 - slip) ** len(labels)
        rates = [
            ("accuracy", is_correct_final, accuracy, report.accuracy_interval),
            ("failure rate", not all(labels), failure_rate, report.failure_rate_interval),
        ]
        if not all(labels[:-1]):
            after = labels[labels.index(False) + 1 :]
            rates.append(("ECR", after.count(False) / len(after), cascade, report.ecr_interval))
        for depth in range(len(labels)):
            alive, chance = all(labels[: depth + 1]), (1 - slip) ** (depth + 1)
            rates.append((f"SSR at depth {depth}", alive, chance, report.ssr_intervals[depth]))
        for name, value, expected, interval in rates:
            means[name].add(value, expected)
            means[name].check(interval, is_rate=True)
    return faults_of(means)


def watch_choices(choices: Iterable[tuple[int, list[float]]]) -> Faults:
    tracker, faults = MulticlassTracker(alpha=ALPHA), set()
    accuracy, brier = Mean(), Mean()
    for y, ps in choices:
        tracker.update(y, ps)
        squares = sum(p * p for p in ps)
        accuracy.add(ps[y] == max(ps), max(ps))
        accuracy.check(tracker.accuracy_interval)
        brier.add(1 + squares - 2 * ps[y], 1 - squares)
        brier.check(tracker.brier_interval)
        faults |= {("verdict", "ours")} if tracker.miscalibrated else set()
    return faults | faults_of({"accuracy": accuracy, "Brier": brier})


def watch_runs(problems: Iterable[list[list[bool]]]) -> Faults:
    """Wald's interval here takes each trace as independent. On pairs it is McNemar's test."""
    accuracy, difference, runs, traces = Mean(), Mean(), None, None
    for id, (before, after) in enumerate(problems):
        runs = runs or RunComparison(samples=len(before), alpha=ALPHA)
        traces = traces or TraceTracker(samples=len(before), alpha=ALPHA)
        for old, new in zip(before, after, strict=True):
            runs.baseline(id, old)
            runs.candidate(id, new)
            traces.update({"is_correct_final": old}, problem=id)
            accuracy.add(old, 0.5)
            difference.add(new - old, 0)
        accuracy.check(traces.accuracy_interval)
        difference.check(runs.accuracy_difference_interval)
    return faults_of({"accuracy": accuracy, "difference and verdict": difference})


def watch_late_losses(duels: Iterable[Duel]) -> Faults:
    """Wins are answered at once, and losses `LATENESS` duels later."""
    tracker, as_answered = ForecastTracker(drift=True, alpha=ALPHA), ForecastTracker(alpha=ALPHA)
    due, faults = defaultdict(list), set()
    for id, duel in enumerate(duels):
        tracker.forecast(id, duel.question.p)
        due[id + LATENESS * (duel.y == 0)].append((id, duel))
        for answered, its in due.pop(id, []):
            tracker.resolve(answered, its.y)
            as_answered.update(its.y, its.question.p)
        flags = {"ours": tracker.miscalibrated, "as answered": as_answered.miscalibrated}
        faults |= {("verdict", method) for method, is_up in flags.items() if is_up}
    return faults | ({("drift alarm", "ours")} if tracker.drift_at else set())


def watch_alarms(duels: Iterable[Duel]) -> Faults:
    """Live reads cost far less than a report, so these runs can be much longer."""
    tracker = ForecastTracker(drift=True, alpha=ALPHA)
    mean_loss = ADWIN()
    faults: Faults = set()
    for duel in duels:
        tracker.update(duel.y, duel.question.p)
        mean_loss.update(expected_brier(duel.question.p, duel.y))
        if mean_loss.drift_detected:
            faults.add(("drift alarm", "ADWIN"))
        if tracker.miscalibrated:
            faults.add(("verdict", "ours"))
    if tracker.drift_at is not None:
        faults.add(("drift alarm", "ours"))
    return faults
