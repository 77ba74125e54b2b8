"""Trace reports, derived from the counts on each read. docs/metrics.md defines the keys."""

import math
from bisect import bisect_right
from itertools import accumulate
from typing import Any

from stepprobe_stream.core.reports import Interval, Report, ratio
from stepprobe_stream.forecasts.report import Scores, scores_of
from stepprobe_stream.inference import rate_interval
from stepprobe_stream.traces.steps import TraceCounts


class DepthScores(Report, frozen=True):
    depth: int
    n: int
    brier: float | None


class StepCalibration(Scores, frozen=True):
    """The steps' `p` against their labels. No intervals: the steps of a trace are dependent."""

    by_depth: tuple[DepthScores, ...]


class TraceWindow(Report, frozen=True):
    """What any set of finished traces can report, with no promise attached."""

    n_problems: int
    accuracy: float | None
    n_graded: int
    avg_token_count: float | None
    n_with_tokens: int
    n_labelled: int
    n_failed: int
    failure_rate: float | None
    avg_ffs: float | None
    median_ffs: float | None
    ffs_std: float | None
    ffs_counts: tuple[int, ...]
    ecr: float | None
    ecr_n: int
    ssr_curve: tuple[float, ...]
    ssr_n: tuple[int, ...]
    hazard_curve: tuple[float, ...]
    survival_curve: tuple[float, ...]
    at_risk: tuple[int, ...]
    error_type_dist: dict[str, float]
    typed_errors: int
    untyped_errors: int
    step_calibration: StepCalibration


class TraceReport(TraceWindow, frozen=True):
    """The lifetime scores, with intervals that stay valid when watched."""

    kind = "traces"

    alpha: float
    accuracy_interval: Interval | None
    failure_rate_interval: Interval | None
    ecr_interval: Interval | None
    ssr_intervals: tuple[Interval, ...]
    accuracy_delta: float | None
    ffs_delta: float | None
    open: int
    aborted: int
    rejected: int
    window: TraceWindow | None
    expired: int = 0
    biased: bool = False


def delta(ours: float | None, baseline: float | None) -> float | None:
    return None if ours is None or baseline is None else ours - baseline


def trace_scores_of(
    counts: TraceCounts, max_depth: int | None, alpha: float | None = None
) -> dict[str, Any]:
    """The fields of `TraceWindow`. With `alpha`, their intervals too."""
    failures = counts.depths[0::3]
    reaching = _from_each_depth_on(counts.depths[2::3])[:max_depth]
    at_risk = _from_each_depth_on(list(map(int.__add__, failures, counts.depths[1::3])))[:max_depth]
    alive = [n - failed for n, failed in zip(at_risk, failures, strict=False)]
    hazard = [failed / n for n, failed in zip(at_risk, failures, strict=False) if n]
    typed_errors = sum(counts.error_types.values())
    steps = counts.steps
    scores = {
        "n_problems": counts.n_problems,
        "accuracy": ratio(counts.n_correct, counts.n_graded),
        "n_graded": counts.n_graded,
        "avg_token_count": ratio(counts.token_sum, counts.n_with_tokens),
        "n_with_tokens": counts.n_with_tokens,
        "n_labelled": counts.n_labelled,
        "n_failed": counts.n_failed,
        "failure_rate": ratio(counts.n_failed, counts.n_labelled),
        **_first_failures(failures),
        "ecr": ratio(counts.ecr_sum, counts.ecr_n),
        "ecr_n": counts.ecr_n,
        "ssr_curve": tuple([clean / n for clean, n in zip(alive, reaching, strict=True)]),
        "ssr_n": tuple(reaching),
        "hazard_curve": tuple(hazard),
        "survival_curve": tuple(accumulate([1.0 - risk for risk in hazard], float.__mul__)),
        "at_risk": tuple(at_risk[: len(hazard)]),
        "error_type_dist": {
            name: count / typed_errors for name, count in sorted(counts.error_types.items())
        },
        "typed_errors": typed_errors,
        "untyped_errors": counts.untyped_errors,
        "step_calibration": StepCalibration(
            **scores_of(steps),
            by_depth=tuple(
                DepthScores(slot - 1, steps.count(slot), steps.brier(slot))
                for slot in range(1, steps.slots)[:max_depth]
            ),
        ),
    }
    if alpha is not None:
        scores["alpha"] = alpha
        scores["accuracy_interval"] = rate_interval(counts.n_correct, counts.n_graded, alpha)
        scores["failure_rate_interval"] = rate_interval(counts.n_failed, counts.n_labelled, alpha)
        scores["ecr_interval"] = rate_interval(counts.ecr_sum, counts.ecr_n, alpha)
        scores["ssr_intervals"] = tuple(
            [rate_interval(clean, n, alpha) for clean, n in zip(alive, reaching, strict=True)]
        )
    return scores


def _from_each_depth_on(counts: list[int]) -> list[int]:
    return list(accumulate(reversed(counts)))[::-1]


def _first_failures(failures: list[int]) -> dict[str, Any]:
    so_far = list(accumulate(failures))
    n = so_far[-1] if so_far else 0
    if not n:
        return {"avg_ffs": None, "median_ffs": None, "ffs_std": None, "ffs_counts": ()}
    total = sum([depth * count for depth, count in enumerate(failures)])
    squares = sum([depth * depth * count for depth, count in enumerate(failures)])
    return {
        "avg_ffs": total / n,
        "median_ffs": (bisect_right(so_far, (n - 1) // 2) + bisect_right(so_far, n // 2)) / 2,
        "ffs_std": math.sqrt(n * squares - total * total) / n,
        "ffs_counts": tuple(failures[: so_far.index(n) + 1]),
    }
