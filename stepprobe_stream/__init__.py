"""Streaming calibration for forecasts, and failure metrics for reasoning traces.

Each name is imported on first use, so that a short command starts quickly.
"""

from typing import TYPE_CHECKING, Any

from stepprobe_stream.kinds import imported

__version__ = "0.2.0"

_HOMES = {
    "Comparison": "forecasts.comparison",
    "ComparisonReport": "forecasts.comparison_report",
    "ForecastReport": "forecasts.report",
    "ForecastTracker": "forecasts.tracker",
    "GroupBy": "groups",
    "GroupReport": "group_report",
    "LiveView": "views.live",
    "MulticlassReport": "forecasts.multiclass_report",
    "MulticlassTracker": "forecasts.multiclass",
    "Recalibrator": "forecasts.recalibrator",
    "RunComparison": "traces.runs",
    "RunComparisonReport": "traces.report",
    "OpenTrace": "traces.parser",
    "Step": "traces.record",
    "StepSplitter": "traces.splitter",
    "StepprobeError": "core.errors",
    "Trace": "traces.record",
    "TraceReport": "traces.report",
    "TraceTracker": "traces.tracker",
    "judge_steps": "traces.splitter",
    "load": "accumulator",
    "read": "reading.files",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from stepprobe_stream.accumulator import load as load
    from stepprobe_stream.core.errors import StepprobeError as StepprobeError
    from stepprobe_stream.forecasts.comparison import Comparison as Comparison
    from stepprobe_stream.forecasts.comparison_report import ComparisonReport as ComparisonReport
    from stepprobe_stream.forecasts.multiclass import MulticlassTracker as MulticlassTracker
    from stepprobe_stream.forecasts.multiclass_report import MulticlassReport as MulticlassReport
    from stepprobe_stream.forecasts.recalibrator import Recalibrator as Recalibrator
    from stepprobe_stream.forecasts.report import ForecastReport as ForecastReport
    from stepprobe_stream.forecasts.tracker import ForecastTracker as ForecastTracker
    from stepprobe_stream.group_report import GroupReport as GroupReport
    from stepprobe_stream.groups import GroupBy as GroupBy
    from stepprobe_stream.reading.files import read as read
    from stepprobe_stream.traces.parser import OpenTrace as OpenTrace
    from stepprobe_stream.traces.record import Step as Step
    from stepprobe_stream.traces.record import Trace as Trace
    from stepprobe_stream.traces.report import RunComparisonReport as RunComparisonReport
    from stepprobe_stream.traces.report import TraceReport as TraceReport
    from stepprobe_stream.traces.runs import RunComparison as RunComparison
    from stepprobe_stream.traces.splitter import StepSplitter as StepSplitter
    from stepprobe_stream.traces.splitter import judge_steps as judge_steps
    from stepprobe_stream.traces.tracker import TraceTracker as TraceTracker
    from stepprobe_stream.views.live import LiveView as LiveView
else:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = imported(f"{_HOMES[name]}:{name}")
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
