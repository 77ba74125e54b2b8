"""A quick run of benchmarks/validity.py, and proof that it can see a broken promise."""

import decisions
import pytest
import validity
from validity_streams import attempts, choices, duels, problems
from validity_watch import ALPHA, watch_alarms, watch_choices, watch_duels, watch_runs, watch_traces


def pooled_rates(watch, stream, names, runs, length):
    """So few runs say little about one stream, so each rate is a mean over the streams."""
    rates = [validity.fault_rates(watch, stream, name, runs, length) for name in names]
    return lambda *fault: sum(rate[fault] for rate in rates) / len(rates)


def counted_many_times(stream):
    return lambda name, n, rng: (item for item in stream(name, n // 25, rng) for _ in range(25))


@pytest.mark.parametrize(
    ("watch", "stream", "names", "rows"),
    [
        (watch_duels, duels, validity.DUEL_STREAMS, validity.DUEL_ROWS),
        (watch_traces, attempts, validity.TRACE_STREAMS, validity.TRACE_ROWS),
        (watch_choices, choices, validity.CHOICE_STREAMS, validity.CHOICE_ROWS),
        (watch_runs, problems, validity.RUN_STREAMS, validity.RUN_ROWS),
    ],
)
def test_watched_intervals_hold_where_the_usual_ones_do_not(watch, stream, names, rows):
    rate = pooled_rates(watch, stream, names, runs=20, length=300)
    for statistic, peers in rows.items():
        assert rate(statistic, "ours") <= ALPHA, statistic
        assert all(rate(statistic, peer) > ALPHA for peer in peers), statistic


def test_alarms_stay_quiet_on_calibrated_streams():
    rate = pooled_rates(watch_alarms, duels, validity.CALIBRATED_STREAMS, runs=12, length=1_000)
    assert rate("verdict", "ours") <= ALPHA
    assert rate("drift alarm", "ours") <= ALPHA


def test_a_change_of_mix_alarms_a_detector_of_mean_loss_and_not_ours():
    rates = validity.fault_rates(watch_alarms, duels, "drifting", runs=10, length=3_000)
    assert rates["drift alarm", "ours"] == 0
    assert rates["drift alarm", "ADWIN"] > 0.5


def test_both_alarms_fire_once_forecasts_go_stale():
    rates = validity.fault_rates(watch_alarms, duels, "stale", runs=5, length=1_000)
    assert rates["verdict", "ours"] == rates["drift alarm", "ours"] == 1


def test_a_clear_regression_is_known_at_a_median_under_170():
    assert decisions.median(decisions.problems_to_verdict, 0.15, 0.03, runs=60) < 170


def test_doubled_log_odds_are_flagged_at_a_median_under_300():
    assert validity.median_delay(lambda tracker: tracker.miscalibrated, runs=80) < 300


@pytest.mark.parametrize(
    ("watch", "stream", "rows"),
    [(watch_duels, duels, validity.DUEL_ROWS), (watch_traces, attempts, validity.TRACE_ROWS)],
)
def test_the_simulation_catches_outcomes_that_are_counted_many_times(watch, stream, rows):
    rates = validity.fault_rates(watch, counted_many_times(stream), "steady", runs=10, length=400)
    missed = validity.show_rates("", rows, {"steady": rates})
    assert missed == [f"{statistic} on the steady stream" for statistic in rows]
