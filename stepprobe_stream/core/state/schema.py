"""The saved state, format version 2. Sums merge, pickle and travel in these forms too.

A change that a released file would not fit needs a new `VERSION`, and a migration like `version1`.
"""

from typing import Any, Generic, Literal, TypeVar

from msgspec import Struct, field

from stepprobe_stream.core import values

VERSION = 2
VOTERS = 100  # only this many records, the first, can show that the scale is wrong
Settings = dict[str, Any]
Item = TypeVar("Item")
Sums = TypeVar("Sums")


class WindowState(Struct, Generic[Item, Sums], omit_defaults=True):
    """A ring of the last items, or the sums of each numbered slice of time."""

    items: list[Item] = []
    position: int = 0
    slices: list[tuple[int, Sums]] = []


class ClockState(Struct):
    now: float
    unconfirmed: float | None
    times_given: int


class BinsState(Struct):
    """The sums are weighted."""

    edges: list[float]
    counts: list[float]
    weights: list[float]
    p_sums: list[float]
    y_sums: list[float]
    squared_errors: list[float]


class SliceState(Struct):
    count: float
    weight: float
    brier: float
    log_loss: float
    likelihood: float  # of the latest forecasts, whose log-loss is not yet in that sum


class CalibrationState(Struct):
    slices: list[SliceState]  # of all forecasts, then of each provenance or depth
    bins: BinsState
    hits: float
    ties: int
    clipped: int
    brier_squares: float
    squared_weights: float
    is_weighted: bool


class ForecastSumsState(Struct):
    overall: CalibrationState
    checks: CalibrationState
    provenances: list[str]
    histogram: list[tuple[int, float, float, float]]  # bucket, weight, sum of y, sum of p
    spread: float
    squared_noise: float


class DriftState(Struct):
    block: BinsState
    blocks: int
    log_wealth: list[float]
    drift_at: int | None
    since: int = 0  # n when the alarm last began afresh


class AlarmsState(Struct):
    evidence: BinsState
    since: int
    drift: DriftState | None


class DealtState(Struct, omit_defaults=True):
    """A forecast that is pending, or whose answer `y` waits for those dealt before it."""

    p: float
    id: Any = None
    y: float | None = None
    place: Literal["in line", "passed", "unwatched"] = "passed"
    number: int = -1  # in the order dealt
    time: float | None = None
    weight: float = 1.0
    random_check: bool = False
    provenance: str = ""
    second: float = 0.0  # a comparison's other forecast
    classes: list[Any] | None = None
    probabilities: list[float] = []


class DealerState(Struct):
    forecasts: list[DealtState]
    unscored: int
    cancelled: int = 0
    expired: int = 0
    dealt: int = 0
    answers: int = 0
    late: int = 0
    patience: int = 0  # as it has grown


class ForecastTrackerState(Struct, tag="forecasts", tag_field="kind"):
    settings: Settings
    sums: ForecastSumsState
    alarms: AlarmsState
    dealer: DealerState
    # An item is y, p, random_check and weight; the sums are of all forecasts and of the checks.
    window: WindowState[tuple[float, float, bool, float], tuple[CalibrationState, CalibrationState]]
    clock: ClockState | None = None


class ClassState(Struct):
    """One class against the rest, in the records that offer it."""

    label: Any
    count: float
    weight: float
    y_sum: float
    gaps: list[float]  # for each bin, the sum of y - p


class ClassSumsState(Struct):
    classes: list[ClassState]
    brier: float
    brier_squares: float
    log_loss: float
    clipped: int


class MulticlassState(Struct, tag="multiclass", tag_field="kind"):
    settings: Settings
    sums: ForecastSumsState  # of the top label
    classes: ClassSumsState
    alarms: AlarmsState
    dealer: DealerState
    # An item is the top label's y and p, weight, Brier and log-loss. The sums end in `clipped`.
    window: WindowState[
        tuple[float, float, float, float, float], tuple[CalibrationState, float, float, int]
    ]
    clock: ClockState | None = None


class ComparisonState(Struct, tag="comparison", tag_field="kind"):
    settings: Settings
    n: int
    first: float
    second: float
    squared_difference: float  # of the two probabilities
    squared_brier_difference: float
    differing: int
    dealer: DealerState
    clock: ClockState | None = None


class RecalibratorState(Struct, tag="recalibrator", tag_field="kind"):
    settings: Settings
    n: int
    saved_loss: float
    shares: list[float]  # of the model, then of each filter
    corrections: list[list[float]]
    covariances: list[list[float]]


class TraceSummary(Struct, array_like=True, gc=False):
    """All that a finished trace adds to the counts."""

    ffs: int  # -1 without a wrong step
    known_length: int
    labelled_after: int
    wrong_after: int
    error_types: list[str | None]  # one for each wrong step
    step_forecasts: list[tuple[int, float, float]]  # depth, label, p
    is_renumbered: bool
    is_correct_final: bool | None
    tokens: int | None
    length: int = 0  # with any unlabelled steps at the end


class TraceCountsState(Struct):
    totals: dict[str, int | float]
    depths: list[tuple[int, int, int]]  # first failures, clean traces ending, all traces ending
    error_types: dict[str, int]
    steps: CalibrationState
    histogram: list[tuple[int, float, float, float]] = []  # of the steps
    # By threshold in hundredths, the change in the traces that a verifier gets right:
    right_on_failed: dict[int, int] = {}
    right_on_clean: dict[int, int] = {}


class ProblemsState(Struct):
    """For each problem, each trace's final grade, first wrong step or -1, and known length."""

    ids: list[Any]
    traces: list[tuple[tuple[bool | None, int, int], ...]]
    overflow: str | None = None  # why it could not be kept


class OpenTraceState(Struct):
    id: Any
    steps: list[tuple[int, bool | None, float | None, str | None]]  # index, label, p, error type
    time: float | None = None  # of its latest step
    problem: Any = None


class TraceTrackerState(Struct, tag="traces", tag_field="kind"):
    settings: Settings
    counts: TraceCountsState
    aborted: int
    expired: int
    open: list[OpenTraceState]
    window: WindowState[TraceSummary, TraceCountsState]
    clock: ClockState | None = None
    problems: ProblemsState | None = None


class RunComparisonState(Struct, tag="runs", tag_field="kind"):
    settings: Settings
    baseline: ProblemsState
    candidate: ProblemsState
    clock: None = None


SingleState = (
    ForecastTrackerState
    | MulticlassState
    | ComparisonState
    | TraceTrackerState
    | RunComparisonState
)


class GroupByState(Struct, tag="groups", tag_field="kind"):
    template: SingleState
    by: list[str]
    groups: list[tuple[Any, SingleState]]


class Bookmark(Struct, omit_defaults=True):
    """How much of one file's text, uncompressed and in UTF-8, has been counted."""

    path: str  # where it was last seen
    stamp: tuple[int, int, int]  # inode, size and modification time, then
    length: int = 0  # 0 until it has given a record: a header alone identifies nothing
    digest: str = ""
    opening: tuple[int, ...] = ()  # a checksum of each of its first lines, to look it up by
    line: int = 0  # the lines counted, or the records of a format without lines
    header: tuple[str, tuple[str, ...]] | None = None  # a table's delimiter and columns
    is_finished: bool = False
    is_passed_over: bool = False  # rotated away before the state first met its log
    is_gone: bool = False  # its path holds something else now
    samples: tuple[int, int] | None = None  # from version 1, in place of a digest: size and CRC


class Ledger(Struct):
    """What reading files and pipes leaves behind, beside the sums. `reading.run` keeps it."""

    records: int = 0
    rejected: int = 0
    bad_outcomes: int = 0
    bad_spellings: list[str] = field(default_factory=list)  # the first few of those outcomes
    votes: list[int] = field(default_factory=list)  # a probability in range 1, out -1, or none 0
    options: Settings | None = None  # those that said where the values are and how they are written
    home: str | None = None  # the folder that the state was in
    bookmarks: list[Bookmark] = field(default_factory=list)
    ended: list[tuple[Any, Any, bool]] = field(default_factory=list)  # id, group, is it ignored?
    origins: list[str] = field(default_factory=list)  # tells two copies of one state apart

    @property
    def has_wrong_scale(self) -> bool:
        """Whether the few probabilities that lie in [0, 1] do so only by chance."""
        return sum(self.votes) < 0 and self.votes.count(-1) >= 3

    @property
    def is_biased(self) -> bool:
        return self.bad_outcomes >= 3 and 100 * self.bad_outcomes > self.records

    def add_counts(self, later: "Ledger") -> None:
        self.records += later.records
        self.rejected += later.rejected
        self.bad_outcomes += later.bad_outcomes
        self.bad_spellings = list(dict.fromkeys(self.bad_spellings + later.bad_spellings))[:8]
        self.votes = (self.votes + later.votes)[:VOTERS]


MIXED: Settings = {"mixed": True}  # the options of a merge of states that were read differently


class Saved(Struct):
    accumulator: SingleState | GroupByState | RecalibratorState
    ledger: Ledger


def saved_id(id: Any) -> Any:
    return None if id is None else values.identifier(id, "id", lambda uuid: {"uuid": str(uuid)})


def restored_id(saved: Any) -> Any:
    """Undoes `saved_id`, and JSON's turning of a tuple into a list."""
    if isinstance(saved, dict):
        from uuid import UUID

        return UUID(saved["uuid"])
    return tuple(map(restored_id, saved)) if isinstance(saved, (list, tuple)) else saved
