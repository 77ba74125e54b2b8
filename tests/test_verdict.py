"""The verdict where it is hard to give: rare events, late answers, and after a fix."""

import random

import pytest
from support import assert_holds, forecast, lines, run

from stepprobe_stream import Comparison, ForecastTracker, GroupBy, MulticlassTracker, load


def late_losses(seed, n=600, delay=50):
    """Events of a calibrated forecaster, whose wins are answered at once."""
    rng, due, events = random.Random(seed), {}, []
    for id in range(n):
        p = rng.uniform(0.3, 0.7)
        y = rng.random() < p
        events.append({"event": "forecast", "id": id, "p_a": p, "p_b": 0.9})
        due.setdefault(id if y else id + delay, []).append((id, y))
        events += [{"event": "outcome", "id": id, "chose_a": y} for id, y in due.pop(id, [])]
    return events


def play(tracker, event):
    if event["event"] == "forecast":
        tracker.forecast(event["id"], event["p_a"])
    else:
        tracker.resolve(event["id"], event["chose_a"])


def test_a_model_that_is_too_sure_of_the_near_certain_is_flagged():
    rng, duels = random.Random(0), ForecastTracker(drift=True)
    for _ in range(1500):
        duels.update(rng.random() < 0.98, 0.9999)
    assert (duels.hint, duels.drift_at is not None) == ("too_high", True)


@pytest.mark.parametrize("seed", range(3))
def test_late_losses_raise_no_alarm_and_scores_do_not_wait(seed):
    duels, as_answered, frozen = ForecastTracker(drift=True), ForecastTracker(), {}
    cried_wolf = False
    for event in late_losses(seed):
        play(duels, event)
        if event["event"] == "forecast":
            frozen[event["id"]] = event["p_a"]
        else:
            as_answered.update(event["chose_a"], frozen[event["id"]])
        cried_wolf |= as_answered.miscalibrated
        assert (duels.brier, duels.miscalibrated) == (as_answered.brier, False)
    assert (cried_wolf, duels.held > 0, duels.drift_at) == (True, True, None)


def test_events_and_saves_keep_the_order_dealt(tmp_path):
    events, duels = late_losses(0), ForecastTracker(drift=True)
    for at, event in enumerate(events):
        play(duels, event)
        if at % 97 == 0:
            duels.save(tmp_path / "python")
            duels = load(tmp_path / "python")
    for part in (events[:501], events[501:]):
        result = run("forecasts", "--drift", "--json", "--state", tmp_path / "s", stdin=lines(part))
    assert_holds(result.report, duels.report().to_dict())
    assert result.report["held"] > 0
    ended = run("forecasts", "--json", stdin=lines(events)).report
    assert (ended["held"], ended["pending"]) == (0, duels.pending)
    assert duels.merge(duels.fresh()).log_evidence == pytest.approx(ended["log_evidence"])


def test_an_unanswered_forecast_holds_up_the_rest_only_so_long():
    duels = ForecastTracker(patience=5)
    duels.forecast("slow", 0.5)
    held = []
    for id in range(7):
        duels.forecast(id, 0.5)
        duels.resolve(id, True)
        held.append(duels.held)
    assert held == [1, 2, 3, 4, 0, 0, 0]
    duels.resolve("slow", False)
    direct = ForecastTracker()
    direct.update_many([1] * 7 + [0], [0.5] * 8)
    assert (duels.log_evidence, duels.patience) == (direct.log_evidence, 10)
    duels.forecast("dropped", 0.5)
    duels.forecast("next", 0.5)
    duels.resolve("next", True)
    duels.cancel("dropped")
    assert duels.held == 0


def test_late_losses_name_no_false_winner():
    versus, events = Comparison(names=("honest", "hopeful")), late_losses(1, delay=150)
    for event in events:
        if event["event"] == "forecast":
            versus.forecast(event["id"], event["p_a"], event["p_b"])
        else:
            versus.resolve(event["id"], event["chose_a"])
        assert versus.winner != "second"
    assert str(versus.report()).startswith("honest is better than hopeful")
    result = run("compare", "--p", "p_a", "--p", "p_b", "--json", "--every", 9, stdin=lines(events))
    assert {report["winner"] for report in result.reports} == {None, "first"}
    assert result.report["names"] == ["p_a", "p_b"]


@pytest.mark.parametrize(
    ("kind", "sure"), [(ForecastTracker, 0.9), (MulticlassTracker, [0.1, 0.9])]
)
def test_a_reset_clears_the_alarms_and_keeps_the_scores(kind, sure):
    tracker = kind(drift=True)
    for id in range(200):
        tracker.update(0, sure)
        tracker.forecast(id, sure)
    assert (tracker.miscalibrated, tracker.drift_at) == (True, 64)
    brier = tracker.brier
    tracker.reset_alarms()
    assert (tracker.brier, tracker.alarms_since, tracker.pending) == (brier, 200, 200)
    for id in range(200):
        tracker.resolve(id, 0)
    assert (tracker.n, tracker.miscalibrated, tracker.drift_at) == (400, False, None)
    for _ in range(64):
        tracker.update(0, sure)
    assert (tracker.miscalibrated, tracker.drift_at) == (True, 464)


def test_the_commands_judge_a_state_and_reset_it(tmp_path):
    state, alarm = tmp_path / "state", ("--fail-on", "miscalibration")
    run("forecasts", "--state", state, stdin=lines([forecast(0.9, False)] * 50))
    assert run("report", state, *alarm).status == 3
    good = lines([forecast(0.5, at % 2) for at in range(50)])
    result = run("forecasts", "--state", state, "--reset-alarms", *alarm, "--json", stdin=good)
    assert (result.status, result.report["n"], result.report["alarms_since"]) == (0, 100, 50)
    assert run("report", state, *alarm).status == 0


def test_a_useless_model_cannot_win_the_headline_on_rare_events():
    duels = ForecastTracker()
    duels.update_many([1] * 6 + [0] * 994, [0.0] * 1000)
    first_line = str(duels.report()).splitlines()[0]
    assert first_line.startswith("Skill -0.006 against the base rate of 0.6%, AUC 0.500")
    assert "check" not in first_line


def test_groups_find_an_id_themselves():
    groups = GroupBy(ForecastTracker())
    for key, id in [("a", 1), ("b", 2), ("b", 3), ("a", 4), ("b", 4)]:
        groups[key].forecast(id, 0.75)
    assert groups.resolve(2, True).brier == 1 / 16
    groups.cancel(3)
    assert (groups["a"].n, groups["b"].n, groups["b"].cancelled) == (0, 1, 1)
    for id, cause in [(2, "no forecast with id 2"), (4, "several groups")]:
        with pytest.raises(ValueError, match=cause):
            groups.resolve(id, True)
    assert (groups + groups.fresh()).resolve(1, False).p == 0.75
