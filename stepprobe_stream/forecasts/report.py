"""The keys of the forecast reports. docs/metrics.md defines them."""

from stepprobe_stream.core.reports import Interval, Report


class Bin(Report, frozen=True):
    lo: float
    hi: float
    n: int
    predicted: float | None
    observed: float | None


class BinWithInterval(Bin, frozen=True):
    interval: Interval | None


class ProvenanceScores(Report, frozen=True):
    provenance: str
    n: int
    brier: float | None
    log_loss: float | None
    skill: float | None


class Decomposition(Report, frozen=True):
    """brier = mcb - dsc + unc: miscalibration, discrimination and uncertainty."""

    mcb: float
    dsc: float
    unc: float


class Binned(Report, frozen=True, kw_only=True):
    """Keys given by name, which stand last however many a subclass adds."""

    mce: float | None = None
    binning: str = "uniform"
    weighted: bool = False
    total_weight: float | None = None
    effective_n: float | None = None


class Scores(Binned, frozen=True):
    """What any set of forecasts can report, with no promise attached."""

    n: int
    brier: float | None
    log_loss: float | None
    skill: float | None
    base_rate: float | None
    base_rate_skill: float | None
    hit_rate: float | None
    ece: float | None
    ece_debiased: float | None
    ties: int
    clipped: int
    bins: tuple[Bin, ...]


class ForecastWindow(Scores, frozen=True):
    """The scores of the last N forecasts, and of the random checks among them."""

    check_n: int
    check_brier: float | None
    check_log_loss: float | None
    check_skill: float | None


class ForecastReport(ForecastWindow, frozen=True):
    """The lifetime scores, with intervals and a verdict that stay valid when watched."""

    kind = "forecasts"

    bins: tuple[BinWithInterval, ...]
    check_bins: tuple[BinWithInterval, ...]
    by_provenance: tuple[ProvenanceScores, ...]
    alpha: float
    brier_interval: Interval | None
    skill_interval: Interval | None
    check_skill_interval: Interval | None
    log_evidence: float | None
    miscalibrated: bool
    hint: str | None
    drift: bool
    drift_at: int | None
    decomposition: Decomposition | None
    auc: float | None
    unscored: int
    pending: int
    cancelled: int
    rejected: int
    window: ForecastWindow | None
    expired: int = 0
    biased: bool = False
    drift_since: int = 0
    slope: float | None = None
    intercept: float | None = None
    held: int = 0
    alarms_since: int = 0
    fixed_sample: bool = False
    time: float | None = None
