"""How often an interval ever misses, or an alarm ever fires falsely, when read after every update.

    python benchmarks/validity.py [--runs 300] [--length 1000]

All data is simulated and seeded. The exit status is 1 if a bound is missed.
"""

import argparse
import math
import random
import statistics
import sys
from collections import Counter
from collections.abc import Callable, Iterable

from validity_streams import DEPTHS, attempts, choices, doubled, duels, problems
from validity_watch import (
    ALPHA,
    Faults,
    watch_alarms,
    watch_choices,
    watch_duels,
    watch_late_losses,
    watch_runs,
    watch_traces,
)

from stepprobe_stream import ForecastTracker
from stepprobe_stream.views.layout import Table
from stepprobe_stream.views.text import table

CALIBRATED_STREAMS = ["steady", "drifting", "rare", "near 0", "near 1", "tied", "chosen"]
CHOICE_STREAMS = ["steady", "drifting", "sure"]
RUN_STREAMS = ["single", "16 samples"]
DUEL_STREAMS = [*CALIBRATED_STREAMS, "stale"]
TRACE_STREAMS = ["steady", "drifting", "rare", "chosen"]
RATES = ["accuracy", "failure rate", "ECR", *[f"SSR at depth {d}" for d in range(DEPTHS)]]

# Each statistic, with the usual methods that are shown beside ours.
DUEL_ROWS = {
    "Brier": ["Wald"],
    "check skill": ["Wald"],
    "any bin": ["Wald", "Wilson"],
    "comparison": ["Wald"],
}
TRACE_ROWS = {name: ["Wald", "Wilson"] for name in RATES}
CHOICE_ROWS = {"accuracy": ["Wald"], "Brier": ["Wald"], "verdict": []}
RUN_ROWS = {"accuracy": ["Wald"], "difference and verdict": ["Wald"]}
LATE_ROWS = {"verdict": ["as answered"], "drift alarm": []}
ALARM_ROWS = {"verdict": [], "drift alarm": ["ADWIN"]}

ALARM_LENGTHS = 5
CALM = 2_000
PATIENCE = 5_000
SLOWEST_MEDIAN_FLAG = 300


def fault_rates(
    watch: Callable[..., Faults], stream: Callable[..., Iterable], name: str, runs: int, length: int
) -> Counter[tuple[str, str]]:
    """The share of runs in which each (statistic, method) was ever wrong."""
    counts: Counter[tuple[str, str]] = Counter()
    for run in range(runs):
        counts.update(watch(stream(name, length, random.Random(f"{name} {run}"))))
    return Counter({fault: count / runs for fault, count in counts.items()})


def median_delay(has_fired: Callable[[ForecastTracker], object], runs: int, calm: int = 0) -> float:
    """How many forecasts with doubled log-odds it takes, after `calm` calibrated ones."""

    def delay(run: int) -> float:
        tracker = ForecastTracker(drift=True, alpha=ALPHA)
        for y, p in doubled(calm + PATIENCE, random.Random(f"doubled {run}"), after=calm):
            tracker.update(y, p)
            if tracker.n > calm and has_fired(tracker):
                return tracker.n - calm
        return math.inf

    return statistics.median(map(delay, range(runs)))


def show_rates(title: str, rows: dict[str, list[str]], rates: dict[str, Counter]) -> list[str]:
    """Print a table of rates by stream, and return the bounds that were missed."""
    lines = [
        [statistic if method == "ours" else "", method]
        + [f"{stream[statistic, method]:.1%}" for stream in rates.values()]
        for statistic, peers in rows.items()
        for method in ["ours", *peers]
    ]
    print(f"{title}\n{table(Table(['', '', *rates], lines, 2))}\n", flush=True)
    return [
        f"{statistic} on the {name} stream"
        for name, stream in rates.items()
        for statistic in rows
        if stream[statistic, "ours"] > ALPHA
    ]


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--length", type=int, default=1_000)
    options = parser.parse_args(arguments)
    runs, length = options.runs, options.length

    print(f"Share of {runs} simulated runs that were ever wrong. Ours may be {ALPHA:.0%}.\n")
    missed = []
    for title, rows, watch, stream, names, n in [
        ("Forecast intervals", DUEL_ROWS, watch_duels, duels, DUEL_STREAMS, length),
        ("Trace intervals", TRACE_ROWS, watch_traces, attempts, TRACE_STREAMS, length),
        ("Many classes", CHOICE_ROWS, watch_choices, choices, CHOICE_STREAMS, length),
        ("Two runs", RUN_ROWS, watch_runs, problems, RUN_STREAMS, length),
        ("Late losses", LATE_ROWS, watch_late_losses, duels, CALIBRATED_STREAMS, length),
        ("Alarms", ALARM_ROWS, watch_alarms, duels, CALIBRATED_STREAMS, ALARM_LENGTHS * length),
    ]:
        rates = {name: fault_rates(watch, stream, name, runs, n) for name in names}
        missed += show_rates(f"{title}, {n:,} updates a run", rows, rates)

    from_start = median_delay(lambda tracker: tracker.miscalibrated, runs)
    late_verdict = median_delay(lambda tracker: tracker.miscalibrated, runs, CALM)
    late_alarm = median_delay(lambda tracker: tracker.drift_at, runs, CALM)
    print("Median forecasts until doubled log-odds are flagged")
    print(f"from the start: verdict {from_start:,.0f} (must be under {SLOWEST_MEDIAN_FLAG})")
    print(f"after {CALM:,} calibrated: verdict {late_verdict:,.0f}, drift alarm {late_alarm:,.0f}")
    if from_start >= SLOWEST_MEDIAN_FLAG:
        missed.append("the time to flag doubled log-odds")

    for bound in missed:
        print(f"MISSED: {bound}", file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
