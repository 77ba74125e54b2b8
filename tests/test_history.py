"""The bounded record of scores over time."""

import subprocess
import sys
from itertools import pairwise

import pytest

from stepprobe_stream import Comparison, ForecastTracker, GroupBy, StepprobeError, TraceTracker
from stepprobe_stream.views.history import GROUPS, POINTS, History


def test_a_long_run_is_thinned_evenly_and_keeps_both_ends():
    versus, history = Comparison(), History()
    for n in range(1, 3001):
        versus.update(n % 3 > 0, 0.7, 0.5)
        history.add(report := versus.report())
        points = history.points("difference")
        assert min(n, POINTS // 2) <= len(points) <= POINTS
        assert points[0].n == 1
        assert points[-1] == (n, report.difference, report.difference_interval)
    assert len({later.n - earlier.n for earlier, later in pairwise(points[:-1])}) == 1


def test_an_idle_stream_and_an_undefined_score_add_nothing():
    traces, history = TraceTracker(), History()
    traces.update({"steps": [{"is_correct": False}]})
    for _ in range(3):
        history.add(traces.report())
    assert [point.value for point in history.points("failure_rate")] == [1.0]
    assert history.points("accuracy") == []
    assert not history.has_trend()


def test_many_groups_are_all_followed_with_fewer_points_each():
    groups, history = GroupBy(Comparison()), History()
    for _ in range(70):
        for key in range(10 * GROUPS):
            groups[key].update(True, 0.7, 0.5)
        history.add(groups.report())
    [ns] = {tuple(point.n for point in history.points("difference", key)) for key in groups}
    assert (ns[0], ns[-1]) == (1, 70)
    assert len(ns) <= POINTS // 10


def test_a_tracker_in_place_of_its_report_is_refused():
    with pytest.raises(StepprobeError, match=r"report\(\), not a ForecastTracker"):
        History().add(ForecastTracker())


def test_it_loads_no_drawing_library():
    program = (
        "import sys, stepprobe_stream.views.history;"
        "sys.exit(sorted({'rich', 'numpy', 'matplotlib'} & set(sys.modules)) or 0)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
