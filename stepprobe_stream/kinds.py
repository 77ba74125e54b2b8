"""The one table of the kinds of accumulator. Each part is imported when it is first needed."""

from functools import cache
from importlib import import_module
from typing import Any, NamedTuple


class Kind(NamedTuple):
    """Each part is written module:name, within the package."""

    command: str
    purpose: str
    noun: str  # what it counts
    scores: tuple[str, ...]  # the keys that have an interval, the usual headline first
    accumulator: str
    feed: str
    tables: str  # a module with `sections`, `summary` and `caption`
    panel: str  # in the live view
    plots: str


# By the `kind` of a saved state, which an accumulator and its report carry too.
KINDS = {
    "forecasts": Kind(
        "forecasts",
        "score probability forecasts",
        "forecast",
        ("skill", "check_skill", "brier"),
        "forecasts.tracker:ForecastTracker",
        "reading.records.forecasts:ForecastFeed",
        "views.forecast_tables",
        "views.live.panels:forecasts",
        "views.plots.figure:forecast_rows",
    ),
    "traces": Kind(
        "traces",
        "find where reasoning traces break",
        "trace",
        ("failure_rate", "accuracy", "ecr"),
        "traces.tracker:TraceTracker",
        "reading.records.traces:TraceFeed",
        "views.trace_tables",
        "views.live.panels:traces",
        "views.plots.figure:trace_rows",
    ),
    "comparison": Kind(
        "compare",
        "tell which of two forecasters is better",
        "forecast",
        ("difference",),
        "forecasts.comparison:Comparison",
        "reading.records.forecasts:PairFeed",
        "views.comparison_tables",
        "views.live.panels:comparison",
        "views.plots.figure:comparison_rows",
    ),
}


@cache
def imported(part: str) -> Any:
    module, _, name = part.partition(":")
    found = import_module(f"stepprobe_stream.{module}")
    return getattr(found, name) if name else found
