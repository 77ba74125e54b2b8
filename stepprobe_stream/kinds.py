"""The one table of the kinds of accumulator. Each part is imported when it is first needed."""

from functools import cache
from importlib import import_module
from typing import Any, NamedTuple


class Kind(NamedTuple):
    """Each part is written module:name, within the package."""

    command: str  # empty if it has none
    purpose: str
    noun: str  # what it counts
    scores: str  # the keys that have an interval, the usual headline first
    columns: str  # the keys of its table, unless others are asked for
    accumulator: str
    feed: str
    tables: str  # a module with `sections`, `summary` and `caption`
    panel: str  # in the live view
    plots: str


# By the `kind` of a saved state, which an accumulator and its report carry too.
KINDS = {
    "forecasts": Kind(
        command="forecasts",
        purpose="check yes-or-no probabilities: are they honest, and any good?",
        noun="forecast",
        scores="skill check_skill brier base_rate_skill",
        columns="n brier log_loss base_rate_skill auc ece hint",
        accumulator="forecasts.tracker:ForecastTracker",
        feed="reading.records.forecasts:ForecastFeed",
        tables="views.forecast_tables",
        panel="views.live.panels:forecasts",
        plots="views.plots.figure:forecast_rows",
    ),
    "multiclass": Kind(
        command="multiclass",
        purpose="check a classifier or a multiple-choice benchmark",
        noun="forecast",
        scores="accuracy brier",
        columns="n accuracy accuracy_interval brier log_loss ece hint",
        accumulator="forecasts.multiclass:MulticlassTracker",
        feed="reading.records.forecasts:ClassFeed",
        tables="views.multiclass_tables",
        panel="views.live.panels:forecasts",
        plots="views.plots.figure:forecast_rows",
    ),
    "traces": Kind(
        command="traces",
        purpose="find where reasoning breaks, and whether a run is worse than its baseline",
        noun="trace",
        scores="failure_rate accuracy ecr",
        columns="n_problems accuracy accuracy_interval failure_rate avg_ffs ecr",
        accumulator="traces.tracker:TraceTracker",
        feed="reading.records.traces:TraceFeed",
        tables="views.trace_tables",
        panel="views.live.panels:traces",
        plots="views.plots.figure:trace_rows",
    ),
    "comparison": Kind(
        command="compare",
        purpose="tell which of two forecasters is better",
        noun="forecast",
        scores="difference",
        columns="n brier_first brier_second difference difference_interval winner",
        accumulator="forecasts.comparison:Comparison",
        feed="reading.records.forecasts:PairFeed",
        tables="views.comparison_tables",
        panel="views.live.panels:comparison",
        plots="views.plots.figure:comparison_rows",
    ),
    "runs": Kind(
        command="",
        purpose="",
        noun="problem",
        scores="accuracy_difference failure_rate_difference",
        columns="n lost won accuracy_difference accuracy_difference_interval verdict",
        accumulator="traces.runs:RunComparison",
        feed="",
        tables="views.run_tables",
        panel="views.live.panels:runs",
        plots="views.plots.figure:run_rows",
    ),
}


@cache
def imported(part: str) -> Any:
    module, _, name = part.partition(":")
    found = import_module(f"stepprobe_stream.{module}")
    return getattr(found, name) if name else found
