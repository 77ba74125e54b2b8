"""The keys that any set of finished traces has, each derived from the counts when it is read."""

import math
from bisect import bisect_right
from itertools import accumulate
from typing import Any, NamedTuple

from stepprobe_stream import inference
from stepprobe_stream.core.reports import ratio
from stepprobe_stream.figures import Asked, figure, kept, report_of
from stepprobe_stream.forecasts.binning import Binning
from stepprobe_stream.forecasts.scores import ScoreFigures
from stepprobe_stream.traces.report import DepthScores, FirstError, StepCalibration
from stepprobe_stream.traces.steps import TraceCounts


class Depths(NamedTuple):
    failures: list[int]
    reaching: list[int]  # traces whose known length passes each depth
    at_risk: list[int]  # those that reach it clean
    alive: list[int]  # and those that pass it clean


def depths_of(counts: TraceCounts) -> Depths:
    failures = counts.depths[0::3]
    at_risk = _from_each_depth_on(list(map(int.__add__, failures, counts.depths[1::3])))
    alive = list(map(int.__sub__, at_risk, failures))
    return Depths(failures, _from_each_depth_on(counts.depths[2::3]), at_risk, alive)


def _from_each_depth_on(counts: list[int]) -> list[int]:
    return list(accumulate(reversed(counts)))[::-1]


class StepFigures(ScoreFigures):
    def __init__(self, counts: TraceCounts, layout: Binning) -> None:
        self.overall, self.histogram, self.layout = counts.steps, counts.histogram, layout

    @figure
    def by_depth(self, asked: Asked) -> tuple[DepthScores, ...]:
        steps, slots = self.overall, range(1, self.overall.slots)[: asked.max_depth]
        return tuple(
            [DepthScores(slot - 1, steps.count(slot), steps.brier(slot)) for slot in slots]
        )

    @figure
    def auc(self, _: Asked) -> float | None:
        """Undefined where a state of format 1, which ranked no steps, gave some of them."""
        if self.histogram is None or sum(self.histogram.store[::3]) != self.overall.count(0):
            return None
        return inference.roc_area(self.histogram.store)


class TraceFigures:
    counts: TraceCounts
    layout: Binning

    n_problems = kept("counts.n_problems")
    n_graded = kept("counts.n_graded")
    n_with_tokens = kept("counts.n_with_tokens")
    n_labelled = kept("counts.n_labelled")
    n_failed = kept("counts.n_failed")
    ecr_n = kept("counts.ecr_n")
    untyped_errors = kept("counts.untyped_errors")

    @figure
    def accuracy(self, _: Asked) -> float | None:
        return ratio(self.counts.n_correct, self.counts.n_graded)

    @figure
    def avg_token_count(self, _: Asked) -> float | None:
        return ratio(self.counts.token_sum, self.counts.n_with_tokens)

    @figure
    def failure_rate(self, _: Asked) -> float | None:
        return ratio(self.counts.n_failed, self.counts.n_labelled)

    @figure
    def avg_ffs(self, _: Asked) -> float | None:
        return ratio(self.counts.ffs_sum, self.counts.n_failed)

    @figure
    def median_ffs(self, _: Asked) -> float | None:
        so_far, n = list(accumulate(self.counts.depths[::3])), self.counts.n_failed
        return (
            (bisect_right(so_far, (n - 1) // 2) + bisect_right(so_far, n // 2)) / 2 if n else None
        )

    @figure
    def ffs_std(self, _: Asked) -> float | None:
        squares = sum(
            [depth * depth * count for depth, count in enumerate(self.counts.depths[::3])]
        )
        n = self.counts.n_failed
        return math.sqrt(n * squares - round(self.counts.ffs_sum) ** 2) / n if n else None

    @figure
    def ffs_counts(self, _: Asked) -> tuple[int, ...]:
        failures = self.counts.depths[::3]
        while failures and not failures[-1]:
            failures.pop()
        return tuple(failures)

    @figure
    def ecr(self, _: Asked) -> float | None:
        return ratio(self.counts.ecr_sum, self.counts.ecr_n)

    @figure
    def ssr_curve(self, asked: Asked) -> tuple[float, ...]:
        depths = asked.once(depths_of, self.counts)
        return tuple(map(int.__truediv__, depths.alive, depths.reaching[: asked.max_depth]))

    @figure
    def ssr_n(self, asked: Asked) -> tuple[int, ...]:
        return tuple(asked.once(depths_of, self.counts).reaching[: asked.max_depth])

    @figure
    def at_risk(self, asked: Asked) -> tuple[int, ...]:
        return tuple(filter(None, asked.once(depths_of, self.counts).at_risk[: asked.max_depth]))

    @figure
    def hazard_curve(self, asked: Asked) -> tuple[float, ...]:
        return tuple(self._hazards(asked))

    @figure
    def survival_curve(self, asked: Asked) -> tuple[float, ...]:
        return tuple(accumulate([1.0 - risk for risk in self._hazards(asked)], float.__mul__))

    @figure
    def typed_errors(self, _: Asked) -> int:
        return sum(self.counts.error_types.values())

    @figure
    def error_type_dist(self, _: Asked) -> dict[str, float]:
        typed = sum(self.counts.error_types.values())
        return {name: count / typed for name, count in sorted(self.counts.error_types.items())}

    @figure
    def step_calibration(self, asked: Asked) -> StepCalibration:
        return report_of(StepFigures(self.counts, self.layout), StepCalibration, asked)

    @figure
    def first_error(self, asked: Asked) -> FirstError:
        counts, at = self.counts, asked.threshold
        wrong = _shares(counts.right_on_failed, counts.verified_failed)
        clean = _shares(counts.right_on_clean, counts.verified_clean)
        f1: list[Any] = [None] * 101
        if counts.verified_failed and counts.verified_clean:
            f1 = [2 * a * b / (a + b) if a + b else 0.0 for a, b in zip(wrong, clean, strict=True)]
        best = (None, None) if f1[0] is None else (f1.index(max(f1)) / 100, max(f1))
        sizes = counts.verified_failed, counts.verified_clean
        return FirstError(*sizes, at / 100, wrong[at], clean[at], f1[at], *best)

    def _hazards(self, asked: Asked) -> list[float]:
        depths = asked.once(depths_of, self.counts)
        pairs = zip(depths.failures, depths.at_risk[: asked.max_depth], strict=False)
        return [failed / n for failed, n in pairs if n]


class RecentTraces(TraceFigures):
    def __init__(self, counts: TraceCounts, layout: Binning) -> None:
        self.counts, self.layout = counts, layout


def _shares(changes: dict[int, int], n: int) -> list[Any]:
    """The share of `n` traces that a verifier gets right, at each threshold in hundredths."""
    if not n:
        return [None] * 101
    return [right / n for right in accumulate([changes.get(at, 0) for at in range(101)])]
