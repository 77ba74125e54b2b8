"""The keys of the trace reports. docs/metrics.md defines them."""

from stepprobe_stream.core.reports import Interval, Report
from stepprobe_stream.forecasts.report import Scores


class DepthScores(Report, frozen=True):
    depth: int
    n: int
    brier: float | None


class StepCalibration(Scores, frozen=True):
    """The steps' `p` against their labels. No intervals: the steps of a trace are dependent."""

    by_depth: tuple[DepthScores, ...]
    auc: float | None = None


class FirstError(Report, frozen=True):
    """How well the first step with `p` under the threshold finds the first wrong one."""

    n_wrong: int
    n_clean: int
    threshold: float
    wrong_accuracy: float | None
    clean_accuracy: float | None
    f1: float | None
    best_threshold: float | None
    best_f1: float | None


class RunComparisonReport(Report, frozen=True):
    kind = "runs"

    n: int
    unpaired: int
    verdict: str | None
    n_graded: int
    baseline_accuracy: float | None
    candidate_accuracy: float | None
    lost: int
    won: int
    accuracy_difference: float | None
    accuracy_difference_interval: Interval | None
    n_labelled: int
    failure_rate_difference: float | None
    failure_rate_difference_interval: Interval | None
    clean_difference_curve: tuple[float, ...]
    clean_difference_intervals: tuple[Interval, ...]
    samples: int
    margin: float | None
    alpha: float
    fixed_sample: bool
    rejected: int
    biased: bool


class Verified(Report, frozen=True, kw_only=True):
    """Keys given by name, which stand last however many a subclass adds."""

    first_error: FirstError | None = None


class TraceWindow(Verified, frozen=True):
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
    fixed_sample: bool = False
    time: float | None = None
    samples: int | None = None
    pass_at_k: tuple[float, ...] | None = None
    baseline_n: int | None = None
    paired: RunComparisonReport | None = None
