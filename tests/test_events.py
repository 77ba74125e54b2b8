from support import assert_holds, forecast, lines, run, trace


def event(kind, key, **more):
    return {"event": kind, "id": key, **more}


def step(key, label, **more):
    return event("step", key, is_correct=label, **more)


def test_duel_events_freeze_their_tags_and_group():
    records = [
        event("forecast", "a", p_a=0.8, random_check=True, user="ann"),
        event("forecast", "b", p_a=0.3, user="ann"),
        event("forecast", "b", p_a=0.9, user="bob"),
        forecast(0.5, True, user="cy"),
        event("outcome", "b", chose_a=False, user="bob", p_a=0.0),
        event("outcome", "a", chose_a=True),
        event("outcome", "a", chose_a=True),
        *[event("forecast", key, p_a=0.5, user="cy") for key in (1, 2, 3)],
        event("cancel", 1),
        event("outcome", 2, chose_a=None),
        event("forecast", 4, p_a=None, user="cy"),
        event("outcome", 4, chose_a=True),
    ]
    result = run("forecasts", "--json", "--by", "user", stdin=lines(records))
    expected = [
        {"group": {"user": "ann"}, "n": 2, "brier": 0.065, "check_brier": 0.04, "rejected": 2},
        {"group": {"user": "cy"}, "n": 1, "pending": 1, "cancelled": 1, "unscored": 2},
    ]
    assert_holds(result.reports, expected)
    assert "line 3: a forecast with id 'b' is already pending" in result.err
    assert "line 7: no forecast with id 'a'" in result.err


def test_step_events_interleave_and_take_late_labels():
    records = [
        step("x", False, index=2, model="m"),
        step("y", True, model="m"),
        step("x", None, index=0, p=0.5),
        trace("T", model="m"),
        step("x", True, index=1),
        step("x", False, index=0),
        event("abort", "y"),
        event("finish", "x", is_correct_final=True, raw_output="two words"),
        step("z", True, model="m"),
    ]
    result = run("traces", "--json", stdin=lines(records))
    expected = {"n_problems": 2, "avg_ffs": 0, "ecr": 0.5, "avg_token_count": 2, "model": "m"}
    assert_holds(result.report, {**expected, "aborted": 1, "open": 1, "step_calibration": {"n": 1}})
    assert result.status == 0


def test_a_step_after_the_finish_starts_no_trace_even_in_a_later_run(tmp_path):
    options = ["traces", "--json", "--state", tmp_path / "s"]
    run(*options, stdin=lines([step(1, True), event("finish", 1), step(2, False)]))
    result = run(*options, stdin=lines([step(1, False), event("finish", 2), event("finish", 3)]))
    assert_holds(result.report, {"n_problems": 2, "n_failed": 1, "open": 0, "rejected": 2})
    assert "id 1 has already ended" in result.err


def test_a_trace_that_lost_a_step_is_aborted():
    cut_off = b'{"event": "step", "id": "t", "is_corr\n'
    conflicting = lines([step("t", False, index=0)])
    for lost in (
        lines([step("t", "perhaps")]),
        lines([step("t", False, p=7)]),
        cut_off,
        conflicting,
    ):
        content = lines([step("t", True)]) + lost + lines([step("t", True), event("finish", "t")])
        report = run("traces", "--json", stdin=content).report
        assert_holds(report, {"n_problems": 0, "aborted": 1, "open": 0, "rejected": 1})


def test_a_trace_that_lost_its_first_step_is_aborted():
    content = lines([step("t", -1), step("t", True), event("finish", "t")])
    assert_holds(run("traces", "--json", stdin=content).report, {"n_problems": 0, "aborted": 1})


def test_events_as_a_table():
    duels = b"event,id,p_a,chose_a\nforecast,7,0.75,\noutcome,7,,yes\n"
    steps = b"event,id,is_correct,tokens\nstep,a,TRUE,\nstep,a,FALSE,\nfinish,a,,12\n"
    assert run("forecasts", "--json", stdin=duels).report["brier"] == 1 / 16
    assert_holds(run("traces", "--json", stdin=steps).report, {"avg_ffs": 1, "avg_token_count": 12})
