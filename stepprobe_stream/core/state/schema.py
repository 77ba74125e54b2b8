"""The saved state, format version 2. Sums merge, pickle and travel in these forms too.

A change that a released file would not fit needs a new `VERSION`, and a migration like `version1`.
"""

from typing import Any

from msgspec import Struct, field

from stepprobe_stream.core import values

VERSION = 2
VOTERS = 100  # only this many records, the first, can show that the scale is wrong
Settings = dict[str, Any]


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


class ForecastSumsState(Struct):
    overall: CalibrationState
    checks: CalibrationState
    evidence: BinsState
    provenances: list[str]
    histogram: list[tuple[int, float, float]]  # per occupied bucket: its number, n, sum of y
    spread: float
    squared_noise: float
    check_squared_excess: float


class DriftState(Struct):
    block: BinsState
    blocks: int
    log_wealth: list[float]
    drift_at: int | None
    since: int = 0  # n when the alarm last began afresh


class ForecastTrackerState(Struct, tag="forecasts", tag_field="kind"):
    settings: Settings
    sums: ForecastSumsState
    unscored: int
    cancelled: int
    expired: int
    pending: list[tuple[Any, float, bool, str]]  # id, p, random_check, provenance
    window: list[tuple[float, float, bool]]  # a ring of y, p, random_check
    window_position: int
    drift: DriftState | None


class ComparisonState(Struct, tag="comparison", tag_field="kind"):
    settings: Settings
    n: int
    first: float
    second: float
    squared_difference: float
    unscored: int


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


class TraceCountsState(Struct):
    totals: dict[str, int | float]
    depths: list[tuple[int, int, int]]  # first failures, clean traces ending, all traces ending
    error_types: dict[str, int]
    steps: CalibrationState


class OpenTraceState(Struct):
    id: Any
    steps: list[tuple[int, bool | None, float | None, str | None]]  # index, label, p, error type


class TraceTrackerState(Struct, tag="traces", tag_field="kind"):
    settings: Settings
    counts: TraceCountsState
    aborted: int
    expired: int
    open: list[OpenTraceState]
    window: list[TraceSummary]
    window_position: int


SingleState = ForecastTrackerState | ComparisonState | TraceTrackerState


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
    accumulator: SingleState | GroupByState
    ledger: Ledger


def saved_id(id: Any) -> Any:
    return None if id is None else values.identifier(id, "id", lambda uuid: {"uuid": str(uuid)})


def restored_id(saved: Any) -> Any:
    """Undoes `saved_id`, and JSON's turning of a tuple into a list."""
    if isinstance(saved, dict):
        from uuid import UUID

        return UUID(saved["uuid"])
    return tuple(map(restored_id, saved)) if isinstance(saved, (list, tuple)) else saved
