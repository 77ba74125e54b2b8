"""Windows by duration, expiry, and times that are out of order or absurd."""

import random
import time
from datetime import UTC, datetime, timedelta
from itertools import chain

import oracle
import pytest
from support import assert_holds, forecast, lines, run, trace

from stepprobe_stream import ForecastTracker, GroupBy, MulticlassTracker, TraceTracker, load

HOUR, START = timedelta(hours=1), 1_700_000_040


@pytest.mark.parametrize(
    ("kind", "draw", "expected"),
    [
        (ForecastTracker, oracle.random_forecast, oracle.forecasts),
        (MulticlassTracker, oracle.random_classes, oracle.multiclass),
        (
            TraceTracker,
            lambda rng: [oracle.random_trace(rng)],
            lambda r: oracle.traces([*chain(*r)]),
        ),
    ],
)
def test_a_window_is_the_last_sixty_slices_across_saves(kind, draw, expected, tmp_path):
    rng, tracker, seen = random.Random(0), kind(window=HOUR), []
    for at in range(400):
        when, row = START + 30 * at - rng.choice([0, 0, 100, 5000]), draw(rng)
        seen.append((when // 60, row))
        tracker.update(*row, time=rng.choice([when, datetime.fromtimestamp(when, UTC)]))
        if at % 23 == 0:
            tracker.save(tmp_path / "state")
            tracker, now = load(tmp_path / "state"), max(minute for minute, _ in seen)
            window = tracker.window.to_dict()
            recent = expected([row for minute, row in seen if minute > now - 60])
            assert_holds(window, {key: recent[key] for key in recent.keys() & window.keys()})
    assert tracker.size == 400


def test_a_batch_and_the_command_keep_the_same_time():
    times, ps = [START + 100 * at for at in range(90)], [at / 90 for at in range(90)]
    duels = ForecastTracker(window=HOUR)
    duels.update_many([1] * 90, ps, time=times)
    written = [datetime.fromtimestamp(when, UTC).isoformat() for when in times]
    for spelling in (times, written, [text[:-6].replace("T", " ") for text in written]):
        content = lines(forecast(p, 1, at=at) for p, at in zip(ps, spelling, strict=True))
        report = run("forecasts", "--time", "at", "--window", "60m", "--json", stdin=content).report
        assert_holds(report, duels.report().to_dict())
    assert duels.window.n == 36


@pytest.mark.parametrize("absurd", [START * 1000, "yesterday", None, 0, START + 9e7])
@pytest.mark.parametrize("place", [0, 1, 5])
def test_one_absurd_time_empties_and_expires_nothing(absurd, place):
    records = [{"event": "forecast", "id": 1, "p_a": 0.5, "at": START}]
    records += [forecast(0.5, 1, at=START + at) for at in range(9)]
    records.insert(place, forecast(0.5, 1, at=absurd))
    options = ["--time", "at", "--window", "1h", "--expire-after", "1h", "--json"]
    report = run("forecasts", *options, stdin=lines(records)).report
    assert (report["window"]["n"] >= 9, report["pending"], report["expired"]) == (True, 1, 0)
    assert report["n"] + report["rejected"] == 10


def test_a_forecast_with_an_absurd_time_holds_up_no_expiry():
    duels = ForecastTracker(expire_after=HOUR)
    for id, when in enumerate([START + 9e7, *range(START, START + 20_000, 1000)]):
        duels.forecast(id, 0.5, time=when)
    assert duels.pending == 4


def test_a_new_forecast_takes_neither_the_age_nor_the_tags_of_an_answered_one():
    duels, other = ForecastTracker(expire_after=HOUR), ForecastTracker(expire_after=HOUR)
    duels.forecast("answered", 0.5, True, "edit", time=START)
    duels.resolve("answered", True, time=START + 1)
    other.forecast("old", 0.5, time=START + 2)
    duels.merge(other)
    duels.forecast("new", 0.9, time=START + 3000)
    duels.update(True, 0.5, time=START + 3700)
    assert list(duels.pending_ids) == ["new"]
    assert (duels.resolve("new", True).p, duels.n, duels.check_n) == (0.9, 3, 1)


def test_a_spreadsheets_day_numbers_are_not_taken_for_seconds():
    result = run("forecasts", "--time", "at", stdin=b"p_a,chose_a,at\n0.5,1,46024.42\n")
    assert (result.status, "day number" in result.err) == (2, True)


def test_without_times_the_clock_moves_the_window_and_expires():
    brief = timedelta(seconds=0.05)
    duels = ForecastTracker(window=brief, expire_after=brief)
    duels.update(True, 0.5)
    duels.forecast("unanswered", 0.5)
    time.sleep(0.06)
    assert (duels.n, duels.window.n, duels.pending, duels.expired) == (1, 0, 0, 1)


def test_expiry_goes_by_the_time_of_all_groups_and_frees_what_was_held(tmp_path):
    groups = GroupBy(ForecastTracker(expire_after=HOUR))
    groups["quiet"].forecast(1, 0.5, time=START)
    groups["quiet"].forecast(2, 0.5, time=START + 60)
    groups.resolve(2, True, time=START + 90)
    groups.save(tmp_path / "state")
    groups = load(tmp_path / "state")
    assert (groups["quiet"].held, groups["quiet"].pending) == (1, 1)
    groups["busy"].update(True, 0.5, time=START + 3601)
    assert (groups["quiet"].held, groups["quiet"].expired) == (0, 1)


def test_only_an_idle_trace_expires_and_its_later_steps_begin_no_other():
    def step(id, minute, label=True):
        return {"event": "step", "id": id, "is_correct": label, "at": START + 60 * minute}

    events = [step("idle", 0, False), *[step("busy", minute) for minute in (0, 50, 100)]]
    events += [step("idle", 101), *[step(id, 102) | {"event": "finish"} for id in ("idle", "busy")]]
    events.append(trace("T", at=START))
    result = run("traces", "--time", "at", "--expire-after", "1h", "--json", stdin=lines(events))
    assert_holds(result.report, {"n_problems": 2, "expired": 1, "open": 0, "n_failed": 0})
